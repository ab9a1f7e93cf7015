// The readable names of a list of functions. Demangling is slow and few names are shown, so each is
// made when it is first asked for. Any thread may ask.
//
// A label is what a table shows. It adds a mark to a name that would mislead by itself:
//
//     twin [a.c], twin [b.c]                      static functions of one name
//     Shape::~Shape() [0x1130], … [0x1180]        any others that demangle alike
//     parse_a [+2 folded]                         the code of three functions
#pragma once

#include "profile/images.h"

struct function;
struct name_cache;

// Borrows the images and the functions. An id is an index into those.
struct name_cache *name_cache_create(const struct image_set *images,
                                     const struct function *functions, size_t count);
void name_cache_destroy(struct name_cache *cache);

// Takes the list again after one function was appended to it. No other thread may be asking.
void name_cache_append(struct name_cache *cache, const struct function *functions);

// Demangled; NULL for unnamed code.
const char *name_cache_name(struct name_cache *cache, uint32_t id);

// The name with its marks, or else which unnamed code it is.
const char *name_cache_label(struct name_cache *cache, uint32_t id);

// Does the slow part of a label ahead. Unlike name_cache_label, it keeps no other thread waiting.
void name_cache_prepare_label(struct name_cache *cache, uint32_t id);

// Keeps the ids that have the name of another in the list and in the same image. All must have raw
// names. Few but those that are kept get demangled.
void keep_lookalikes(struct name_cache *cache, id_list *ids);
