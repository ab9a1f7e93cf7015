// Finds all instructions that can follow the wanted one, and then carries the frame layout
// backwards from the returns among them. Read this from the bottom up:
//
//     mov  %eax,(%rbx)      the return address is at sp+24, and the caller's rbp at sp+16
//     add  $16,%rsp         the same
//     pop  %rbp             at sp+8, and rbp at sp
//     ret                   at sp
#include "code/frames/inferred_frames.h"

#include "base/map.h"
#include "code/frames/unwind.h"

#include <pthread.h>

enum {
    MOST_STEPS = 1 << 16,
    SUCCESSORS = 2,             // the next instruction, and the target of a branch
    CALL_DISTANCE = MOST_STEPS, // a callee may never return, so ways without a call are preferred
    UNREACHED = 0,
    WINDOW_SIZE = 64
};

// An instruction. It is read once, however many searches come to it.
struct step {
    code_address address;
    code_address function; // its start; zero where no symbol tells
    uint32_t moves;        // an index
    uint32_t successors[SUCCESSORS];
    struct frame_layout layout;
    bool is_read, is_call, is_return;
    bool has_frame, reaches_return, may_be_data, follows_prologue; // by a search of its function

    // Of the last search that came here. Edges are numbered by their source: step * SUCCESSORS +
    // which.
    uint32_t search;
    uint32_t first_edge_in, next_edges_in[SUCCESSORS];
    uint64_t distance; // to a return, from one
};

struct inferred_frames {
    pthread_mutex_t lock;
    VECTOR(struct step) steps;
    VECTOR(struct moves) moves;
    MAP(struct code_window {
        struct window_key {
            const struct image *image;
            uint64_t number;
        } key;
        uint32_t steps_after[WINDOW_SIZE]; // for each byte, the step that begins there plus one
    }) windows;
    uint32_t search_count;

    // For the architecture that was last searched.
    const struct calling_convention *convention;
    struct decoder *decoder;
    MAP(struct {
        uint64_t key; // an instruction's bytes, and then their number
        uint32_t moves;
    }) encodings;
};

struct search {
    struct image *image;
    const struct calling_convention *convention;
    struct inferred_frames *frames;
    id_list found, pending, queue;
    // These spare most look-ups.
    struct code_window *last_window;
    code_address last_function, last_function_end;
    code_address last_target, next_entry; // no unwind entry begins between them
};

struct inferred_frames *inferred_frames_create(void)
{
    struct inferred_frames *frames = allocate(1, sizeof *frames);
    *frames = (struct inferred_frames){.lock = PTHREAD_MUTEX_INITIALIZER};
    return frames;
}

static void drop_decoder(struct inferred_frames *frames)
{
    decoder_destroy(frames->decoder);
    frames->decoder = NULL;
    map_deinit(&frames->encodings);
}

void inferred_frames_destroy(struct inferred_frames *frames)
{
    if (!frames)
        return;
    drop_decoder(frames);
    vector_deinit(&frames->steps);
    vector_deinit(&frames->moves);
    map_deinit(&frames->windows);
    free(frames);
}

// Valid until a step is added.
static struct step *step_of(const struct search *search, uint32_t id)
{
    return &search->frames->steps.items[id];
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
    struct inferred_frames *frames = search->frames;
    struct window_key key = {search->image, address / WINDOW_SIZE};
    if (!search->last_window || search->last_window->key.number != key.number)
        search->last_window = map_entry(&frames->windows, key);
    uint32_t *after = &search->last_window->steps_after[address % WINDOW_SIZE];
    if (!*after) {
        vector_push(&frames->steps, (struct step){.address = address,
                                                  .function = function_at(search, address),
                                                  .moves = NO_ID,
                                                  .successors = {NO_ID, NO_ID}});
        *after = frames->steps.count;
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
    decoder_decode(search->frames->decoder, code, next, &instruction);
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

static uint32_t add_moves(struct inferred_frames *frames, struct bytes code,
                          const struct instruction *instruction)
{
    vector_push(&frames->moves,
                instruction_moves(frames->convention, frames->decoder, code, instruction));
    return frames->moves.count - 1;
}

// Decoding operands is the slowest part, and most instructions have been seen before. Only a call's
// moves depend on where it is.
static uint32_t moves_of(struct inferred_frames *frames, struct bytes code,
                         const struct instruction *instruction)
{
    uint64_t key = 0;
    if (instruction->length >= sizeof key || instruction->length > code.size ||
        instruction->flow == FLOW_CALL)
        return add_moves(frames, code, instruction);
    for (size_t i = 0; i < instruction->length; i++)
        key = key << 8 | code.data[i];
    size_t known = frames->encodings.count;
    uint32_t *moves = &map_entry(&frames->encodings, key << 8 | instruction->length)->moves;
    if (frames->encodings.count > known)
        *moves = add_moves(frames, code, instruction);
    return *moves;
}

static void read_step(struct search *search, uint32_t id)
{
    struct step *step = step_of(search, id);
    step->is_read = true;
    struct bytes code = image_bytes(search->image, step->address);
    if (!code.size)
        return;
    struct instruction instruction;
    decoder_decode(search->frames->decoder, code, step->address, &instruction);
    enum flow flow = instruction.flow;
    bool jumps = instruction.has_target && (flow == FLOW_JUMP || flow == FLOW_CONDITIONAL);
    step->is_return = flow == FLOW_RETURN || (jumps && is_tail_call(search, instruction.target));
    if (step->is_return)
        return;
    step->moves = moves_of(search->frames, code, &instruction);
    step->is_call = flow == FLOW_CALL;
    code_address next = step->address + instruction.length;
    bool goes_on = !flow_ends(flow) && flow != FLOW_INVALID &&
                   (!step->is_call || may_return_to(search, step, next));
    uint32_t successors[SUCCESSORS] = {goes_on ? step_at(search, next) : NO_ID, NO_ID};
    if (jumps)
        successors[1] = step_at(search, instruction.target);
    memcpy(step_of(search, id)->successors, successors, sizeof successors);
}

static struct step *come_to(struct search *search, uint32_t id)
{
    struct step *step = step_of(search, id);
    if (step->search != search->frames->search_count) {
        step->search = search->frames->search_count;
        step->first_edge_in = NO_ID;
        step->distance = UNREACHED;
        vector_push(&search->found, id);
        vector_push(&search->pending, id);
    }
    return step;
}

// Depth first and straight on before any branch, which is how the code lies in memory. Queues the
// returns, unless there is too much code.
static void find_steps(struct search *search)
{
    while (search->pending.count && search->found.count <= MOST_STEPS) {
        uint32_t id = search->pending.items[--search->pending.count];
        if (!step_of(search, id)->is_read)
            read_step(search, id);
        struct step *step = step_of(search, id);
        if (step->is_return)
            vector_push(&search->queue, id);
        for (unsigned which = SUCCESSORS; which-- > 0;) {
            if (step->successors[which] == NO_ID)
                continue;
            struct step *next = come_to(search, step->successors[which]);
            step->next_edges_in[which] = next->first_edge_in;
            next->first_edge_in = id * SUCCESSORS + which;
        }
    }
    if (search->found.count > MOST_STEPS)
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
    frame_layout_undo(&step->layout, &search->frames->moves.items[step->moves]);
}

// Breadth first, in rounds. Each round begins at the calls where the one before had to stop.
static void spread_layouts(struct search *search)
{
    struct step *steps = search->frames->steps.items;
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
    for (const struct step *step = start;
         step && step->function == start->address && step->moves != NO_ID;
         step = next_step(search, step)) {
        const struct moves *moves = &search->frames->moves.items[step->moves];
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

// Gives a frame to the wanted step, and to the others of its function that are found on the way.
static void infer(struct search *search, uint32_t wanted)
{
    search->frames->search_count++;
    code_address function = come_to(search, wanted)->function;
    uint32_t first = function ? step_at(search, function) : NO_ID;
    if (function)
        come_to(search, first);
    find_steps(search);
    spread_layouts(search);
    const struct step *start = function ? step_of(search, first) : NULL;
    code_address prologue = find_prologue(search, start);
    bool may_be_data = runs_off_end(search, start);
    vector_each(id, &search->found) {
        struct step *step = step_of(search, *id);
        if (step->function != function)
            continue;
        step->has_frame = true;
        step->reaches_return = step->distance != UNREACHED;
        step->may_be_data = may_be_data && !step->reaches_return;
        step->follows_prologue = step->address > prologue;
    }
    vector_deinit(&search->found);
    vector_deinit(&search->pending);
    vector_deinit(&search->queue);
}

static bool prepare_decoder(struct search *search)
{
    struct inferred_frames *frames = search->frames;
    struct architecture architecture = image_architecture(search->image);
    search->convention = calling_convention_of(architecture);
    if (frames->convention != search->convention) {
        drop_decoder(frames);
        frames->convention = search->convention;
        error_destroy(decoder_create(architecture, SYNTAX_NONE, &frames->decoder));
    }
    return frames->decoder;
}

struct inferred_frame inferred_frame_at(struct inferred_frames *frames, struct image *image,
                                        code_address address)
{
    struct search search = {.image = image, .frames = frames};
    pthread_mutex_lock(&frames->lock);
    uint32_t id = step_at(&search, address);
    if (!step_of(&search, id)->has_frame && prepare_decoder(&search))
        infer(&search, id);
    const struct step *step = step_of(&search, id);
    struct inferred_frame frame = {.may_be_data = step->may_be_data,
                                   .follows_prologue = step->follows_prologue};
    if (step->reaches_return)
        frame.layout = step->layout;
    pthread_mutex_unlock(&frames->lock);
    return frame;
}
