#include "view/calls.h"
#include "view/guides.h"

static bool is_shown(const struct call_tree *tree, uint32_t node, double least_share)
{
    return cost_share(tree->nodes.items[node].total, tree->nodes.items[CALL_TREE_ROOT].total) >=
           least_share;
}

static void node_columns(struct table *table, const struct call_tree *tree,
                         const struct call_node *node, int64_t parent_row)
{
    struct cost whole = tree->nodes.items[CALL_TREE_ROOT].total;
    count_column(table, "depth", NULL, node->depth);
    number_column(table, "parent", NULL, parent_row);
    total_columns(table, node->total, whole);
    if (tree->direction == CALLS_TOP_DOWN)
        self_columns(table, node->self, whole);
    path_column(table, "dso", "Object", routine_object(tree->frames, node->routine),
                .need = NEED_MEDIUM);
    routine_columns(table, "Function", tree->frames, node->routine, node->is_inlined);
    flag_column(table, "inlined", NULL, node->is_inlined);
}

struct table *view_call_tree(struct page *page, struct call_tree *tree, double least_share)
{
    struct table *table = page_add_table(page, "nodes", NULL);
    node_columns(table, tree, &(struct call_node){0}, NO_NUMBER);
    table_find_column(table, "total_samples")->need = NEED_LOW;
    SCOPED_VECTOR VECTOR(int64_t) rows = {0}; // of the current node and its ancestors
    vector_push(&rows, NO_NUMBER);
    bool is_trimmed = false, is_open = true;
    for (uint32_t id = CALL_TREE_ROOT; (id = call_tree_next(tree, id, is_open)) != NO_ID;) {
        is_open = is_shown(tree, id, least_share);
        is_trimmed |= !is_open;
        if (!is_open)
            continue;
        const struct call_node *node = &tree->nodes.items[id];
        struct row_subject subject = subject_of_routine(tree->frames, node->routine);
        subject.depth = node->depth - 1;
        rows.count = node->depth;
        table_begin_row(table, subject);
        node_columns(table, tree, node, *vector_last(&rows));
        vector_push(&rows, (int64_t)table->rows.count - 1);
    }
    if (is_trimmed)
        table->footer =
            arena_format(&page->arena, "⋯ and calls under %g%%; lower --percent-limit for those",
                         100 * least_share);
    table_set_guides(table, NULL, tree->frames->profile->strings);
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
