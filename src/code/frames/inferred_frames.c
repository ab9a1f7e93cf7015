// Finds all instructions that can follow the wanted one, and then carries the frame layout
// backwards from the returns among them. Read this from the bottom up:
//
//     mov  %eax,(%rbx)      the return address is at sp+24, and the caller's rbp at sp+16
//     add  $16,%rsp         the same
//     pop  %rbp             at sp+8, and rbp at sp
//     ret                   at sp
#include "code/frames/inferred_frames.h"

#include "code/frames/unwind.h"

enum {
    MOST_STEPS = 1 << 16,
    SUCCESSORS = 2,             // the next instruction, and the target of a branch
    CALL_DISTANCE = MOST_STEPS, // a callee may never return, so ways without a call are preferred
    UNREACHED = 0
};

// An instruction. Edges are numbered by their source: step * SUCCESSORS + which.
struct step {
    code_address key;
    code_address function; // its start; zero where no symbol tells
    struct moves moves;
    bool is_call;
    uint32_t successors[SUCCESSORS];
    uint32_t first_edge_in, next_edges_in[SUCCESSORS];
    uint64_t distance; // to a return, from one
    struct frame_layout layout;
};

struct search {
    struct image *image;
    const struct calling_convention *convention;
    struct inferred_frames *frames;
    MAP(struct step) steps;
    id_list queue;
    code_address last_function, last_function_end; // spares most look-ups
};

static void drop_decoder(struct inferred_frames *frames)
{
    decoder_destroy(frames->decoder);
    frames->decoder = NULL;
    map_deinit(&frames->moves);
}

void inferred_frames_deinit(struct inferred_frames *frames)
{
    drop_decoder(frames);
    map_deinit(&frames->known);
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

static uint32_t step_at(struct search *search, code_address address)
{
    size_t count = search->steps.count;
    uint32_t id = map_intern(&search->steps, address);
    if (id == count)
        search->steps.items[id] = (struct step){.key = address,
                                                .function = function_at(search, address),
                                                .successors = {NO_ID, NO_ID},
                                                .first_edge_in = NO_ID};
    return id;
}

static void add_edge(struct search *search, uint32_t from, unsigned which, code_address address)
{
    uint32_t to = step_at(search, address);
    struct step *steps = search->steps.items;
    steps[from].successors[which] = to;
    steps[from].next_edges_in[which] = steps[to].first_edge_in;
    steps[to].first_edge_in = from * SUCCESSORS + which;
}

// A call that never returns is often the last of its function.
static bool may_return_to(struct search *search, const struct step *call, code_address next)
{
    struct bytes code = image_bytes(search->image, next);
    if (!code.size || function_at(search, next) != call->function)
        return false;
    struct instruction instruction;
    decoder_decode(search->frames->decoder, code, next, &instruction);
    return call->function || !(instruction.traits & TRAIT_PADDING);
}

static bool is_tail_call(const struct search *search, code_address target)
{
    struct frame_entry entry;
    return image_is_stub(search->image, target) ||
           (frame_table_find(image_eh_frame(search->image), target, &entry) &&
            entry.start == target && !frame_entry_begins_framed(&entry));
}

// Decoding operands is the slowest part, and most instructions have been seen before. Only a call's
// moves depend on where it is.
static struct moves moves_of(struct inferred_frames *frames, struct bytes code,
                             const struct instruction *instruction)
{
    uint64_t key = 0;
    if (instruction->length >= sizeof key || instruction->length > code.size ||
        instruction->flow == FLOW_CALL)
        return instruction_moves(frames->convention, frames->decoder, code, instruction);
    for (size_t i = 0; i < instruction->length; i++)
        key = key << 8 | code.data[i];
    size_t known = frames->moves.count;
    struct moves *moves = &map_entry(&frames->moves, key << 8 | instruction->length)->moves;
    if (frames->moves.count > known)
        *moves = instruction_moves(frames->convention, frames->decoder, code, instruction);
    return *moves;
}

static void read_step(struct search *search, uint32_t id)
{
    struct step *step = &search->steps.items[id];
    struct bytes code = image_bytes(search->image, step->key);
    if (!code.size)
        return;
    struct instruction instruction;
    decoder_decode(search->frames->decoder, code, step->key, &instruction);
    enum flow flow = instruction.flow;
    bool jumps = instruction.has_target && (flow == FLOW_JUMP || flow == FLOW_CONDITIONAL);
    if (flow == FLOW_RETURN || (jumps && is_tail_call(search, instruction.target))) {
        step->layout = frame_layout_at_return(search->convention);
        step->distance = 1;
        vector_push(&search->queue, id);
        return;
    }
    step->moves = moves_of(search->frames, code, &instruction);
    step->is_call = flow == FLOW_CALL;
    code_address next = step->key + instruction.length;
    if (!flow_ends(flow) && flow != FLOW_INVALID &&
        (!step->is_call || may_return_to(search, step, next)))
        add_edge(search, id, 0, next);
    if (jumps)
        add_edge(search, id, 1, instruction.target);
}

static void take_layout_from_nearest(const struct search *search, struct step *step)
{
    const struct step *nearest = NULL;
    for (size_t which = 0; which < SUCCESSORS; which++) {
        if (step->successors[which] == NO_ID)
            continue;
        const struct step *next = &search->steps.items[step->successors[which]];
        if (next->distance != UNREACHED && (!nearest || next->distance < nearest->distance))
            nearest = next;
    }
    if (!nearest)
        return; // a return
    step->layout = nearest->layout;
    frame_layout_undo(&step->layout, &step->moves);
}

// Breadth first, in rounds. Each round begins at the calls where the one before had to stop.
static void spread_layouts(struct search *search)
{
    struct step *steps = search->steps.items;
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
    return step->successors[0] == NO_ID ? NULL : &search->steps.items[step->successors[0]];
}

// The instruction that points the frame pointer at the stack, if it is reached without
// taking a branch.
static code_address find_prologue(const struct search *search, code_address function)
{
    const struct calling_convention *convention = search->convention;
    const struct step *step = function ? map_find(&search->steps, function) : NULL;
    while (step && step->function == function) {
        struct move move = step->moves.items[0];
        if (step->moves.count == 1 && move.kind == MOVE_SUM &&
            move.value == convention->frame_pointer && move.base == convention->stack_pointer)
            return step->key;
        step = next_step(search, step);
    }
    return UINT64_MAX;
}

// Code ends in a return, a jump, a trap or a call. Data that was read as code just runs on.
static bool runs_off_end(const struct search *search, code_address function)
{
    const struct step *step = function ? map_find(&search->steps, function) : NULL;
    while (step && step->function == function)
        step = next_step(search, step);
    return step;
}

static void infer(struct search *search, code_address address)
{
    code_address function = function_at(search, address);
    step_at(search, address);
    if (function)
        step_at(search, function);
    for (uint32_t id = 0; id < search->steps.count && id < MOST_STEPS; id++)
        read_step(search, id);
    if (search->steps.count > MOST_STEPS)
        search->queue.count = 0;
    spread_layouts(search);
    code_address prologue = find_prologue(search, function);
    bool may_be_data = runs_off_end(search, function);
    vector_each(step, &search->steps) {
        if (step->function == function)
            map_entry(&search->frames->known, (struct inferred_key){search->image, step->key})
                ->frame =
                (struct inferred_frame){.layout = step->layout,
                                        .may_be_data = may_be_data && step->distance == UNREACHED,
                                        .follows_prologue = step->key > prologue};
    }
}

struct inferred_frame inferred_frame_at(struct inferred_frames *frames, struct image *image,
                                        code_address address)
{
    struct inferred_key key = {image, address};
    if (!map_find(&frames->known, key)) {
        struct architecture architecture = image_architecture(image);
        struct search search = {
            .image = image, .convention = calling_convention_of(architecture), .frames = frames};
        if (frames->convention != search.convention) {
            drop_decoder(frames);
            frames->convention = search.convention;
            error_destroy(decoder_create(architecture, SYNTAX_NONE, &frames->decoder));
        }
        if (frames->decoder)
            infer(&search, address);
        map_deinit(&search.steps);
        vector_deinit(&search.queue);
    }
    return map_entry(&frames->known, key)->frame;
}
