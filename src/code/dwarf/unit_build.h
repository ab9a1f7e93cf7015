// How a unit was compiled, as far as its debug information says.
#pragma once

// Each may be NULL.
struct unit_build {
    const char *producer; // the compiler; gcc adds its flags, as in "GNU C17 12.2.0 -g -O2"
    const char *directory, *main_file;
};
