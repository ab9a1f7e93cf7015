// Whose code each function is, and what its name says that it does.
#pragma once

#include "query/selection.h"

// What the code that a spot led to was doing. The first that applies counts.
enum outside_work {
    OUTSIDE_FAULT, // the kernel was providing a page
    OUTSIDE_THROW,
    OUTSIDE_LOCK_WAIT, // the path that a lock takes when another thread has it
    OUTSIDE_ALLOCATION,
    OUTSIDE_KERNEL,
    OUTSIDE_LIBRARY,
    OUTSIDE_KINDS
};

struct function_role {
    bool is_known, is_kernel;
    bool is_outside;  // its cost is its caller's to mend
    bool is_standard; // of a standard library, but compiled into the program, as std::sort is
    enum outside_work work;
};

// One role for each function, which is worked out when it is first asked for.
struct function_roles {
    const struct profile *profile;
    struct function_role *roles;
    uint32_t driven_library; // an image that counts as the program's own, or NO_ID
};

void function_roles_init(struct function_roles *roles, const struct selection *selection,
                         const id_list *own);
void function_roles_deinit(struct function_roles *roles);

// Of the function that holds a location.
struct function_role role_at(const struct function_roles *roles, uint32_t location);
