#include "view/listing/layers.h"

#include "base/sort.h"

struct depth_first_search {
    const uint64_t *successors;
    uint64_t seen, open;
    uint64_t forward[MAX_LAYERED_NODES]; // the edges that close no cycle
    uint32_t finished[MAX_LAYERED_NODES], finished_count;
};

static bool has_node(uint64_t set, uint32_t node)
{
    return set >> node & 1;
}

static void visit(struct depth_first_search *search, uint32_t node)
{
    search->seen |= 1ULL << node;
    search->open |= 1ULL << node;
    search->forward[node] = search->successors[node] & ~search->open;
    for (uint32_t next = 0; next < MAX_LAYERED_NODES; next++) {
        if (has_node(search->forward[node] & ~search->seen, next))
            visit(search, next);
    }
    search->open &= ~(1ULL << node);
    search->finished[search->finished_count++] = node;
}

// Each node lies one below the lowest that leads to it.
static void assign_layers(struct layers *layers, const struct depth_first_search *search)
{
    struct slot *slots = layers->slots.items;
    for (uint32_t i = search->finished_count; i-- > 0;) {
        uint32_t from = search->finished[i];
        for (uint32_t to = 0; to < search->finished_count; to++) {
            if (has_node(search->forward[from], to))
                slots[to].layer = MAXIMUM(slots[to].layer, slots[from].layer + 1);
        }
    }
}

// Long edges to one node share their way, which keeps the graph narrow.
static void add_edges_to(struct layers *layers, const struct depth_first_search *search,
                         uint32_t to)
{
    uint32_t way[MAX_LAYERED_NODES], top = layers->slots.items[to].layer;
    way[top] = to;
    for (uint32_t from = 0; from < search->finished_count; from++) {
        if (!has_node(search->successors[from], to))
            continue;
        if (!has_node(search->forward[from], to)) {
            vector_push(&layers->edges, (struct layered_edge){from, to});
            continue;
        }
        uint32_t next_layer = layers->slots.items[from].layer + 1;
        for (; top > next_layer; top--) {
            way[top - 1] = layers->slots.count;
            vector_push(&layers->slots, (struct slot){top - 1});
            vector_push(&layers->edges, (struct layered_edge){way[top - 1], way[top]});
        }
        vector_push(&layers->edges, (struct layered_edge){from, way[next_layer]});
    }
}

// The mean position of those in the layer above that lead here. Sorting by it undoes most
// crossings.
static uint64_t barycentre(const struct layers *layers, uint32_t slot)
{
    enum {
        PRECISION = 1024
    };
    const struct slot *slots = layers->slots.items;
    uint64_t sum = 0, count = 0;
    vector_each(edge, &layers->edges) {
        if (edge->to == slot && slots[edge->from].layer < slots[slot].layer) {
            sum += slots[edge->from].order;
            count++;
        }
    }
    return count ? PRECISION * sum / count : 0;
}

static void order_layer(struct layers *layers, uint32_t layer)
{
    SCOPED_VECTOR VECTOR(struct sort_item) members = {0};
    for (uint32_t slot = 0; slot < layers->slots.count; slot++) {
        if (layers->slots.items[slot].layer == layer)
            vector_push(&members, (struct sort_item){barycentre(layers, slot), slot});
    }
    sort_by_key(members.items, members.count);
    vector_each(member, &members)
        layers->slots.items[member->index].order = vector_index(&members, member);
}

void layers_init(struct layers *layers, const uint64_t *successors, uint32_t node_count)
{
    *layers = (struct layers){0};
    struct depth_first_search search = {successors};
    for (uint32_t node = 0; node < node_count; node++) {
        vector_push(&layers->slots, (struct slot){0});
        if (!has_node(search.seen, node))
            visit(&search, node);
    }
    assign_layers(layers, &search);
    for (uint32_t node = 0; node < node_count; node++)
        add_edges_to(layers, &search, node);
    for (uint32_t layer = 0; layer < node_count; layer++)
        order_layer(layers, layer);
}

void layers_deinit(struct layers *layers)
{
    vector_deinit(&layers->slots);
    vector_deinit(&layers->edges);
}
