#include "export/svg/blocks.h"

#include "base/text.h"
#include "base/utf8.h"
#include "code/names/name_ranks.h"
#include "code/names/short_name.h"
#include "export/svg/drawing.h"
#include "query/call_tree.h"
#include "query/match.h"
#include "render/numbers.h"
#include "view/parts.h"

enum {
    MOST_ROWS = 1000,
    PADDING = 3,
    BASELINE = 13,
    LEAST_LABEL_COLUMNS = 3,
    NARROW_LABEL_COLUMNS = 24,
    TOOLTIP_COLUMNS = 300,
    EXAMPLES_OF_MERGED = 3
};

// Where the next callee of a frame goes.
struct row {
    struct call_children callees;
    double left;
};

struct painter {
    struct flame_blocks *blocks;
    struct buffer *svg;
    struct call_tree tree;
    struct cost whole;
    bool is_clock;
    double least_share;
    VECTOR(struct row) rows; // from the root's callees to those being drawn
    struct arena arena;
};

const char *class_of_kind(enum code_kind kind)
{
    static const char *const classes[CODE_KINDS] = {
        [CODE_OWN] = "own",       [CODE_LIBRARY] = "library", [CODE_GENERATED] = "generated",
        [CODE_KERNEL] = "kernel", [CODE_WAITING] = "waiting", [CODE_OTHER] = "other"};
    return classes[kind];
}

static void add_share(const struct painter *painter, struct cost cost)
{
    add_number_for_readers(painter->svg, CELL_SHARE,
                           (union cell){.real = cost_share(cost, painter->whole)});
}

// As in "12.50%, 500 samples, 125.0 ms".
static void add_cost(const struct painter *painter, const char *title, struct cost cost)
{
    buffer_add_string(painter->svg, title);
    add_share(painter, cost);
    buffer_add_string(painter->svg, ", ");
    buffer_add_count(painter->svg, cost.samples, "sample");
    buffer_add_string(painter->svg, ", ");
    if (painter->is_clock) {
        add_fixed_point(painter->svg, (double)cost.period / 1e6, 1);
        buffer_add_string(painter->svg, " ms");
    } else {
        buffer_add_count(painter->svg, cost.period, "event");
    }
}

// What is added next is the block's tooltip.
static void begin_block(struct painter *painter, const char *class, bool is_inlined)
{
    buffer_add_format(painter->svg, "<g class=\"%s%s\"><title>", class,
                      is_inlined ? " inlined" : "");
}

static void add_name(struct painter *painter, const char *name, size_t columns)
{
    svg_add_text(painter->svg, shorten_name(name, columns, &painter->arena));
}

// Where the function's own name begins, after any return type, package, namespace or class.
static const char *own_name(const char *name)
{
    size_t length = strlen(name), start = 0;
    SCOPED_FREE name_rank *ranks = allocate(length + 1, sizeof *ranks);
    rank_name(name, length, ranks);
    while (start < length && (ranks[start] < RANK_ESSENTIAL || name[start] == '/'))
        start++;
    for (size_t at = start; at + 2 < length; at++) {
        if (ranks[at] == RANK_ESSENTIAL && text_starts_with(name + at, "::") && name[at + 2] != '<')
            start = at + 2;
    }
    return start < length ? name + start : name;
}

// In eight columns, "json::Parser::parse_value(char*)" is best known by "parse_v…".
static void add_label(struct painter *painter, const char *name, size_t columns)
{
    size_t length = name_length_without_parameters(name);
    if (strlen(name) > columns)
        name = arena_copy(&painter->arena, name, length);
    if (length > columns && columns < NARROW_LABEL_COLUMNS)
        name = own_name(name);
    length = strlen(name);
    if (length > columns && columns < NARROW_LABEL_COLUMNS && plain_length(name, length) == length)
        name = arena_format(&painter->arena, "%.*s…", (int)columns - 1, name);
    add_name(painter, name, columns);
}

// Gives the block's width.
static double end_block(struct painter *painter, double left, struct cost cost, const char *label)
{
    struct buffer *svg = painter->svg;
    double width = cost_share(cost, painter->whole) * GRAPH_WIDTH;
    double top = (double)painter->rows.count * ROW_HEIGHT;
    painter->blocks->rows = MAXIMUM(painter->blocks->rows, painter->rows.count + 1);
    buffer_add_string(svg, "</title><rect");
    svg_add_length(svg, "x", left);
    svg_add_length(svg, "y", top);
    svg_add_length(svg, "width", width);
    buffer_add_format(svg, " height=\"%d\"/>", ROW_HEIGHT - 1);
    double columns = (width - PADDING) / CHARACTER_WIDTH;
    if (columns >= LEAST_LABEL_COLUMNS) {
        buffer_add_string(svg, "<text");
        svg_add_length(svg, "x", left + PADDING);
        svg_add_length(svg, "y", top + BASELINE);
        buffer_add_char(svg, '>');
        add_label(painter, label, (size_t)columns);
        buffer_add_string(svg, "</text>");
    }
    buffer_add_string(svg, "</g>\n");
    return width;
}

static double draw_frame(struct painter *painter, double left, const struct call_node *node)
{
    const struct frames *frames = painter->tree.frames;
    const char *label = routine_label(frames, node->routine);
    enum code_kind kind = routine_code_kind(frames, node->routine);
    painter->blocks->has_kind[kind] = true;
    painter->blocks->has_inlined |= node->is_inlined;
    begin_block(painter, class_of_kind(kind), node->is_inlined);
    add_name(painter, label, TOOLTIP_COLUMNS);
    buffer_add_string(painter->svg, node->is_inlined ? "\nInlined in " : "\nIn ");
    add_name(painter, path_base_name(routine_object(frames, node->routine)), TOOLTIP_COLUMNS);
    add_cost(painter, "\nTotal: ", node->total);
    add_cost(painter, "\nSelf: ", node->self);
    return end_block(painter, left, node->total, label);
}

// Left blank, these callees would read as their caller's own cost.
static void draw_merged(struct painter *painter, struct row row, bool is_too_deep)
{
    const struct call_node *nodes = painter->tree.nodes.items;
    uint32_t count = row.callees.end - row.callees.first;
    struct cost total = {0};
    for (uint32_t id = row.callees.first; id < row.callees.end; id++)
        cost_add(&total, nodes[id].total);
    const char *label =
        is_too_deep ? "deeper calls"
                    : arena_format(&painter->arena, "%u small call%s", count, plural_ending(count));
    painter->blocks->has_small |= !is_too_deep;
    begin_block(painter, "merged", false);
    buffer_add_string(painter->svg, label);
    add_cost(painter, "\nTotal: ", total);
    for (uint32_t i = 0; i < MINIMUM(count, EXAMPLES_OF_MERGED); i++) {
        const struct call_node *node = &nodes[row.callees.first + i];
        buffer_add_char(painter->svg, '\n');
        add_share(painter, node->total);
        buffer_add_char(painter->svg, ' ');
        add_name(painter, routine_label(painter->tree.frames, node->routine), TOOLTIP_COLUMNS);
    }
    end_block(painter, row.left, total, label);
}

// Callees come costliest first, so after the first small one all are small.
static void draw_next(struct painter *painter)
{
    struct row *row = vector_last(&painter->rows);
    if (row->callees.first == row->callees.end) {
        painter->rows.count--;
        return;
    }
    const struct call_node *node = &painter->tree.nodes.items[row->callees.first];
    bool is_too_deep = painter->rows.count == MOST_ROWS;
    if (is_too_deep || cost_share(node->total, painter->whole) < painter->least_share) {
        draw_merged(painter, *row, is_too_deep);
        painter->rows.count--;
        return;
    }
    double left = row->left;
    row->left += draw_frame(painter, left, node);
    uint32_t id = row->callees.first++;
    vector_push(&painter->rows, (struct row){call_tree_unfold(&painter->tree, id), left});
}

void flame_blocks_init(struct flame_blocks *blocks, const struct selection *selection,
                       double least_share)
{
    *blocks = (struct flame_blocks){0};
    struct painter painter = {.blocks = blocks,
                              .svg = &blocks->svg,
                              .whole = selection_total(selection),
                              .is_clock = event_is_clock(selection->series.items->event),
                              .least_share = least_share};
    call_tree_init(&painter.tree, selection, CALLS_TOP_DOWN, NULL);
    begin_block(&painter, class_of_kind(CODE_OTHER), false);
    add_cost(&painter, "all\nTotal: ", painter.whole);
    end_block(&painter, 0, painter.whole, "all");
    vector_push(&painter.rows, (struct row){call_tree_unfold(&painter.tree, CALL_TREE_ROOT)});
    while (painter.rows.count)
        draw_next(&painter);
    call_tree_deinit(&painter.tree);
    vector_deinit(&painter.rows);
    arena_deinit(&painter.arena);
}

void flame_blocks_deinit(struct flame_blocks *blocks)
{
    buffer_deinit(&blocks->svg);
}
