// How much each byte of a demangled name tells its reader. Shortening drops the lowest first.
// In "bool app::net::Parser::read<std::pair<int, int>>(char*)" they go in this order:
//
//     int, int                 nested arguments
//     bool                     the return type
//     std::pair<>, char*       arguments
//     app::net::               namespaces
//     Parser::read             essential
#pragma once

#include "base/common.h"

typedef uint16_t name_rank;

enum {
    RANKS_PER_KIND = 8,
    RANK_NESTED = 1,                                  // arguments of arguments, deepest first
    RANK_RETURN_TYPE = RANK_NESTED + RANKS_PER_KIND,  // of a template function
    RANK_ARGUMENT = RANK_RETURN_TYPE + 1,             // of templates and functions, last first
    RANK_FOLDER = RANK_ARGUMENT + RANKS_PER_KIND,     // of a script or package, outermost first
    RANK_NAMESPACE = RANK_FOLDER + RANKS_PER_KIND,    // outermost first
    RANK_ESSENTIAL = RANK_NAMESPACE + RANKS_PER_KIND, // the function and what it belongs to
};

// All of a name whose brackets do not match is essential, since it is neither C++ nor Rust.
// Returns the length of the return type that the name begins with, if any.
size_t rank_name(const char *name, size_t length, name_rank *ranks);
