// The names that one address has, and which of them people know it by.
#pragma once

#include "base/vector.h"

struct alias {
    const char *name; // may go on with a version
    size_t length;
    uint8_t binding;
    bool is_obsolete; // a version that only programs linked long ago can call
};

typedef VECTOR(struct alias) alias_list;

// Positive if `a` is the better name.
int alias_compare(struct alias a, struct alias b);

// Whether it is a name that a program would declare, rather than a library's own "__libc_free".
bool alias_is_public(struct alias alias);
