#include "code/symbols/symbol_list.h"

#include "base/sort.h"

static code_address end_of(const struct symbol *symbol)
{
    return saturating_add(symbol->start, symbol->size);
}

static void sort_by_start(struct symbol_list *list)
{
    SCOPED_FREE struct sort_item *order = reallocate(NULL, list->count, sizeof *order);
    for (uint32_t i = 0; i < list->count; i++)
        order[i] = (struct sort_item){list->items[i].start, i};
    sort_by_key(order, list->count);
    SCOPED_FREE struct symbol *unsorted = list->items;
    list->items = reallocate(NULL, list->count, sizeof *list->items);
    list->capacity = list->count;
    for (size_t i = 0; i < list->count; i++)
        list->items[i] = unsorted[order[i].index];
}

void symbol_list_finish(struct symbol_list *list)
{
    if (!list->count)
        return;
    sort_by_start(list);
    list->outer = reallocate(NULL, list->count, sizeof *list->outer);
    for (uint32_t i = 0; i < list->count; i++) {
        struct symbol *symbol = &list->items[i];
        if (!symbol->size && i + 1 < list->count)
            symbol->size = symbol[1].start - symbol->start;
        uint32_t outer = i ? i - 1 : NO_ID;
        while (outer != NO_ID && end_of(&list->items[outer]) <= end_of(symbol))
            outer = list->outer[outer];
        list->outer[i] = outer;
    }
}

bool symbol_list_find(const struct symbol_list *list, code_address address, struct symbol *symbol)
{
    size_t before = count_up_to(list->items, list->count, start, address);
    uint32_t found = before ? before - 1 : NO_ID;
    while (found != NO_ID && end_of(&list->items[found]) <= address)
        found = list->outer[found];
    if (found != NO_ID)
        *symbol = list->items[found];
    return found != NO_ID;
}

void symbol_list_deinit(struct symbol_list *list)
{
    vector_deinit(list);
    free(list->outer);
}
