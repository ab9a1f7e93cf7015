// What a table adds to a name that would mislead by itself:
//
//     twin [a.c], twin [b.c]                      static functions of one name
//     Shape::~Shape() [0x1130], … [0x1180]        any others that demangle alike
//     parse_a [+2 folded]                         the code of three functions
#pragma once

#include "profile/profile.h"

typedef VECTOR(struct function *) function_list;

// Keeps the functions that have the name of another in the list and in the same image. All must
// have raw names. Few but those are demangled.
void keep_lookalikes(struct profile *profile, function_list *functions);

// Of a function that has a name.
const char *profile_marked_name(struct profile *profile, uint32_t id);
