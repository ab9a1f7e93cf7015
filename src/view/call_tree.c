#include "base/buffer.h"
#include "view/calls.h"

enum {
    MOST_GUIDES = 20 // of more, the innermost are drawn
};

// A row's forks: for each ancestor that has siblings, whether one is still to come. An only child
// stands straight beneath its parent, or long chains of calls would leave no room for names.
struct guides {
    VECTOR(bool) forks;
    id_list counts; // of forks, at each depth
    struct buffer text;
};

static bool is_shown(const struct call_tree *tree, uint32_t node, double least_share)
{
    return cost_share(tree->nodes.items[node].total, tree->nodes.items[CALL_TREE_ROOT].total) >=
           least_share;
}

static const char *guide_to(struct guides *guides, struct call_tree *tree, uint32_t node,
                            double least_share)
{
    struct call_children siblings = call_tree_unfold(tree, tree->nodes.items[node].parent);
    bool has_next = node + 1 < siblings.end && is_shown(tree, node + 1, least_share);
    bool is_fork = has_next || node > siblings.first;
    guides->counts.count = tree->nodes.items[node].depth;
    guides->forks.count = *vector_last(&guides->counts);

    size_t count = guides->forks.count, hidden = count - MINIMUM(count, MOST_GUIDES);
    guides->text.count = 0;
    buffer_add_string(&guides->text, hidden ? "⋯" : "");
    for (size_t i = hidden; i < count; i++)
        buffer_add_string(&guides->text, guides->forks.items[i] ? "│ " : "  ");
    if (is_fork) {
        buffer_add_string(&guides->text, has_next ? "├ " : "╰ ");
        vector_push(&guides->forks, has_next);
    }
    vector_push(&guides->counts, guides->forks.count);
    return buffer_string(&guides->text);
}

static void add_columns(struct table *table, enum call_direction direction)
{
    table_add_columns(table, {"depth", NULL, CELL_COUNT}, {"parent", NULL, CELL_NUMBER});
    add_total_columns(table);
    if (direction == CALLS_TOP_DOWN)
        add_self_columns(table);
    add_object_column(table);
    size_t label = table->columns.count;
    add_function_columns(table);
    table->columns.items[label].is_indented = true;
    table_add_columns(table, {"inlined", NULL, CELL_FLAG});
}

static void add_row(struct table *table, const struct call_tree *tree, const struct call_node *node,
                    int64_t parent_row)
{
    const struct frames *frames = tree->frames;
    struct cost whole = tree->nodes.items[CALL_TREE_ROOT].total;
    uint32_t function = routine_is_function(frames, node->routine) ? node->routine : NO_ID;
    table_begin_row(table, (struct row_subject){function, NO_ID, NO_ID, node->depth - 1});
    table_add_cells(table, {.count = node->depth}, {.number = parent_row});
    add_cost_cells(table, node->total, whole);
    if (tree->direction == CALLS_TOP_DOWN)
        add_cost_cells(table, node->self, whole);
    add_object_cell(table, frames->profile, routine_entry(frames, node->routine)->image);
    add_routine_cells(table, frames, node->routine, node->is_inlined);
    table_add_cells(table, {.count = node->is_inlined});
}

void view_call_tree(struct page *page, struct call_tree *tree, double least_share)
{
    struct table *table = page_add_table(page, "nodes", NULL);
    add_columns(table, tree->direction);
    struct guides guides = {0};
    vector_push(&guides.counts, 0);
    SCOPED_VECTOR VECTOR(int64_t) rows = {0}; // of the current node and its ancestors
    vector_push(&rows, NO_NUMBER);
    bool is_trimmed = false, is_open = true;
    for (uint32_t id = CALL_TREE_ROOT; (id = call_tree_next(tree, id, is_open)) != NO_ID;) {
        is_open = is_shown(tree, id, least_share);
        is_trimmed |= !is_open;
        if (!is_open)
            continue;
        vector_push(&table->guides,
                    arena_string(&page->arena, guide_to(&guides, tree, id, least_share)));
        rows.count = tree->nodes.items[id].depth;
        add_row(table, tree, &tree->nodes.items[id], *vector_last(&rows));
        vector_push(&rows, (int64_t)table->rows.count - 1);
    }
    if (is_trimmed)
        table->footer =
            arena_format(&page->arena, "⋯ and calls under %g%%; lower --percent-limit for those",
                         100 * least_share);
    vector_deinit(&guides.forks);
    vector_deinit(&guides.counts);
    buffer_deinit(&guides.text);
}
