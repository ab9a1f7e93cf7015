// Turns the signals by which the system reports trouble with files into ordinary failures.
#pragma once

// Programs that hotloop starts are not affected.
void catch_file_signals(void);
