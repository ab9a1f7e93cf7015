// Where in the source a profile's indirect calls are, which only the instrumented binary knows.
//
// Before each such call the code tells the profile runtime its target, the address of the
// function's record and the site's number. That call has the line of the one that it counts.
//
//     lea  __profd_main(%rip),%rsi
//     mov  $2,%edx                              main's site 2
//     call __llvm_profile_instrument_target     is on the line of this instruction
#pragma once

#include "code/image/image.h"
#include "pgo/merged.h"

struct site_position {
    const char *file; // NULL unless every copy of the site that has a line agrees
    uint32_t line;
    bool has_copy;
};

// A zeroed one has no positions.
struct site_positions {
    struct site_position *sites; // as the merged profile numbers them
    struct string_pool files;
};

// Adds the positions that one binary gives. What keeps it from giving any is a note.
MUST_CHECK struct error *site_positions_read(struct site_positions *positions,
                                             struct merged *merged, const char *binary,
                                             const struct search_paths *paths);
void site_positions_deinit(struct site_positions *positions);
