#include "query/call_tree.h"

#include "query/traversal.h"

enum {
    EMPTY_PATH // also ends a list of siblings
};

struct path_traversal {
    struct traversal traversal;
    struct call_tree *tree;
    uint32_t path;
    uint32_t *open_calls; // of each routine
};

static void enter(struct traversal *traversal, uint32_t frame, uint32_t depth)
{
    (void)depth;
    struct path_traversal *walk = (struct path_traversal *)traversal;
    struct call_tree *tree = walk->tree;
    size_t known = tree->paths.count;
    uint32_t parent = walk->path, routine = tree->frames->frames.items[frame].routine;
    walk->path = map_intern(&tree->paths, (struct path_key){parent, routine});
    struct call_path *paths = tree->paths.items;
    paths[walk->path].is_real |= !frame_is_inlined(tree->frames, frame);
    paths[walk->path].is_outermost = walk->open_calls[routine]++ == 0;
    if (walk->path == known) {
        paths[known].next_sibling = paths[parent].first_child;
        paths[parent].first_child = known;
    }
}

static void leave(struct traversal *traversal, uint32_t frame, uint32_t depth, struct cost total,
                  bool is_sampled)
{
    (void)frame;
    (void)depth;
    struct path_traversal *walk = (struct path_traversal *)traversal;
    struct call_path *path = &walk->tree->paths.items[walk->path];
    cost_add(&path->total, total);
    if (is_sampled)
        cost_add(&path->self, total);
    walk->open_calls[path->key.routine]--;
    walk->path = path->key.parent;
}

static struct cost cost_of(const struct call_tree *tree, struct strand strand)
{
    const struct call_path *origin = &tree->paths.items[strand.origin];
    return tree->direction == CALLS_BOTTOM_UP && !tree->has_chosen_tops ? origin->self
                                                                        : origin->total;
}

static int compare_nodes(const void *first, const void *second)
{
    const struct call_node *a = first, *b = second;
    int order = cost_compare(a->total, b->total);
    return order ? order : COMPARE(a->routine, b->routine);
}

static void add_strand(struct call_tree *tree, struct call_node *child, struct strand strand)
{
    const struct call_path *path = &tree->paths.items[strand.path];
    cost_add(&child->total, cost_of(tree, strand));
    if (tree->direction == CALLS_TOP_DOWN)
        cost_add(&child->self, path->self);
    else if (path->key.parent == EMPTY_PATH)
        cost_add(&child->self, cost_of(tree, strand));
    child->is_inlined &= !path->is_real;
    child->strand_count++;
}

// Gives a node a child for each routine among the strands.
static void adopt(struct call_tree *tree, uint32_t node, const struct strand *strands, size_t count)
{
    uint32_t first = tree->nodes.count, depth = tree->nodes.items[node].depth + 1;
    for (size_t i = 0; i < count; i++) {
        uint32_t routine = tree->paths.items[strands[i].path].key.routine;
        if (!tree->child_of_routine[routine]) {
            tree->child_of_routine[routine] = tree->nodes.count;
            vector_push(&tree->nodes, (struct call_node){.routine = routine,
                                                         .parent = node,
                                                         .depth = depth,
                                                         .is_inlined = true});
        }
        add_strand(tree, &tree->nodes.items[tree->child_of_routine[routine]], strands[i]);
    }
    struct call_node *children = &tree->nodes.items[first], *end = vector_last(&tree->nodes) + 1;
    vector_reserve(&tree->strands, tree->strands.count + count);
    for (struct call_node *child = children; child < end; child++)
        child->first_strand = tree->strands.count += child->strand_count;
    for (size_t i = 0; i < count; i++) {
        uint32_t child = tree->child_of_routine[tree->paths.items[strands[i].path].key.routine];
        tree->strands.items[--tree->nodes.items[child].first_strand] = strands[i];
    }
    for (struct call_node *child = children; child < end; child++)
        tree->child_of_routine[child->routine] = 0;
    qsort(children, end - children, sizeof *children, compare_nodes);
    tree->nodes.items[node].first_child = first;
    tree->nodes.items[node].child_count = end - children;
}

typedef VECTOR(struct strand) strand_list;

static void add_callees(const struct call_tree *tree, uint32_t path, strand_list *strands)
{
    for (uint32_t child = tree->paths.items[path].first_child; child != EMPTY_PATH;
         child = tree->paths.items[child].next_sibling)
        vector_push(strands, (struct strand){child, child});
}

// The outermost calls of a routine hold all its cost, and hold it once.
static void add_outermost_calls(const struct call_tree *tree, const id_list *routines,
                                strand_list *strands)
{
    SCOPED_FREE bool *is_wanted = allocate(frames_routine_count(tree->frames), sizeof *is_wanted);
    vector_each(routine, routines)
        is_wanted[*routine] = true;
    for (uint32_t path = EMPTY_PATH + 1; path < tree->paths.count; path++) {
        if (tree->paths.items[path].is_outermost && is_wanted[tree->paths.items[path].key.routine])
            vector_push(strands, (struct strand){path, path});
    }
}

void call_tree_init(struct call_tree *tree, const struct selection *selection,
                    enum call_direction direction, const id_list *tops)
{
    const struct frames *frames = selection_frames(selection);
    *tree = (struct call_tree){.frames = frames, .direction = direction, .has_chosen_tops = tops};
    tree->child_of_routine = allocate(frames_routine_count(frames), sizeof(uint32_t));
    map_entry(&tree->paths, (struct path_key){NO_ID, NO_ID});
    SCOPED_FREE uint32_t *open_calls = allocate(frames_routine_count(frames), sizeof *open_calls);
    struct path_traversal walk = {
        .traversal = {.firsts = frames->firsts, .enter = enter, .leave = leave},
        .tree = tree,
        .path = EMPTY_PATH,
        .open_calls = open_calls};
    traverse_series(&walk.traversal, selection, 0);

    SCOPED_VECTOR strand_list strands = {0};
    if (tops) {
        add_outermost_calls(tree, tops, &strands);
    } else if (direction == CALLS_TOP_DOWN) {
        add_callees(tree, EMPTY_PATH, &strands);
    } else {
        for (uint32_t path = 0; path < tree->paths.count; path++) {
            if (tree->paths.items[path].self.samples)
                vector_push(&strands, (struct strand){path, path});
        }
    }
    vector_push(&tree->nodes, (struct call_node){.routine = NO_ID,
                                                 .parent = NO_ID,
                                                 .depth = 0,
                                                 .total = selection_total(selection)});
    adopt(tree, CALL_TREE_ROOT, strands.items, strands.count);
}

void call_tree_deinit(struct call_tree *tree)
{
    vector_deinit(&tree->nodes);
    map_deinit(&tree->paths);
    vector_deinit(&tree->strands);
    free(tree->child_of_routine);
}

struct call_children call_tree_unfold(struct call_tree *tree, uint32_t node)
{
    const struct call_node *entry = &tree->nodes.items[node];
    if (!entry->first_child && call_node_has_children(entry)) {
        SCOPED_VECTOR strand_list next = {0};
        for (uint32_t i = 0; i < entry->strand_count; i++) {
            struct strand strand = tree->strands.items[entry->first_strand + i];
            uint32_t caller = tree->paths.items[strand.path].key.parent;
            if (tree->direction == CALLS_TOP_DOWN)
                add_callees(tree, strand.path, &next);
            else if (caller != EMPTY_PATH)
                vector_push(&next, (struct strand){caller, strand.origin});
        }
        adopt(tree, node, next.items, next.count);
        entry = &tree->nodes.items[node];
    }
    return (struct call_children){entry->first_child, entry->first_child + entry->child_count};
}

uint32_t call_tree_next(struct call_tree *tree, uint32_t node, bool enters)
{
    struct call_children children =
        enters ? call_tree_unfold(tree, node) : (struct call_children){0};
    if (children.first < children.end)
        return children.first;
    for (; node != CALL_TREE_ROOT; node = tree->nodes.items[node].parent) {
        if (node + 1 < call_tree_unfold(tree, tree->nodes.items[node].parent).end)
            return node + 1;
    }
    return NO_ID;
}
