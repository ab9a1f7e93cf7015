#include "code/symbols/symbol_search.h"

#include "code/image_private.h"

bool symbol_search_next(struct symbol_search *search, struct symbol *function)
{
    for (; search->table < MAX_INDEXED_TABLES; search->table++, search->position = 0) {
        const struct symbol_table *table = &search->image->functions.tables[search->table];
        while (search->position < table->count) {
            struct symbol_entry entry = symbol_table_entry(table, search->position++);
            struct bytes name = bytes_slice(table->names, entry.name, search->length + 1);
            if (entry.type == STT_FUNC && entry.section != SHN_UNDEF &&
                name.size > search->length && !name.data[search->length] &&
                memcmp(name.data, search->name, search->length) == 0 &&
                image_find_function(search->image, entry.address, function))
                return true;
        }
    }
    return false;
}
