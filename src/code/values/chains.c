#include "code/values/chains.h"

enum {
    LOAD_CYCLES = 4,
    RELOAD_CYCLES = 1 // recent processors can pass a stored register straight on
};

void delays_init(struct delays *delays, const struct loop_values *loop)
{
    *delays = (struct delays){
        .loop = loop, .of_value = allocate(loop->graph->values.count, sizeof *delays->of_value)};
}

void delays_deinit(struct delays *delays)
{
    free(delays->of_value);
}

static uint32_t latency_of(const struct value_graph *graph, const struct value *value)
{
    switch (value->kind) {
    case VALUE_LOAD: return LOAD_CYCLES;
    case VALUE_RELOAD: return RELOAD_CYCLES;
    case VALUE_RESULT: return graph->operands[value->instruction].latency;
    case VALUE_ADDRESS: return !operands_touch_memory(&graph->operands[value->instruction]);
    default: return 0;
    }
}

// Of paths that meet, the quickest counts, so that the result is a lower bound.
static struct delay merged_delay(const struct delays *delays, uint32_t phi, bool from_latches)
{
    struct delay least = {0};
    each_merged(way, delays->loop->graph, value_at(delays->loop->graph, phi))
    {
        uint32_t cycles = delays->of_value[way->value].cycles;
        bool counts = from_latches ? comes_from_latch(delays->loop, way) : way->value < phi;
        if (counts && cycles && (!least.cycles || cycles < least.cycles))
            least = (struct delay){cycles, way->value};
    }
    return least;
}

static struct delay find_delay(const struct delays *delays, uint32_t id)
{
    const struct value *value = value_at(delays->loop->graph, id);
    if (value->kind == VALUE_PHI)
        return is_carried(delays->loop, id) ? (struct delay){0} : merged_delay(delays, id, false);
    struct delay most = {0};
    for (const uint32_t *input = value->inputs; input < value->inputs + value->input_count;
         input++) {
        if (delays->of_value[*input].cycles > most.cycles)
            most = (struct delay){delays->of_value[*input].cycles, *input};
    }
    most.cycles += most.cycles ? latency_of(delays->loop->graph, value) : 0;
    return most;
}

void delays_measure_from(struct delays *delays, uint32_t source)
{
    delays->source = source;
    vector_each(id, &delays->loop->made) {
        struct delay *delay = &delays->of_value[*id];
        *delay = *id > source ? find_delay(delays, *id) : (struct delay){*id == source};
    }
}

void chain_init(struct chain *chain, const struct delays *delays, uint32_t end)
{
    *chain = (struct chain){.source = delays->source, .cycles = delays->of_value[end].cycles - 1};
    for (uint32_t id = end; id != delays->source; id = delays->of_value[id].input) {
        const struct value *value = value_at(delays->loop->graph, id);
        if (value->kind == VALUE_PHI)
            continue;
        vector_push(&chain->steps, id);
        chain->has_load |= value->kind == VALUE_LOAD;
        chain->has_reload |= value->kind == VALUE_RELOAD;
        if (value->kind == VALUE_RESULT)
            chain->operations |= 1U << value->operation;
    }
}

void chain_deinit(struct chain *chain)
{
    vector_deinit(&chain->steps);
}

static int compare_chains(const void *first, const void *second)
{
    const struct chain *a = first, *b = second;
    return a->cycles != b->cycles ? COMPARE(b->cycles, a->cycles) : COMPARE(a->source, b->source);
}

void find_carried_chains(const struct loop_values *loop, chain_list *chains)
{
    SCOPED_DELAYS struct delays delays;
    delays_init(&delays, loop);
    vector_each(phi, &loop->made) {
        if (!is_carried(loop, *phi) || evolution_of(loop, *phi) <= EVOLUTION_AFFINE)
            continue;
        delays_measure_from(&delays, *phi);
        struct delay next = merged_delay(&delays, *phi, true);
        if (next.cycles)
            chain_init(vector_push(chains, (struct chain){0}), &delays, next.input);
    }
    vector_sort(chains, compare_chains);
}

void chain_list_deinit(chain_list *chains)
{
    vector_each(chain, chains)
        chain_deinit(chain);
    vector_deinit(chains);
}
