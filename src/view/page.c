#include "view/page.h"

#include "base/buffer.h"

struct table *page_add_table(struct page *page, const char *field, const char *title)
{
    return *vector_push(&page->tables, table_create(field, title));
}

void page_add_fact_cell(struct page *page, const char *field, enum cell_type type, union cell cell)
{
    if (!page->facts) {
        page->facts = table_create(NULL, NULL);
        table_begin_row(page->facts, NO_SUBJECT);
    }
    table_add_column(page->facts, &(struct column){.field = field, .type = type});
    table_add_cell(page->facts, cell);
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

const char *page_build_id(struct page *page, const struct build_id *id)
{
    return id->size ? arena_string(&page->arena, build_id_text(id).hex) : NULL;
}
