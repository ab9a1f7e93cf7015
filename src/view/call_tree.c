#include "view/calls.h"
#include "view/guides.h"

static bool is_shown(const struct call_tree *tree, uint32_t node, double least_share)
{
    return cost_share(tree->nodes.items[node].total, tree->nodes.items[CALL_TREE_ROOT].total) >=
           least_share;
}

static void add_columns(struct table *table, enum call_direction direction)
{
    table_add_columns(table, {"depth", NULL, CELL_COUNT}, {"parent", NULL, CELL_NUMBER});
    size_t samples = table->columns.count + 1;
    add_total_columns(table);
    table->columns.items[samples].need = NEED_LOW;
    if (direction == CALLS_TOP_DOWN)
        add_self_columns(table);
    add_object_column(table);
    vector_last(&table->columns)->need = NEED_MEDIUM;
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
    struct row_subject subject = subject_of_routine(frames, node->routine);
    subject.depth = node->depth - 1;
    table_begin_row(table, subject);
    table_add_cells(table, {.count = node->depth}, {.number = parent_row});
    add_cost_cells(table, node->total, whole);
    if (tree->direction == CALLS_TOP_DOWN)
        add_cost_cells(table, node->self, whole);
    add_object_cell(table, frames->profile, routine_entry(frames, node->routine)->image);
    add_routine_cells(table, frames, node->routine, node->is_inlined);
    table_add_cells(table, {.count = node->is_inlined});
}

struct table *view_call_tree(struct page *page, struct call_tree *tree, double least_share)
{
    struct table *table = page_add_table(page, "nodes", NULL);
    add_columns(table, tree->direction);
    SCOPED_VECTOR VECTOR(int64_t) rows = {0}; // of the current node and its ancestors
    vector_push(&rows, NO_NUMBER);
    bool is_trimmed = false, is_open = true;
    for (uint32_t id = CALL_TREE_ROOT; (id = call_tree_next(tree, id, is_open)) != NO_ID;) {
        is_open = is_shown(tree, id, least_share);
        is_trimmed |= !is_open;
        if (!is_open)
            continue;
        rows.count = tree->nodes.items[id].depth;
        add_row(table, tree, &tree->nodes.items[id], *vector_last(&rows));
        vector_push(&rows, (int64_t)table->rows.count - 1);
    }
    if (is_trimmed)
        table->footer =
            arena_format(&page->arena, "⋯ and calls under %g%%; lower --percent-limit for those",
                         100 * least_share);
    table_set_guides(table, NULL, &tree->frames->profile->strings);
    return table;
}

double call_tree_top_share(struct call_tree *tree)
{
    struct call_children children = call_tree_unfold(tree, CALL_TREE_ROOT);
    if (!tree->has_chosen_tops || children.first == children.end)
        return 1;
    return cost_share(tree->nodes.items[children.first].total,
                      tree->nodes.items[CALL_TREE_ROOT].total);
}
