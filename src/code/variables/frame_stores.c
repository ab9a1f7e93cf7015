#include "code/variables/frame_stores.h"

enum {
    WORD_SIZE = 8,
    MOST_STORES = 32 // in one word; each of its loads looks at them all
};

struct gathering {
    const struct value_graph *graph;

    // Each push gives the stack pointer an unrelated value, so places count from the call's frame.
    MAP(struct {
        uint32_t key;
        bool is_known;
        int64_t distance; // to the call frame address
    }) frames;
    MAP(struct word {
        int64_t key;
        uint32_t store_count;
    }) words;
    VECTOR(struct arc) arcs;
};

// NO_VALUE unless it is one value plus a constant.
static uint32_t base_of(const struct value_graph *graph, uint32_t value)
{
    const struct linear *form = &value_at(graph, value)->form;
    return value != NO_VALUE && form->count == 1 && form->factors[0] == 1 ? form->values[0]
                                                                          : NO_VALUE;
}

static void list_frames(struct gathering *gathering, const struct holdings *holdings)
{
    const struct value_graph *graph = gathering->graph;
    for (uint32_t i = 0; i < graph->flow->instructions.count; i++) {
        uint32_t frame = base_of(graph, graph->instructions[i].before[REGISTER_RSP]);
        if (frame != NO_VALUE && map_add(&gathering->frames, frame))
            vector_last(&gathering->frames)->is_known = distance_from_frame(
                holdings, i, CALL_FRAME_ADDRESS, frame, &vector_last(&gathering->frames)->distance);
    }
}

static bool find_place(struct gathering *gathering, uint32_t value, int64_t *place)
{
    __auto_type frame = map_find(&gathering->frames, base_of(gathering->graph, value));
    if (!frame || !frame->is_known)
        return false;
    *place = wrapping_add(value_at(gathering->graph, value)->form.constant,
                          wrapping_multiply(frame->distance, -1));
    return true;
}

static void add_store(struct gathering *gathering, int64_t place, uint32_t value)
{
    struct word *word = map_find(&gathering->words, place);
    if (word && word->store_count++ <= MOST_STORES)
        vector_push(&gathering->arcs,
                    (struct arc){vector_index(&gathering->words, word),
                                 word->store_count > MOST_STORES ? NO_VALUE : value});
}

static void add_stores(struct gathering *gathering, uint32_t instruction)
{
    const struct operands *operands = &gathering->graph->operands[instruction];
    const struct instruction_values *values = &gathering->graph->instructions[instruction];
    int64_t place = 0;
    if (is_general_register(operands->result) && operands->result != REGISTER_RSP &&
        find_place(gathering, values->result, &place))
        add_store(gathering, place, NO_VALUE);
    if (!operands->memory.is_written || !find_place(gathering, values->address, &place))
        return;
    int64_t inside = place & (WORD_SIZE - 1);
    bool is_whole = operands->memory.size == WORD_SIZE && !inside;
    for (int64_t done = 0; done < inside + operands->memory.size; done += WORD_SIZE)
        add_store(gathering, wrapping_add(place - inside, done),
                  is_whole ? values->stored : NO_VALUE);
}

void frame_stores_init(struct frame_stores *stores, const struct holdings *holdings)
{
    const struct value_graph *graph = holdings->graph;
    struct gathering gathering = {.graph = graph};
    list_frames(&gathering, holdings);
    size_t count = graph->flow->instructions.count;
    stores->words = allocate_ids(count);
    for (uint32_t i = 0; i < count; i++) {
        const struct memory_operand *memory = &graph->operands[i].memory;
        int64_t place = 0;
        if (memory->is_read && memory->size == WORD_SIZE &&
            find_place(&gathering, graph->instructions[i].address, &place))
            stores->words[i] = map_intern(&gathering.words, place);
    }
    for (uint32_t i = 0; i < count; i++)
        add_stores(&gathering, i);
    stores->values =
        adjacency_from(gathering.words.count, gathering.arcs.items, gathering.arcs.count, false);
    map_deinit(&gathering.frames);
    map_deinit(&gathering.words);
    vector_deinit(&gathering.arcs);
}

void frame_stores_deinit(struct frame_stores *stores)
{
    free(stores->words);
    adjacency_deinit(&stores->values);
}
