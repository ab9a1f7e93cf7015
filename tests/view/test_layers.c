#include "view/listing/layers.h"

#include "support/unit.h"

// The node at the end of an edge, which may first pass some layers.
static uint32_t end_of(const struct layers *layers, uint32_t node_count, uint32_t slot)
{
    while (slot >= node_count) {
        const struct layered_edge *edge = layers->edges.items;
        while (edge->from != slot)
            edge++;
        slot = edge->to;
    }
    return slot;
}

TEST(a_branch_round_a_block_passes_beside_it)
{
    SCOPED(layers_deinit) struct layers layers;
    layers_init(&layers, (uint64_t[]){1 << 1 | 1 << 2, 1 << 2, 1 << 0}, 3);
    const struct slot wanted[] = {{0, 0}, {1, 0}, {2, 0}, {1, 1}};
    assert_int_equal(layers.slots.count, ARRAY_LENGTH(wanted));
    assert_memory_equal(layers.slots.items, wanted, sizeof wanted);
}

TEST(every_edge_is_kept_and_no_two_slots_meet)
{
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        uint32_t count = 1 + random_below(&seed, round % 10 ? 12 : MAX_LAYERED_NODES);
        uint64_t successors[MAX_LAYERED_NODES] = {0}, drawn[MAX_LAYERED_NODES] = {0};
        for (uint32_t i = 0; i < 2 * count; i++)
            successors[random_below(&seed, count)] |= 1ULL << random_below(&seed, count);
        SCOPED(layers_deinit) struct layers layers;
        layers_init(&layers, successors, count);

        const struct slot *slots = layers.slots.items;
        vector_each(edge, &layers.edges) {
            assert_true(slots[edge->to].layer <= slots[edge->from].layer + 1);
            if (edge->from < count)
                drawn[edge->from] |= 1ULL << end_of(&layers, count, edge->to);
        }
        assert_memory_equal(drawn, successors, sizeof drawn);
        vector_each(slot, &layers.slots) {
            for (const struct slot *other = slots; other < slot; other++)
                assert_false(other->layer == slot->layer && other->order == slot->order);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_branch_round_a_block_passes_beside_it),
        cmocka_unit_test(every_edge_is_kept_and_no_two_slots_meet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
