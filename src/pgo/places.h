// Where in the source a profile's indirect calls are, which only the instrumented binary knows.
//
// Before each such call the code tells the profile runtime its target, the address of the
// function's record and the site's number. That call has the line of the one that it counts.
#pragma once

#include "code/image/image.h"
#include "pgo/merged.h"

struct site_place {
    const char *file; // NULL unless every copy of the site that has a line agrees
    uint32_t line;
    bool is_seen;
};

// A zeroed one has no places.
struct site_places {
    struct site_place *sites; // as the merged profile numbers them
    struct string_pool files;
};

// Adds the places that one binary gives. What keeps it from giving any is a note.
MUST_CHECK struct error *site_places_read(struct site_places *places, struct merged *merged,
                                          const char *binary, const struct search_paths *paths);
void site_places_deinit(struct site_places *places);
