// Functions as they were written. One's own body and its inlined copies are the
// same, in whichever images they lie.
#pragma once

#include "code/image/debug_info.h"
#include "profile/profile.h"

struct innermost_function {
    // Pooled. Where debug information does not describe it, there is only `function_after`.
    struct written_function {
        const char *raw_name, *file;
        uint32_t line, function_after;
        uint64_t instance;
    } key;
    const struct debug_scope *scope; // any one of its own
    uint32_t body_after;             // one more than a function of the profile that is it, or zero
    const char *name, *label;        // see innermost_named; unnamed code has only the label
};

// A zeroed set is empty.
struct innermost_functions {
    MAP(struct innermost_function) all;
    MAP(struct {
        struct scope_in_function {
            const struct debug_scope *scope;
            uint64_t function;
        } key;
        uint32_t id_after;
    }) known;
};

// The id of what runs in a scope of one of the profile's functions. `scope` may be NULL.
uint32_t innermost_function(struct innermost_functions *set, const struct profile *profile,
                            uint32_t function, const struct debug_scope *scope);

// With a label that no other in the set has. Call it only once all have been added.
const struct innermost_function *innermost_named(struct innermost_functions *set,
                                                 const struct profile *profile, uint32_t id);

void innermost_functions_deinit(struct innermost_functions *set);
