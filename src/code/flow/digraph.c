// Dominators by Lengauer and Tarjan's algorithm, with path compression. Nothing here recurses,
// because generated code can be a chain of a hundred thousand blocks.
#include "code/flow/digraph.h"

#include "base/vector.h"

struct adjacency adjacency_from(uint32_t node_count, const struct arc *arcs, size_t arc_count,
                                bool is_reversed)
{
    struct adjacency result = {allocate(node_count + 1, sizeof *result.first),
                               allocate_ids(arc_count)};
    for (size_t i = 0; i < arc_count; i++)
        result.first[is_reversed ? arcs[i].to : arcs[i].from]++;
    for (uint32_t node = 0; node < node_count; node++)
        result.first[node + 1] += result.first[node];
    for (size_t i = arc_count; i-- > 0;) {
        struct arc arc = is_reversed ? (struct arc){arcs[i].to, arcs[i].from} : arcs[i];
        result.nodes[--result.first[arc.from]] = arc.to;
    }
    return result;
}

void adjacency_deinit(struct adjacency *adjacency)
{
    free(adjacency->first);
    free(adjacency->nodes);
}

// A node as the depth-first search numbers it. All but `node` and `next_arc` are such numbers.
struct vertex {
    uint32_t node, next_arc;
    uint32_t parent, entry;
    uint32_t semidominator, dominator;
    uint32_t ancestor, best;         // the compressed path towards the entry, and its lowest vertex
    uint32_t bucket, next_in_bucket; // those whose semidominator this is
};

struct search {
    struct digraph *graph;
    struct adjacency successors;
    struct vertex *vertices;
    uint32_t *number; // by node
    uint32_t count, finished;
    VECTOR(uint32_t) path;
};

static uint32_t discover(struct search *search, uint32_t node, uint32_t parent)
{
    uint32_t own = search->number[node] = search->count++;
    search->vertices[own] =
        (struct vertex){.node = node,
                        .next_arc = search->successors.first[node],
                        .parent = parent,
                        .entry = parent == NO_ID ? own : search->vertices[parent].entry,
                        .semidominator = own,
                        .dominator = NO_ID,
                        .ancestor = NO_ID,
                        .best = own,
                        .bucket = NO_ID};
    return own;
}

static void search_from(struct search *search, uint32_t entry)
{
    if (search->number[entry] != NO_ID)
        return;
    for (uint32_t current = discover(search, entry, NO_ID); current != NO_ID;) {
        struct vertex *vertex = &search->vertices[current];
        if (vertex->next_arc == search->successors.first[vertex->node + 1]) {
            search->graph->rank[vertex->node] = search->graph->node_count - ++search->finished;
            current = vertex->parent;
            continue;
        }
        uint32_t next = search->successors.nodes[vertex->next_arc++];
        if (search->number[next] == NO_ID)
            current = discover(search, next, current);
    }
}

// Searches from every entry, and gives the graph the arcs that stay with one.
static void search_all(struct search *search, const struct arc *arcs, size_t arc_count,
                       uint32_t entry)
{
    struct digraph *graph = search->graph;
    SCOPED_FREE bool *is_led_to = allocate(graph->node_count, sizeof *is_led_to);
    for (size_t i = 0; i < arc_count; i++)
        is_led_to[arcs[i].to] = true;
    search_from(search, entry);
    for (uint32_t node = 0; node < graph->node_count; node++)
        if (!is_led_to[node])
            search_from(search, node);
    for (uint32_t node = 0; node < graph->node_count; node++)
        search_from(search, node);

    SCOPED_VECTOR VECTOR(struct arc) kept = {0};
    vector_reserve(&kept, arc_count);
    for (size_t i = 0; i < arc_count; i++)
        if (search->vertices[search->number[arcs[i].from]].entry ==
            search->vertices[search->number[arcs[i].to]].entry)
            vector_push(&kept, arcs[i]);
    graph->successors = adjacency_from(graph->node_count, kept.items, kept.count, false);
    graph->predecessors = adjacency_from(graph->node_count, kept.items, kept.count, true);
}

// The vertex with the lowest semidominator on the way from `start` up through those already done.
static uint32_t find_best(struct search *search, uint32_t start)
{
    struct vertex *vertices = search->vertices;
    for (uint32_t at = start;
         vertices[at].ancestor != NO_ID && vertices[vertices[at].ancestor].ancestor != NO_ID;
         at = vertices[at].ancestor)
        vector_push(&search->path, at);
    while (search->path.count) {
        struct vertex *vertex = &vertices[search->path.items[--search->path.count]];
        const struct vertex *ancestor = &vertices[vertex->ancestor];
        if (vertices[ancestor->best].semidominator < vertices[vertex->best].semidominator)
            vertex->best = ancestor->best;
        vertex->ancestor = ancestor->ancestor;
    }
    return vertices[start].best;
}

static void find_semidominator(struct search *search, uint32_t own)
{
    struct vertex *vertices = search->vertices, *vertex = &vertices[own];
    each_neighbour(from, &search->graph->predecessors, vertex->node) {
        uint32_t candidate = vertices[find_best(search, search->number[*from])].semidominator;
        vertex->semidominator = MINIMUM(vertex->semidominator, candidate);
    }
    vertex->next_in_bucket = vertices[vertex->semidominator].bucket;
    vertices[vertex->semidominator].bucket = own;
    vertex->ancestor = vertex->parent;

    struct vertex *parent = &vertices[vertex->parent];
    for (; parent->bucket != NO_ID; parent->bucket = vertices[parent->bucket].next_in_bucket) {
        struct vertex *waiting = &vertices[parent->bucket];
        uint32_t best = find_best(search, parent->bucket);
        waiting->dominator =
            vertices[best].semidominator < waiting->semidominator ? best : vertex->parent;
    }
}

static void find_dominators(struct search *search)
{
    struct vertex *vertices = search->vertices;
    for (uint32_t own = search->count; own-- > 0;)
        if (vertices[own].parent != NO_ID)
            find_semidominator(search, own);
    for (struct vertex *vertex = vertices; vertex < vertices + search->count; vertex++) {
        if (vertex->parent == NO_ID)
            continue;
        if (vertex->dominator != vertex->semidominator)
            vertex->dominator = vertices[vertex->dominator].dominator;
        search->graph->dominator[vertex->node] = vertices[vertex->dominator].node;
    }
}

// The search met each dominator before the nodes below it, so sizes add up backwards and room is
// handed out forwards.
static void order_tree(const struct search *search)
{
    struct digraph *graph = search->graph;
    for (uint32_t own = search->count; own-- > 0;) {
        uint32_t node = search->vertices[own].node;
        graph->tree_size[node]++;
        if (graph->dominator[node] != NO_ID)
            graph->tree_size[graph->dominator[node]] += graph->tree_size[node];
    }
    SCOPED_FREE uint32_t *next_below = allocate_ids(graph->node_count);
    for (uint32_t own = 0; own < search->count; own++) {
        uint32_t node = search->vertices[own].node, above = graph->dominator[node];
        uint32_t position = above == NO_ID ? own : next_below[above];
        if (above != NO_ID)
            next_below[above] += graph->tree_size[node];
        next_below[node] = position + 1;
        graph->tree_position[node] = position;
        graph->tree_order[position] = node;
    }
}

void digraph_init(struct digraph *graph, uint32_t node_count, const struct arc *arcs,
                  size_t arc_count, uint32_t entry)
{
    *graph = (struct digraph){.node_count = node_count,
                              .rank = allocate_ids(node_count),
                              .dominator = allocate_ids(node_count),
                              .tree_order = allocate_ids(node_count),
                              .tree_position = allocate_ids(node_count),
                              .tree_size = allocate(node_count, sizeof *graph->tree_size)};
    struct search search = {.graph = graph,
                            .successors = adjacency_from(node_count, arcs, arc_count, false),
                            .vertices = allocate(node_count, sizeof *search.vertices),
                            .number = allocate_ids(node_count)};
    search_all(&search, arcs, arc_count, entry);
    find_dominators(&search);
    order_tree(&search);
    adjacency_deinit(&search.successors);
    free(search.vertices);
    free(search.number);
    vector_deinit(&search.path);
}

void digraph_deinit(struct digraph *graph)
{
    adjacency_deinit(&graph->successors);
    adjacency_deinit(&graph->predecessors);
    free(graph->rank);
    free(graph->dominator);
    free(graph->tree_order);
    free(graph->tree_position);
    free(graph->tree_size);
}
