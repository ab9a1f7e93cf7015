// Finds an image's functions by name. Each search passes over every symbol, so ask for many at
// once.
#pragma once

#include "code/image/image.h"

struct owner_search {
    struct symbol part;
    size_t length;       // of the start of the part's raw name that is its owner's name
    struct symbol owner; // the answer, as image_find_function gives it; else zeroed
};

// Static functions can share a name. The owner is then the one from the part's own source file.
void image_find_owners(struct image *image, struct owner_search *searches, size_t count);

// Whether the loader chooses among several implementations for this name.
bool image_has_ifunc(const struct image *image, const char *name);
