// Finds an image's functions by name. It reads every symbol, so it is for rare questions.
#pragma once

#include "code/image.h"

// Starts with its first three members set and the rest zero.
struct symbol_search {
    struct image *image;
    const char *name; // raw, and need not end in a NUL
    size_t length;
    uint32_t table, position;
};

// Gives the next function of that name as image_find_function would, so perhaps under an alias.
bool symbol_search_next(struct symbol_search *search, struct symbol *function);
