// Finds all instructions that can follow the wanted one, and then carries the frame layout
// backwards from the returns among them. Read this from the bottom up:
//
//     mov  %eax,(%rbx)      the return address is at sp+24, and the caller's rbp at sp+16
//     add  $16,%rsp         the same
//     pop  %rbp             at sp+8, and rbp at sp
//     ret                   at sp
#include "code/frames/frame_search.h"

#include "code/frames/address_table.h"
#include "code/frames/unwind.h"

enum {
    MOST_STEPS = 1 << 16,
    SUCCESSORS = 2,             // the next instruction, and the target of a branch
    CALL_DISTANCE = MOST_STEPS, // a callee may never return, so ways without a call are preferred
    UNREACHED = 0,
    LONGEST_ENCODING = 7,
    TELLING_BYTES = 3,
    LENGTH_TABLE_BITS = 13
};

// An instruction that the search has come to.
struct step {
    code_address address;
    code_address function; // its start; zero where no symbol tells
    uint64_t distance;     // to a return, from one
    uint32_t successors[SUCCESSORS];
    // Edges are numbered by their source: step * SUCCESSORS + which.
    uint32_t first_edge_in, next_edges_in[SUCCESSORS];
    struct moves moves;
    struct frame_layout layout;
    bool is_call, is_return;
};

struct frame_searcher {
    VECTOR(struct step) steps;
    found_frames found;

    // For the architecture that was last searched.
    const struct calling_convention *convention;
    struct decoder *decoder;
    MAP(struct encoding {
        uint64_t key; // the bytes of an instruction that is no branch, and then their number
        struct moves moves;
    }) encodings;
    uint8_t likely_lengths[1 << LENGTH_TABLE_BITS]; // by the first bytes
};

struct search {
    struct image *image;
    const struct calling_convention *convention;
    struct frame_searcher *searcher;
    struct address_table steps;
    id_list pending, queue;
    // These spare most look-ups.
    code_address last_function, last_function_end;
    code_address last_target, next_entry; // no unwind entry begins between them
};

struct frame_searcher *frame_searcher_create(void)
{
    return allocate(1, sizeof(struct frame_searcher));
}

static void drop_decoder(struct frame_searcher *searcher)
{
    decoder_destroy(searcher->decoder);
    searcher->decoder = NULL;
    map_deinit(&searcher->encodings);
}

void frame_searcher_destroy(struct frame_searcher *searcher)
{
    drop_decoder(searcher);
    vector_deinit(&searcher->steps);
    vector_deinit(&searcher->found);
    free(searcher);
}

// Valid until a step is added.
static struct step *step_of(const struct search *search, uint32_t id)
{
    return &search->searcher->steps.items[id];
}

static code_address function_at(struct search *search, code_address address)
{
    if (address >= search->last_function && address < search->last_function_end)
        return search->last_function;
    struct symbol function;
    if (!image_find_function(search->image, address, &function))
        return 0;
    search->last_function = function.start;
    search->last_function_end = image_function_run_end(search->image, &function, function.start);
    return function.start;
}

// A new one is yet to be read.
static uint32_t step_at(struct search *search, code_address address)
{
    struct frame_searcher *searcher = search->searcher;
    uint32_t *after = address_table_slot(&search->steps, search->image, address);
    if (!*after) {
        vector_push(&search->pending, searcher->steps.count);
        vector_push(&searcher->steps, (struct step){.address = address,
                                                    .function = function_at(search, address),
                                                    .successors = {NO_ID, NO_ID},
                                                    .first_edge_in = NO_ID});
        *after = searcher->steps.count;
    }
    return *after - 1;
}

// A call that never returns is often the last of its function.
static bool may_return_to(struct search *search, const struct step *call, code_address next)
{
    struct bytes code = image_bytes(search->image, next);
    if (!code.size || function_at(search, next) != call->function)
        return false;
    if (call->function)
        return true;
    struct instruction instruction;
    decoder_decode(search->searcher->decoder, code, next, &instruction);
    return !(instruction.traits & TRAIT_PADDING);
}

static bool is_tail_call(struct search *search, code_address target)
{
    if (image_is_stub(search->image, target))
        return true;
    if (target > search->last_target && target < search->next_entry)
        return false;
    const struct frame_table *table = image_eh_frame(search->image);
    search->last_target = target;
    search->next_entry = frame_table_next_start(table, target);
    struct frame_entry entry;
    return frame_table_find(table, target, &entry) && entry.start == target &&
           !frame_entry_begins_framed(&entry);
}

static uint64_t encoding_key(struct bytes code, size_t length)
{
    uint64_t first_bytes = load_u64(code.data, HOST_IS_BIG_ENDIAN) & ((1ULL << 8 * length) - 1);
    return first_bytes << 8 | length;
}

// Decoding is the slowest part, and most instructions have been seen before. None begins with
// another, so a guess at the length is right if it gives a known one. Fills in only the length of
// such an instruction.
static struct moves decode(struct frame_searcher *searcher, struct bytes code,
                           struct instruction *instruction)
{
    uint8_t *length = NULL;
    if (code.size > LONGEST_ENCODING) {
        uint64_t hash = hash_step(0, encoding_key(code, TELLING_BYTES));
        length = &searcher->likely_lengths[hash >> (64 - LENGTH_TABLE_BITS)];
        const struct encoding *known = map_find(&searcher->encodings, encoding_key(code, *length));
        instruction->length = *length;
        if (known)
            return known->moves;
    }
    decoder_decode(searcher->decoder, code, instruction->address, instruction);
    if (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_CONDITIONAL)
        return (struct moves){0};
    if (!length || instruction->length > LONGEST_ENCODING || instruction->flow != FLOW_NEXT)
        return instruction_moves(searcher->convention, searcher->decoder, code, instruction);
    *length = instruction->length;
    size_t count = searcher->encodings.count;
    struct encoding *known = map_entry(&searcher->encodings, encoding_key(code, *length));
    if (searcher->encodings.count > count)
        known->moves =
            instruction_moves(searcher->convention, searcher->decoder, code, instruction);
    return known->moves;
}

static void add_edge(struct search *search, uint32_t source, unsigned which, code_address target)
{
    uint32_t id = step_at(search, target);
    struct step *step = step_of(search, source), *next = step_of(search, id);
    step->successors[which] = id;
    step->next_edges_in[which] = next->first_edge_in;
    next->first_edge_in = source * SUCCESSORS + which;
}

static void read_step(struct search *search, uint32_t id)
{
    struct step *step = step_of(search, id);
    struct bytes code = image_bytes(search->image, step->address);
    if (!code.size)
        return;
    struct instruction instruction = {.address = step->address, .flow = FLOW_NEXT};
    step->moves = decode(search->searcher, code, &instruction);
    enum flow flow = instruction.flow;
    bool jumps = instruction.has_target && (flow == FLOW_JUMP || flow == FLOW_CONDITIONAL);
    step->is_return = flow == FLOW_RETURN || (jumps && is_tail_call(search, instruction.target));
    if (step->is_return)
        return;
    step->is_call = flow == FLOW_CALL;
    code_address next = step->address + instruction.length;
    bool goes_on = !flow_ends(flow) && flow != FLOW_INVALID &&
                   (!step->is_call || may_return_to(search, step, next));
    // Straight on is read first, which is how the code lies in memory.
    if (jumps)
        add_edge(search, id, 1, instruction.target);
    if (goes_on)
        add_edge(search, id, 0, next);
}

// Depth first. Queues the returns, unless there is too much code.
static void find_steps(struct search *search)
{
    while (search->pending.count && search->searcher->steps.count <= MOST_STEPS) {
        uint32_t id = search->pending.items[--search->pending.count];
        read_step(search, id);
        if (step_of(search, id)->is_return)
            vector_push(&search->queue, id);
    }
    if (search->searcher->steps.count > MOST_STEPS)
        search->queue.count = 0;
}

static void take_layout_from_nearest(const struct search *search, struct step *step)
{
    const struct step *nearest = NULL;
    for (size_t which = 0; which < SUCCESSORS; which++) {
        if (step->successors[which] == NO_ID)
            continue;
        const struct step *next = step_of(search, step->successors[which]);
        if (next->distance != UNREACHED && (!nearest || next->distance < nearest->distance))
            nearest = next;
    }
    if (!nearest) {
        step->layout = frame_layout_at_return(search->convention);
        return;
    }
    step->layout = nearest->layout;
    frame_layout_undo(&step->layout, &step->moves);
}

// Breadth first, in rounds. Each round begins at the calls where the one before had to stop.
static void spread_layouts(struct search *search)
{
    struct step *steps = search->searcher->steps.items;
    vector_each(id, &search->queue)
        steps[*id].distance = 1;
    for (uint64_t round = 1; search->queue.count; round++) {
        id_list calls = {0};
        for (size_t i = 0; i < search->queue.count; i++) {
            struct step *step = &steps[search->queue.items[i]];
            take_layout_from_nearest(search, step);
            for (uint32_t edge = step->first_edge_in; edge != NO_ID;) {
                struct step *before = &steps[edge / SUCCESSORS];
                if (before->distance == UNREACHED) {
                    before->distance =
                        before->is_call ? round * CALL_DISTANCE + 1 : step->distance + 1;
                    vector_push(before->is_call ? &calls : &search->queue, edge / SUCCESSORS);
                }
                edge = before->next_edges_in[edge % SUCCESSORS];
            }
        }
        vector_deinit(&search->queue);
        search->queue = calls;
    }
}

static const struct step *next_step(const struct search *search, const struct step *step)
{
    return step->successors[0] == NO_ID ? NULL : step_of(search, step->successors[0]);
}

// The instruction that points the frame pointer at the stack, if it is reached without
// taking a branch.
static code_address find_prologue(const struct search *search, const struct step *start)
{
    const struct calling_convention *convention = search->convention;
    for (const struct step *step = start; step && step->function == start->address;
         step = next_step(search, step)) {
        const struct moves *moves = &step->moves;
        struct move move = moves->items[0];
        if (moves->count == 1 && move.kind == MOVE_SUM && move.value == convention->frame_pointer &&
            move.base == convention->stack_pointer)
            return step->address;
    }
    return UINT64_MAX;
}

// Code ends in a return, a jump, a trap or a call. Data that was read as code just runs on.
static bool runs_off_end(const struct search *search, const struct step *start)
{
    const struct step *step = start;
    while (step && step->function == start->address)
        step = next_step(search, step);
    return step;
}

static void list_frames(struct search *search, code_address function, const struct step *start)
{
    code_address prologue = find_prologue(search, start);
    bool may_be_data = runs_off_end(search, start);
    vector_each(step, &search->searcher->steps) {
        if (step->function != function)
            continue;
        struct inferred_frame frame = {.layout = step->layout,
                                       .may_be_data = may_be_data && step->distance == UNREACHED,
                                       .follows_prologue = step->address > prologue};
        vector_push(&search->searcher->found, (struct found_frame){step->address, frame});
    }
}

static bool prepare_decoder(struct frame_searcher *searcher, struct architecture architecture)
{
    if (searcher->convention != calling_convention_of(architecture)) {
        drop_decoder(searcher);
        searcher->convention = calling_convention_of(architecture);
        error_destroy(decoder_create(architecture, SYNTAX_NONE, &searcher->decoder));
    }
    return searcher->decoder;
}

const found_frames *frame_search(struct frame_searcher *searcher, struct image *image,
                                 code_address address)
{
    searcher->steps.count = searcher->found.count = 0;
    if (!prepare_decoder(searcher, image_architecture(image))) {
        vector_push(&searcher->found, (struct found_frame){address});
        return &searcher->found;
    }
    struct search search = {
        .image = image, .convention = searcher->convention, .searcher = searcher};
    uint32_t wanted = step_at(&search, address);
    code_address function = step_of(&search, wanted)->function;
    uint32_t first = function ? step_at(&search, function) : NO_ID;
    find_steps(&search);
    spread_layouts(&search);
    list_frames(&search, function, function ? step_of(&search, first) : NULL);
    address_table_deinit(&search.steps);
    vector_deinit(&search.pending);
    vector_deinit(&search.queue);
    return &searcher->found;
}
