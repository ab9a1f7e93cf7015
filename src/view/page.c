#include "view/page.h"

#include "base/buffer.h"

struct table *page_add_table(struct page *page, const char *field, const char *title)
{
    return *vector_push(&page->tables, table_create(field, title));
}

void page_add_fact(struct page *page, const char *field, enum cell_type type, union cell value)
{
    if (!page->facts) {
        page->facts = table_create(NULL, NULL);
        table_begin_row(page->facts, NO_SUBJECT);
    }
    table_add_columns(page->facts, {field, NULL, type});
    table_add_cell_array(page->facts, &value, 1);
}

void page_deinit(struct page *page)
{
    table_destroy(page->facts);
    vector_each(table, &page->tables)
        table_destroy(*table);
    vector_deinit(&page->tables);
    notes_deinit(&page->notes);
    arena_deinit(&page->arena);
    *page = (struct page){0};
}

const char *page_count(struct page *page, uint64_t count, const char *noun)
{
    SCOPED_BUFFER struct buffer text = {0};
    buffer_add_count(&text, count, noun);
    return arena_string(&page->arena, buffer_string(&text));
}
