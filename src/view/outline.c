#include "view/outline.h"

#include "base/text.h"
#include "view/guides.h"

#include <math.h>

void outline_choices_deinit(struct outline_choices *choices)
{
    buffer_deinit(&choices->filter);
    map_deinit(&choices->rows);
}

static uint64_t identity_of(const struct table *table, uint32_t row, uint64_t identity)
{
    vector_each(column, &table->columns) {
        union cell cell = table_cell(table, row, column);
        if (cell_is_text(column->type) && cell.text)
            identity = hash_step(identity, hash_bytes(cell.text, strlen(cell.text)));
        else if ((column->type == CELL_NUMBER && column->title) || column->type == CELL_ADDRESS)
            identity = hash_step(identity, cell.count);
    }
    return identity;
}

void outline_init(struct outline *outline, struct table *table, struct outline_choices *choices)
{
    struct outline_node *nodes = allocate(table->rows.count, sizeof *nodes);
    *outline = (struct outline){.table = table, .choices = choices, .nodes = nodes};
    for (uint32_t row = 0; row < table->rows.count; row++) {
        uint32_t parent = row ? row - 1 : NO_ID;
        while (parent != NO_ID && table->rows.items[parent].depth >= table->rows.items[row].depth)
            parent = nodes[parent].parent;
        nodes[row].parent = parent;
        nodes[row].identity = identity_of(table, row, parent == NO_ID ? 0 : nodes[parent].identity);
    }
    outline_arrange(outline);
}

void outline_deinit(struct outline *outline)
{
    free(outline->nodes);
    vector_deinit(&outline->shown);
    string_pool_deinit(&outline->guides);
    *outline = (struct outline){0};
}

// Readers see only the end of a path, and would wonder why a row stayed.
static bool contains(const struct table *table, uint32_t row, const char *text)
{
    SCOPED_BUFFER struct buffer number = {0};
    vector_each(column, &table->columns) {
        union cell cell = table_cell(table, row, column);
        if (!column->title || cell_is_empty(column->type, cell))
            continue;
        const char *shown = cell_is_text(column->type) ? cell.text : "";
        if (column->type == CELL_PATH && !strchr(text, '/'))
            shown = path_base_name(shown);
        if (column->type == CELL_NUMBER) {
            number.count = 0;
            buffer_add_decimal(&number, cell.count);
            shown = buffer_string(&number);
        }
        if (strcasestr(shown, text))
            return true;
    }
    return false;
}

static void find_matches(struct outline *outline)
{
    struct buffer *filter = &outline->choices->filter;
    for (uint32_t row = 0; row < outline->table->rows.count; row++) {
        struct outline_node *node = &outline->nodes[row];
        node->is_match = filter->count && contains(outline->table, row, buffer_string(filter));
        node->leads_to_match = false;
        node->is_within_match =
            !filter->count || node->is_match ||
            (node->parent != NO_ID && outline->nodes[node->parent].is_within_match);
        for (uint32_t above = node->parent;
             node->is_match && above != NO_ID && !outline->nodes[above].leads_to_match;
             above = outline->nodes[above].parent)
            outline->nodes[above].leads_to_match = true;
    }
}

static int compare_cells(enum cell_type type, union cell a, union cell b)
{
    switch (type) {
    case CELL_TEXT:
    case CELL_SYMBOL: return strcasecmp(a.text, b.text);
    case CELL_PATH: return strcasecmp(path_base_name(a.text), path_base_name(b.text));
    case CELL_NUMBER: return COMPARE(a.number, b.number);
    case CELL_SHARE:
    case CELL_REAL: return COMPARE(a.real, b.real);
    case CELL_COUNT:
    case CELL_ADDRESS:
    case CELL_FLAG: return COMPARE(a.count, b.count);
    case CELL_COUNTS:
    case CELL_TABLE: break;
    }
    return 0;
}

struct sorting {
    const struct table *table;
    size_t column;
    int direction;
};

// Empty cells come last, and ties keep the table's order.
static int compare_rows(const void *first, const void *second, void *context)
{
    const struct sorting *sorting = context;
    uint32_t a_row = *(const uint32_t *)first, b_row = *(const uint32_t *)second;
    enum cell_type type = sorting->table->columns.items[sorting->column].type;
    union cell a = table_row(sorting->table, a_row)[sorting->column];
    union cell b = table_row(sorting->table, b_row)[sorting->column];
    int order = COMPARE(cell_is_empty(type, a), cell_is_empty(type, b));
    if (!order && !cell_is_empty(type, a))
        order = sorting->direction * compare_cells(type, a, b);
    return order ? order : COMPARE(a_row, b_row);
}

// Links the rows that pass the filter to their parents and siblings, and gives the first of all.
static uint32_t link_rows(struct outline *outline)
{
    const struct table *table = outline->table;
    const struct outline_choices *choices = outline->choices;
    SCOPED_VECTOR id_list order = {0};
    for (uint32_t row = 0; row < table->rows.count; row++) {
        outline->nodes[row].first_child = NO_ID;
        if (outline->nodes[row].is_within_match || outline->nodes[row].leads_to_match)
            vector_push(&order, row);
    }
    vector_each(column, &table->columns) {
        struct sorting sorting = {
            .table = table,
            .column = vector_index(&table->columns, column),
            .direction = choices->is_reversed != cell_sorts_down(column->type) ? -1 : 1};
        if (column->title && text_compare(column->title, choices->sort_title) == 0)
            vector_sort_with(&order, compare_rows, &sorting);
    }
    uint32_t first = NO_ID;
    while (order.count > 0) {
        uint32_t row = order.items[--order.count], parent = outline->nodes[row].parent;
        uint32_t *head = parent == NO_ID ? &first : &outline->nodes[parent].first_child;
        outline->nodes[row].next_sibling = *head;
        *head = row;
    }
    return first;
}

static double first_share(const struct table *table, uint32_t row)
{
    vector_each(column, &table->columns) {
        if (column->type == CELL_SHARE)
            return table_cell(table, row, column).real;
    }
    return 1;
}

bool outline_is_folded(const struct outline *outline, uint32_t row)
{
    const struct outline_node *node = &outline->nodes[row];
    if (node->first_child == NO_ID)
        return false;
    __auto_type choice = map_find(&outline->choices->rows, node->identity);
    bool is_cold =
        !node->leads_to_match && first_share(outline->table, row) / first_share(outline->table, 0) <
                                     outline->choices->least_open_share;
    return is_cold != (choice && choice->is_toggled);
}

void outline_arrange(struct outline *outline)
{
    find_matches(outline);
    outline->shown.count = 0;
    for (uint32_t row = link_rows(outline); row != NO_ID;) {
        vector_push(&outline->shown, row);
        if (outline->nodes[row].first_child != NO_ID && !outline_is_folded(outline, row)) {
            row = outline->nodes[row].first_child;
            continue;
        }
        while (outline->nodes[row].next_sibling == NO_ID && outline->nodes[row].parent != NO_ID)
            row = outline->nodes[row].parent;
        row = outline->nodes[row].next_sibling;
    }
    if (outline->table->guides.count)
        table_set_guides(outline->table, &outline->shown, &outline->guides);
}

void outline_toggle(struct outline *outline, uint32_t row)
{
    map_entry(&outline->choices->rows, outline->nodes[row].identity)->is_toggled ^= true;
    outline_arrange(outline);
}

void outline_open_all(struct outline *outline, bool is_open)
{
    outline->choices->least_open_share = is_open ? 0 : INFINITY;
    vector_each(choice, &outline->choices->rows)
        choice->is_toggled = false;
    outline_arrange(outline);
}

uint32_t outline_find(const struct outline *outline, uint64_t identity)
{
    size_t count = outline->table->rows.count;
    uint32_t row = 0;
    while (row < count && outline->nodes[row].identity != identity)
        row++;
    SCOPED_FREE uint32_t *positions = allocate_ids(count);
    vector_each(shown, &outline->shown)
        positions[*shown] = vector_index(&outline->shown, shown);
    while (row < count && positions[row] == NO_ID)
        row = outline->nodes[row].parent;
    return row < count ? positions[row] : NO_ID;
}
