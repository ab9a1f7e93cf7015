// Symbols that come one by one rather than in an ELF table. A zeroed list is empty.
#pragma once

#include "base/vector.h"
#include "code/symbols/symbol.h"

struct symbol_list {
    struct symbol *items;
    size_t count, capacity;
    uint32_t *outer; // for each, the nearest earlier one that ends later, or NO_ID
};

// Call it between the last vector_push and the first lookup. A symbol without a size then reaches
// to the next one.
void symbol_list_finish(struct symbol_list *list);

// Of the symbols that cover `address`, the one that starts last; of those, the one added last.
bool symbol_list_find(const struct symbol_list *list, code_address address, struct symbol *symbol);

void symbol_list_deinit(struct symbol_list *list);
