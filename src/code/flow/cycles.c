#include "code/flow/cycles.h"

enum {
    MAX_CYCLE_DEPTH = 128 // names and sums of loops grow with its square
};

struct cycle_search {
    const struct digraph *graph;
    const struct latch_grouper *grouper;
    struct cycles cycles;

    // The strongly connected components among siblings in the dominator tree, each named by a node.
    uint32_t *component;         // by node
    uint32_t *next_in_component; // by node: a chain that begins at the one that names it
    uint32_t *outermost;         // by cycle: one further out, or NO_ID
    VECTOR(uint32_t) pending, children;
    VECTOR(struct latch) latches;
};

// Each arc between two subtrees, as one between their roots. Such an arc always ends at a root.
static struct adjacency find_sibling_predecessors(const struct digraph *graph)
{
    SCOPED_VECTOR VECTOR(struct arc) arcs = {0};
    SCOPED_FREE uint32_t *entered_child = allocate_ids(graph->node_count);
    for (uint32_t position = 0; position < graph->node_count; position++) {
        uint32_t node = graph->tree_order[position];
        if (graph->dominator[node] != NO_ID)
            entered_child[graph->dominator[node]] = node;
        each_neighbour(next, &graph->successors, node)
            if (graph->dominator[*next] != node && !dominates(graph, *next, node))
                vector_push(&arcs, (struct arc){entered_child[graph->dominator[*next]], *next});
    }
    return adjacency_from(graph->node_count, arcs.items, arcs.count, true);
}

// The second half of Kosaraju's algorithm: in reverse postorder, what leads to a node and is not
// yet taken is in its component.
static void find_components(struct cycle_search *search)
{
    const struct digraph *graph = search->graph;
    SCOPED_ADJACENCY struct adjacency siblings = find_sibling_predecessors(graph);
    SCOPED_FREE uint32_t *by_rank = allocate_ids(graph->node_count);
    for (uint32_t node = 0; node < graph->node_count; node++)
        by_rank[graph->rank[node]] = node;
    for (uint32_t rank = 0; rank < graph->node_count; rank++) {
        uint32_t first = by_rank[rank], last = first;
        if (search->component[first] != NO_ID)
            continue;
        search->component[first] = first;
        for (uint32_t node = first; node != NO_ID; node = search->next_in_component[node]) {
            each_neighbour(from, &siblings, node) {
                if (search->component[*from] != NO_ID)
                    continue;
                search->component[*from] = first;
                search->next_in_component[last] = *from;
                last = *from;
            }
        }
    }
}

static uint32_t find_outermost(struct cycle_search *search, uint32_t cycle)
{
    uint32_t top = cycle;
    while (search->outermost[top] != NO_ID)
        top = search->outermost[top];
    while (cycle != top) {
        uint32_t next = search->outermost[cycle];
        search->outermost[cycle] = top;
        cycle = next;
    }
    return top;
}

static void push_predecessors(struct cycle_search *search, uint32_t node)
{
    each_neighbour(from, &search->graph->predecessors, node)
        vector_push(&search->pending, *from);
}

static uint32_t add_cycle(struct cycle_search *search, uint32_t header, bool is_irreducible)
{
    vector_push(
        &search->cycles,
        (struct cycle){.header = header, .parent = NO_ID, .is_irreducible = is_irreducible});
    return search->cycles.count - 1;
}

// Takes a node, or the outermost cycle around it, into the newest cycle. Gives the node at which
// what it took is entered, or NO_ID if that was taken already.
static uint32_t absorb(struct cycle_search *search, uint32_t node, bool *is_irreducible)
{
    uint32_t own = search->cycles.count - 1, *innermost = &search->cycles.innermost[node];
    *is_irreducible = false;
    if (*innermost == NO_ID) {
        *innermost = own;
        return node;
    }
    uint32_t inner = find_outermost(search, *innermost);
    if (inner == own)
        return NO_ID;
    search->outermost[inner] = search->cycles.items[inner].parent = own;
    *is_irreducible = search->cycles.items[inner].is_irreducible;
    return search->cycles.items[inner].header;
}

// Walks back from the pending nodes. The new cycle's entries are in it already, and stop the walk.
static void absorb_pending(struct cycle_search *search)
{
    while (search->pending.count) {
        bool is_irreducible = false;
        uint32_t entry =
            absorb(search, search->pending.items[--search->pending.count], &is_irreducible);
        for (; entry != NO_ID; entry = is_irreducible ? search->next_in_component[entry] : NO_ID)
            push_predecessors(search, entry);
    }
}

static void add_natural_cycles(struct cycle_search *search, uint32_t header)
{
    search->latches.count = 0;
    each_neighbour(from, &search->graph->predecessors, header)
        if (dominates(search->graph, header, *from))
            vector_push(&search->latches, (struct latch){*from});
    if (!search->latches.count)
        return;
    if (search->grouper && search->latches.count > 1)
        search->grouper->group(search->grouper->context, header, search->latches.items,
                               search->latches.count);
    vector_last(&search->latches)->closes_cycle = true;
    vector_each(latch, &search->latches) {
        vector_push(&search->pending, latch->node);
        if (!latch->closes_cycle)
            continue;
        add_cycle(search, header, false);
        absorb(search, header, &(bool){false});
        absorb_pending(search);
    }
}

// The root of the subtree that holds `node`, among siblings in the order of the tree.
static uint32_t find_child(const struct digraph *graph, const uint32_t *children, size_t count,
                           uint32_t node)
{
    while (count > 1) {
        size_t half = count / 2;
        bool is_later = graph->tree_position[children[half]] <= graph->tree_position[node];
        children += is_later ? half : 0;
        count = is_later ? count - half : half;
    }
    return *children;
}

static void add_irreducible_cycles(struct cycle_search *search, uint32_t above)
{
    const struct digraph *graph = search->graph;
    uint32_t position = graph->tree_position[above] + 1,
             end = position + graph->tree_size[above] - 1;
    search->children.count = 0;
    for (; position < end; position += graph->tree_size[graph->tree_order[position]])
        vector_push(&search->children, graph->tree_order[position]);

    vector_each(child, &search->children) {
        if (search->component[*child] != *child || search->next_in_component[*child] == NO_ID)
            continue;
        add_cycle(search, *child, true);
        for (uint32_t entry = *child; entry != NO_ID; entry = search->next_in_component[entry]) {
            absorb(search, entry, &(bool){false});
            each_neighbour(from, &graph->predecessors, entry)
                if (*from != above &&
                    search->component[find_child(graph, search->children.items,
                                                 search->children.count, *from)] == *child)
                    vector_push(&search->pending, *from);
        }
        absorb_pending(search);
    }
}

static void dissolve_deepest(struct cycles *cycles, uint32_t node_count)
{
    SCOPED_FREE uint32_t *depths = allocate(cycles->count, sizeof *depths);
    SCOPED_FREE bool *is_too_deep = allocate(cycles->count, sizeof *is_too_deep);
    for (size_t id = cycles->count; id-- > 0;) {
        uint32_t parent = cycles->items[id].parent;
        depths[id] = parent == NO_ID ? 1 : depths[parent] + 1;
        is_too_deep[id] = depths[id] > MAX_CYCLE_DEPTH;
    }
    cycles_dissolve(cycles, node_count, is_too_deep);
}

struct cycles cycles_find(const struct digraph *graph, const struct latch_grouper *grouper)
{
    uint32_t count = graph->node_count;
    // A natural cycle takes a back arc, and an irreducible one more than a node.
    size_t max_cycles = (size_t)graph->successors.first[count] + count;
    struct cycle_search search = {.graph = graph,
                                  .grouper = grouper,
                                  .cycles = {.innermost = allocate_ids(count)},
                                  .component = allocate_ids(count),
                                  .next_in_component = allocate_ids(count),
                                  .outermost = allocate_ids(max_cycles)};
    find_components(&search);
    for (uint32_t position = count; position-- > 0;) {
        add_irreducible_cycles(&search, graph->tree_order[position]);
        add_natural_cycles(&search, graph->tree_order[position]);
    }
    free(search.component);
    free(search.next_in_component);
    free(search.outermost);
    vector_deinit(&search.pending);
    vector_deinit(&search.children);
    vector_deinit(&search.latches);
    if (search.cycles.count > MAX_CYCLE_DEPTH)
        dissolve_deepest(&search.cycles, count);
    return search.cycles;
}

void cycles_dissolve(struct cycles *cycles, uint32_t node_count, const bool *is_dissolved)
{
    SCOPED_FREE uint32_t *renumbered = allocate_ids(cycles->count);
    uint32_t kept = 0;
    for (size_t id = 0; id < cycles->count; id++)
        if (!is_dissolved[id])
            renumbered[id] = kept++;
    for (size_t id = cycles->count; id-- > 0;) {
        uint32_t *parent = &cycles->items[id].parent;
        *parent = *parent == NO_ID ? NO_ID : renumbered[*parent];
        if (is_dissolved[id])
            renumbered[id] = *parent;
    }
    for (size_t id = 0; id < cycles->count; id++)
        if (!is_dissolved[id])
            cycles->items[renumbered[id]] = cycles->items[id];
    cycles->count = kept;
    for (uint32_t node = 0; node < node_count; node++)
        if (cycles->innermost[node] != NO_ID)
            cycles->innermost[node] = renumbered[cycles->innermost[node]];
}

void cycles_deinit(struct cycles *cycles)
{
    free(cycles->items);
    free(cycles->innermost);
}
