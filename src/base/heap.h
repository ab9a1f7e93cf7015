// A run takes milliseconds, of which faulting in fresh memory a page at a time would be a fifth.
#pragma once

// Makes malloc reuse what is freed and take huge pages. Call it before any thread is started.
void heap_prepare_for_short_run(void);
