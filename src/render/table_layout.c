#include "render/table_layout.h"

#include "base/string_pool.h"
#include "base/text.h"
#include "render/numbers.h"

#include <math.h>

enum {
    INDENT_WIDTH = 2,
    DEEPEST_INDENT = 16,
    NARROWEST_PATHS = 20,
    ROOMY_SYMBOLS = 32,    // the least where lines do not wrap
    READABLE_SYMBOLS = 22, // other columns are dropped to keep this much
    READABLE_TREE = 46,    // the same for symbols that follow guides
    NARROWEST_SYMBOLS = 14
};

static const struct column *column_of(const struct table_layout *layout,
                                      const struct laid_column *laid)
{
    return &layout->table->columns.items[laid->index];
}

static const char *guide_of(const struct table_layout *layout, const struct laid_column *laid,
                            size_t row)
{
    const string_list *guides = &layout->table->guides;
    return guides->count && column_of(layout, laid)->is_indented ? guides->items[row] : NULL;
}

static size_t indent_of(const struct table_layout *layout, const struct laid_column *laid,
                        size_t row)
{
    if (guide_of(layout, laid, row))
        return text_width(guide_of(layout, laid, row), layout->fitting.is_ascii);
    size_t depth = column_of(layout, laid)->is_indented ? layout->table->rows.items[row].depth : 0;
    return INDENT_WIDTH * MINIMUM(depth, DEEPEST_INDENT);
}

// Leaves the last component of each path, unless another path ends in the same:
//
//     /lib/libc.so.6, /a/util.c, /b/util.c    become    libc.so.6, /a/util.c, /b/util.c
static void shorten_paths(const char **paths, size_t count)
{
    SCOPED(string_pool_deinit) struct string_pool names = {0};
    SCOPED_MAP MAP(struct { const char *key, *name; }) seen = {0};
    SCOPED_MAP MAP(struct {
        const char *key, *path;
        bool is_shared;
    }) owners = {0};
    for (size_t row = 0; row < count; row++) {
        __auto_type path = map_entry(&seen, paths[row]);
        if (path->name || !paths[row])
            continue;
        path->name = string_pool_add_string(&names, path_base_name(paths[row]));
        __auto_type owner = map_entry(&owners, path->name);
        owner->is_shared |= owner->path && !text_equals(owner->path, paths[row]);
        owner->path = paths[row];
    }
    for (size_t row = 0; row < count; row++) {
        const char *name = map_entry(&seen, paths[row])->name;
        if (paths[row] && !text_starts_with(paths[row], "//") &&
            !map_entry(&owners, name)->is_shared)
            paths[row] = path_base_name(paths[row]);
    }
}

static void measure_texts(const struct table_layout *layout, struct laid_column *laid)
{
    laid->width = text_width(column_of(layout, laid)->title, layout->fitting.is_ascii);
    for (size_t row = 0; row < layout->table->rows.count; row++) {
        size_t width =
            laid->texts[row] ? text_width(laid->texts[row], layout->fitting.is_ascii) : 0;
        size_t indent = indent_of(layout, laid, row);
        laid->width = MAXIMUM(laid->width, indent + width);
    }
}

static void add_number(struct buffer *text, const struct column *column, union cell cell)
{
    buffer_add(text, "+", column->is_signed && cell.real > 0);
    add_number_for_readers(text, column->is_grouped ? CELL_COUNT : column->type, cell);
}

static bool is_less(enum cell_type type, union cell a, union cell b)
{
    if (type == CELL_SHARE || type == CELL_REAL)
        return a.real < b.real;
    return type == CELL_NUMBER ? a.number < b.number : a.count < b.count;
}

// The widest number is the least or the greatest.
static void measure_numbers(const struct table_layout *layout, struct laid_column *laid)
{
    const struct column *column = column_of(layout, laid);
    const union cell *extremes[2] = {NULL, NULL};
    for (size_t row = 0; row < layout->table->rows.count; row++) {
        const union cell *cell = &table_row(layout->table, row)[laid->index];
        if (cell_is_empty(column->type, *cell))
            continue;
        if (!extremes[0] || is_less(column->type, *cell, *extremes[0]))
            extremes[0] = cell;
        if (!extremes[1] || is_less(column->type, *extremes[1], *cell))
            extremes[1] = cell;
    }
    laid->width = text_width(column->title, layout->fitting.is_ascii);
    SCOPED_BUFFER struct buffer text = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(extremes) && extremes[i]; i++, text.count = 0) {
        add_number(&text, column, *extremes[i]);
        laid->width = MAXIMUM(laid->width, text.count);
    }
}

static void add_column(struct table_layout *layout, size_t index)
{
    const struct table *table = layout->table;
    struct laid_column *laid = vector_push(&layout->columns, (struct laid_column){index});
    enum cell_type type = table->columns.items[index].type;
    if (!cell_is_text(type)) {
        measure_numbers(layout, laid);
        return;
    }
    laid->texts = arena_allocate(&layout->arena, table->rows.count, sizeof *laid->texts);
    for (size_t row = 0; row < table->rows.count; row++)
        laid->texts[row] = table_row(table, row)[index].text;
    if (type == CELL_PATH)
        shorten_paths(laid->texts, table->rows.count);
    measure_texts(layout, laid);
}

static bool is_blank(const struct table *table, size_t column)
{
    for (size_t row = 0; row < table->rows.count; row++) {
        if (!cell_is_empty(table->columns.items[column].type, table_row(table, row)[column]))
            return false;
    }
    return table->rows.count > 0;
}

static void add_columns(struct table_layout *layout, const struct table *table,
                        struct fitting fitting)
{
    *layout = (struct table_layout){table, fitting};
    vector_each(column, &table->columns) {
        if (column->title && !is_blank(table, vector_index(&table->columns, column)))
            add_column(layout, vector_index(&table->columns, column));
    }
}

static bool holds_symbols(const struct table_layout *layout, const struct laid_column *laid)
{
    return column_of(layout, laid)->type == CELL_SYMBOL;
}

// How wide the table would be if no column of symbols were wider than `symbol_width`.
static size_t width_with(const struct table_layout *layout, size_t symbol_width)
{
    size_t width = 0;
    vector_each(laid, &layout->columns) {
        width += laid == layout->columns.items ? 0 : COLUMN_GAP;
        width += holds_symbols(layout, laid) ? MINIMUM(laid->width, symbol_width) : laid->width;
    }
    return width;
}

static void shorten(struct table_layout *layout, const char **names, size_t count, size_t width)
{
    struct fitting fitting = layout->fitting;
    fitting.width = width;
    shorten_names(names, count, fitting, &layout->arena);
}

// In a tree, a name has the room that its guide leaves, but never too little to be read.
static void shorten_in_tree(struct table_layout *layout, struct laid_column *laid, size_t room)
{
    size_t count = layout->table->rows.count, least = MINIMUM(room, ROOMY_SYMBOLS);
    SCOPED_FREE size_t *widths = reallocate(NULL, count, sizeof *widths);
    for (uint32_t row = 0; row < count; row++)
        widths[row] = room - MINIMUM(room - least, indent_of(layout, laid, row));
    struct fitting fitting = layout->fitting;
    fitting.widths = widths;
    shorten_names(laid->texts, count, fitting, &layout->arena);
}

static void shorten_symbols(struct table_layout *layout, size_t narrowest)
{
    size_t width = layout->fitting.width;
    size_t room = MAXIMUM(width, narrowest);
    while (room > narrowest && width_with(layout, room) > width)
        room--;
    vector_each(laid, &layout->columns) {
        if (!holds_symbols(layout, laid) || laid->width <= room)
            continue;
        if (layout->table->guides.count)
            shorten_in_tree(layout, laid, room);
        else
            shorten(layout, laid->texts, layout->table->rows.count, room);
        measure_texts(layout, laid);
    }
}

// One object with a long name would otherwise take the room of all functions' names.
static void narrow_paths(struct table_layout *layout)
{
    size_t width = layout->fitting.width;
    size_t room = MAXIMUM(width / 5, NARROWEST_PATHS);
    vector_each(laid, &layout->columns) {
        if (column_of(layout, laid)->type != CELL_PATH || laid->width <= room ||
            laid == vector_last(&layout->columns) || width_with(layout, SIZE_MAX) <= width)
            continue;
        shorten(layout, laid->texts, layout->table->rows.count, room);
        measure_texts(layout, laid);
    }
}

void table_layout_init(struct table_layout *layout, const struct table *table,
                       struct fitting fitting)
{
    add_columns(layout, table, fitting);
    narrow_paths(layout);
    size_t readable = table->guides.count ? READABLE_TREE : READABLE_SYMBOLS;
    for (enum column_need need = NEED_LOW;
         need != NEED_ALWAYS && width_with(layout, readable) > fitting.width; need--)
        vector_keep_if(laid, &layout->columns, column_of(layout, laid)->need != need);
    shorten_symbols(layout, NARROWEST_SYMBOLS);
}

void table_layout_init_whole(struct table_layout *layout, const struct table *table,
                             struct fitting fitting)
{
    add_columns(layout, table, fitting);
    shorten_symbols(layout, ROOMY_SYMBOLS);
}

void table_layout_deinit(struct table_layout *layout)
{
    vector_deinit(&layout->columns);
    arena_deinit(&layout->arena);
}

void table_draw_titles(const struct table_layout *layout, struct line *line)
{
    size_t start = 0;
    vector_each(laid, &layout->columns) {
        const char *title = column_of(layout, laid)->title;
        line_pad_to(line,
                    start + (laid->texts ? 0 : laid->width - text_width(title, line->is_ascii)));
        line_add(line, STYLE_TITLE, title);
        start += laid->width + COLUMN_GAP;
    }
}

void table_draw_row(const struct table_layout *layout, size_t row, struct line *line)
{
    SCOPED_BUFFER struct buffer number = {0};
    size_t start = 0;
    vector_each(laid, &layout->columns) {
        enum cell_type type = column_of(layout, laid)->type;
        union cell cell = table_row(layout->table, row)[laid->index];
        if (laid->texts && laid->texts[row]) {
            if (guide_of(layout, laid, row)) {
                line_pad_to(line, start);
                line_add(line, STYLE_FAINT, guide_of(layout, laid, row));
            }
            line_pad_to(line, start + indent_of(layout, laid, row));
            line_add(line, type == CELL_PATH ? STYLE_FAINT : STYLE_PLAIN, laid->texts[row]);
        } else if (!cell_is_empty(type, cell)) {
            number.count = 0;
            add_number(&number, column_of(layout, laid), cell);
            enum style style = type == CELL_SHARE ? style_of_heat(fabs(cell.real)) : STYLE_PLAIN;
            line_add_flush_right(line, style, &number, start + laid->width);
        }
        start += laid->width + COLUMN_GAP;
    }
}
