// The variables at fixed addresses, as one unit describes them.
#pragma once

#include "code/image/image.h"
#include "code/variables/expression.h"

// Begin with a zeroed one that has the first three members.
struct globals {
    struct image *image;
    struct expressions *expressions;
    Dwarf_Die unit;

    bool is_listed;
    VECTOR(Dwarf_Die) variables;
    MAP(struct {
        code_address key;
        const struct expression *variable;
    }) found;
};

void globals_deinit(struct globals *globals);

// The variable that holds `address`, or NULL. Where DWARF lacks it, its symbol gives the name.
const struct expression *global_at(struct globals *globals, code_address address, int64_t *offset);

// The variable whose address the slot of the global offset table at `address` holds, or NULL.
const struct expression *global_behind_slot(struct globals *globals, code_address address);
