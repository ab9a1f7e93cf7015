#include "view/listing/source_tree.h"

#include "base/text.h"
#include "query/positions.h"

static uint32_t find_node(struct source_tree *tree, const struct function_analysis *analysis,
                          struct source_key key, uint32_t instruction)
{
    uint32_t id = map_intern(&tree->nodes, key);
    if (id * analysis->width >= tree->costs.count) {
        tree->nodes.items[id] = (struct source_node){
            .key = key, .first_child = NO_ID, .next_sibling = NO_ID, .hottest = instruction};
        for (size_t i = 0; i < analysis->width; i++)
            vector_push(&tree->costs, (struct cost){0});
    }
    return id;
}

static struct source_key line_key(struct source_position at, uint32_t call)
{
    return (struct source_key){.name = at.line ? at.file : NULL, .parent = call, .line = at.line};
}

static uint32_t add_node(struct source_tree *tree, const struct function_analysis *analysis,
                         struct source_key key, uint32_t instruction)
{
    uint32_t id = find_node(tree, analysis, key, instruction);
    struct source_node *node = &tree->nodes.items[id];
    if (cost_compare(analysis_rank(analysis, analysis_costs(analysis, instruction)),
                     analysis_rank(analysis, analysis_costs(analysis, node->hottest))) < 0)
        node->hottest = instruction;
    analysis_sum(analysis, instruction, 1, &tree->costs.items[id * analysis->width]);
    return id;
}

static void add_instructions(struct source_tree *tree, const struct listing *listing)
{
    const struct function_analysis *analysis = &listing->analysis;
    SCOPED_MAP MAP(struct {
        const struct debug_scope *key;
        const char *name;
    }) names = {0};
    struct debug_location frames[MAX_SOURCE_FRAMES];
    for (uint32_t i = 0; i < analysis->graph.instructions.count; i++) {
        size_t count = listing_frames(listing, i, frames);
        uint32_t node = NO_ID;
        for (size_t level = 0; level < count; level++) {
            const char **name = &map_entry(&names, level ? frames[level].scope : NULL)->name;
            if (level && !*name)
                *name =
                    scope_name(frames[level].scope, listing_selection(listing)->profile->strings);
            node = add_node(tree, analysis, (struct source_key){*name, node}, i);
            node = add_node(tree, analysis, line_key(frames[level].position, node), i);
        }
        tree->line_of[i] = node;
    }
}

// A loop's statement gets a line even if it made no code, as `for (;;)` does not.
static uint32_t add_statement(struct source_tree *tree, const struct listing *listing,
                              const struct loop *loop)
{
    uint32_t test = flow_instruction_at(&listing->analysis.graph, loop->statement);
    struct debug_location frames[MAX_SOURCE_FRAMES];
    size_t count = test == NO_ID ? 0 : listing_frames(listing, test, frames);
    if (!count || inlining_depth(frames[0]) > inlining_depth(loop->location))
        return NO_ID;
    uint32_t line = tree->line_of[test];
    for (; inlining_depth(frames[count - 1]) > inlining_depth(loop->location); count--)
        line = source_tree_calling_line(tree, line);
    if (inlining_depth(frames[count - 1]) <
        inlining_depth(loop->location)) // inlined too deep to be shown
        return line;
    uint32_t call = tree->nodes.items[line].key.parent;
    return find_node(tree, &listing->analysis, line_key(loop->location.position, call), test);
}

struct ordering {
    const struct source_tree *tree;
    const struct function_analysis *analysis;
    const char *own_file;
};

static int compare_nodes(const void *first, const void *second, void *context)
{
    const struct ordering *ordering = context;
    uint32_t a_id = *(const uint32_t *)first, b_id = *(const uint32_t *)second;
    const struct source_key *a = &ordering->tree->nodes.items[a_id].key;
    const struct source_key *b = &ordering->tree->nodes.items[b_id].key;
    const struct cost *costs = ordering->tree->costs.items;
    const struct function_analysis *analysis = ordering->analysis;
    int order = COMPARE(a->parent, b->parent);
    if (!order && !a->line && !b->line)
        order = cost_compare(analysis_rank(analysis, &costs[a_id * analysis->width]),
                             analysis_rank(analysis, &costs[b_id * analysis->width]));
    order = order ? order : COMPARE(b->name == ordering->own_file, a->name == ordering->own_file);
    order = order ? order : text_compare(a->name, b->name);
    return order ? order : COMPARE(a->line, b->line);
}

static void link_children(struct source_tree *tree, const struct listing *listing)
{
    SCOPED_VECTOR id_list order = {0};
    for (uint32_t id = ROOT_NODE + 1; id < tree->nodes.count; id++)
        vector_push(&order, id);
    struct ordering ordering = {
        .tree = tree, .analysis = &listing->analysis, .own_file = listing_position(listing).file};
    vector_sort_with(&order, compare_nodes, &ordering);
    while (order.count > 0) {
        uint32_t id = order.items[--order.count];
        struct source_node *parent = &tree->nodes.items[tree->nodes.items[id].key.parent];
        tree->nodes.items[id].next_sibling = parent->first_child;
        parent->first_child = id;
    }
}

static uint32_t line_of(const void *tree, uint32_t instruction)
{
    return ((const struct source_tree *)tree)->line_of[instruction];
}

static uint32_t parent_of(const void *tree, uint32_t node)
{
    return ((const struct source_tree *)tree)->nodes.items[node].key.parent;
}

struct source_tree *source_tree_create(const struct listing *listing)
{
    struct source_tree *tree = allocate(1, sizeof *tree);
    tree->line_of = allocate(listing->analysis.graph.instructions.count, sizeof *tree->line_of);
    add_instructions(tree, listing);
    const struct loop_forest *forest = &listing->analysis.loops;
    tree->statement_of = allocate_ids(forest->loops.count);
    for (size_t id = 0; id < forest->loops.count; id++)
        tree->statement_of[id] = add_statement(tree, listing, &forest->loops.items[id]);
    analysis_recount(
        &listing->analysis,
        (struct instruction_sets){
            .count = tree->nodes.count, .innermost = line_of, .parent = parent_of, .context = tree},
        tree->costs.items);
    link_children(tree, listing);
    return tree;
}

void source_tree_destroy(struct source_tree *tree)
{
    if (!tree)
        return;
    map_deinit(&tree->nodes);
    vector_deinit(&tree->costs);
    free(tree->line_of);
    free(tree->statement_of);
    free(tree);
}

bool source_tree_toggle(struct source_tree *tree, const struct listing_row *row)
{
    if (row->kind == ROW_FOLD)
        return tree->is_unfolded = true;
    if (row->kind != ROW_SOURCE || row->node == NO_ID ||
        tree->nodes.items[row->node].first_child == NO_ID)
        return false;
    tree->nodes.items[row->node].is_toggled ^= true;
    return true;
}
