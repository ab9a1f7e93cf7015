// Finding the function that a user means.
#pragma once

#include "query/selection.h"

// How well a pattern fits a name; a greater one is better.
enum match {
    MATCH_NONE,
    MATCH_SUBSTRING,
    MATCH_LAST_COMPONENTS, // "push_back" or "vector::push_back"
    MATCH_NAME,            // the demangled one, with or without its parameters
    MATCH_RAW_NAME,
};

// How much of a demangled name comes before its parameters; all of one that has none.
size_t name_length_without_parameters(const char *name);

// Where the function's own scopes begin: at "std" in "void std::sort<int*>(int*, int*)" and in
// "<&std::fs::File as Read>::read", but at "parse" in "std::string parse<int>(int)".
const char *name_without_return_type(const char *name);

// Either name may be NULL.
enum match match_name(const char *pattern, const char *raw_name, const char *name);

// Appends every raw name that a routine answers to: first its own, then its aliases and those of
// the function that it is a part or a clone of.
void routine_list_raw_names(const struct frames *frames, uint32_t routine, string_list *raw_names);

// Appends all selected functions that fit best, and says how well. An address such as "0x401136"
// fits the functions that hold it, which is how unnamed code is asked for.
enum match match_functions(const struct selection *selection, const char *pattern,
                           id_list *functions);

// The same among all routines on the stacks.
enum match match_routines(const struct selection *selection, const char *pattern,
                          id_list *routines);

// The error for a pattern that fits nothing, with the nearest names.
struct error *match_error(const struct selection *selection, const char *pattern);
