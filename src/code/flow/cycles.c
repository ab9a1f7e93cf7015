#include "code/flow/cycles.h"

enum {
    MAX_CYCLE_DEPTH = 128 // names and sums of loops grow with its square
};

struct finding {
    const struct digraph *graph;
    const struct latch_grouper *grouper;
    struct cycles cycles;

    // Siblings in the dominator tree that lead to each other are a knot, named by one of them.
    uint32_t *knot;         // by node
    uint32_t *next_in_knot; // by node: a chain that begins at the one that names it
    uint32_t *outermost;    // by cycle: one further out, or NO_ID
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
static void find_knots(struct finding *finding)
{
    const struct digraph *graph = finding->graph;
    SCOPED_ADJACENCY struct adjacency siblings = find_sibling_predecessors(graph);
    SCOPED_FREE uint32_t *by_rank = allocate_ids(graph->node_count);
    for (uint32_t node = 0; node < graph->node_count; node++)
        by_rank[graph->rank[node]] = node;
    for (uint32_t rank = 0; rank < graph->node_count; rank++) {
        uint32_t first = by_rank[rank], last = first;
        if (finding->knot[first] != NO_ID)
            continue;
        finding->knot[first] = first;
        for (uint32_t node = first; node != NO_ID; node = finding->next_in_knot[node]) {
            each_neighbour(from, &siblings, node) {
                if (finding->knot[*from] != NO_ID)
                    continue;
                finding->knot[*from] = first;
                finding->next_in_knot[last] = *from;
                last = *from;
            }
        }
    }
}

static uint32_t find_outermost(struct finding *finding, uint32_t cycle)
{
    uint32_t top = cycle;
    while (finding->outermost[top] != NO_ID)
        top = finding->outermost[top];
    while (cycle != top) {
        uint32_t next = finding->outermost[cycle];
        finding->outermost[cycle] = top;
        cycle = next;
    }
    return top;
}

static void push_predecessors(struct finding *finding, uint32_t node)
{
    each_neighbour(from, &finding->graph->predecessors, node)
        vector_push(&finding->pending, *from);
}

static uint32_t add_cycle(struct finding *finding, uint32_t header, bool is_irreducible)
{
    vector_push(&finding->cycles, (struct cycle){header, NO_ID, is_irreducible});
    return finding->cycles.count - 1;
}

// Takes a node, or the outermost cycle around it, into the newest cycle. Gives the node at which
// what it took is entered, or NO_ID if that was taken already.
static uint32_t absorb(struct finding *finding, uint32_t node, bool *is_knot)
{
    uint32_t own = finding->cycles.count - 1, *innermost = &finding->cycles.innermost[node];
    *is_knot = false;
    if (*innermost == NO_ID) {
        *innermost = own;
        return node;
    }
    uint32_t inner = find_outermost(finding, *innermost);
    if (inner == own)
        return NO_ID;
    finding->outermost[inner] = finding->cycles.items[inner].parent = own;
    *is_knot = finding->cycles.items[inner].is_irreducible;
    return finding->cycles.items[inner].header;
}

// Walks back from the pending nodes. The new cycle's entries are in it already, and stop the walk.
static void absorb_pending(struct finding *finding)
{
    while (finding->pending.count) {
        bool is_knot = false;
        uint32_t entry =
            absorb(finding, finding->pending.items[--finding->pending.count], &is_knot);
        for (; entry != NO_ID; entry = is_knot ? finding->next_in_knot[entry] : NO_ID)
            push_predecessors(finding, entry);
    }
}

static void add_natural_cycles(struct finding *finding, uint32_t header)
{
    finding->latches.count = 0;
    each_neighbour(from, &finding->graph->predecessors, header)
        if (dominates(finding->graph, header, *from))
            vector_push(&finding->latches, (struct latch){*from});
    if (!finding->latches.count)
        return;
    if (finding->grouper && finding->latches.count > 1)
        finding->grouper->group(finding->grouper->context, header, finding->latches.items,
                                finding->latches.count);
    vector_last(&finding->latches)->closes_cycle = true;
    vector_each(latch, &finding->latches) {
        vector_push(&finding->pending, latch->node);
        if (!latch->closes_cycle)
            continue;
        add_cycle(finding, header, false);
        absorb(finding, header, &(bool){false});
        absorb_pending(finding);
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

static void add_irreducible_cycles(struct finding *finding, uint32_t above)
{
    const struct digraph *graph = finding->graph;
    uint32_t position = graph->tree_position[above] + 1,
             end = position + graph->tree_size[above] - 1;
    finding->children.count = 0;
    for (; position < end; position += graph->tree_size[graph->tree_order[position]])
        vector_push(&finding->children, graph->tree_order[position]);

    vector_each(child, &finding->children) {
        if (finding->knot[*child] != *child || finding->next_in_knot[*child] == NO_ID)
            continue;
        add_cycle(finding, *child, true);
        for (uint32_t entry = *child; entry != NO_ID; entry = finding->next_in_knot[entry]) {
            absorb(finding, entry, &(bool){false});
            each_neighbour(from, &graph->predecessors, entry)
                if (*from != above &&
                    finding->knot[find_child(graph, finding->children.items,
                                             finding->children.count, *from)] == *child)
                    vector_push(&finding->pending, *from);
        }
        absorb_pending(finding);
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
    struct finding finding = {graph,
                              grouper,
                              {.innermost = allocate_ids(count)},
                              allocate_ids(count),
                              allocate_ids(count),
                              allocate_ids(max_cycles)};
    find_knots(&finding);
    for (uint32_t position = count; position-- > 0;) {
        add_irreducible_cycles(&finding, graph->tree_order[position]);
        add_natural_cycles(&finding, graph->tree_order[position]);
    }
    free(finding.knot);
    free(finding.next_in_knot);
    free(finding.outermost);
    vector_deinit(&finding.pending);
    vector_deinit(&finding.children);
    vector_deinit(&finding.latches);
    if (finding.cycles.count > MAX_CYCLE_DEPTH)
        dissolve_deepest(&finding.cycles, count);
    return finding.cycles;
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
