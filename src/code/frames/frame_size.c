#include "code/frames/frame_size.h"

#include "base/map.h"
#include "isa/moves.h"

enum {
    MOST_STEPS = 1 << 16,
    LARGEST_FRAME = 1 << 20
};

#define NOT_KNOWN INT64_MIN

// The two pointers before an instruction, each less the stack pointer at the function's start.
struct pointers {
    int64_t stack, frame;
};

struct search {
    struct image *image;
    const struct calling_convention *convention;
    struct decoder *decoder;
    struct symbol function;
    MAP(struct step {
        code_address key;
        struct pointers before;
        uint64_t length;
    }) steps;
    VECTOR(code_address) queue;
    VECTOR(code_address) after_ends; // what follows a jump or a return
    bool has_switch;
    struct pointers at_switch;
};

static void search_deinit(struct search *search)
{
    decoder_destroy(search->decoder);
    map_deinit(&search->steps);
    vector_deinit(&search->queue);
    vector_deinit(&search->after_ends);
}

// Where two ways disagree, as at the top of a loop that grows the stack, the pointer is not known.
static void reach(struct search *search, code_address address, struct pointers pointers)
{
    if (address - search->function.start >= search->function.size)
        return;
    size_t count = search->steps.count;
    struct step *step = map_entry(&search->steps, address);
    if (search->steps.count == count) {
        pointers.stack = pointers.stack == step->before.stack ? pointers.stack : NOT_KNOWN;
        pointers.frame = pointers.frame == step->before.frame ? pointers.frame : NOT_KNOWN;
        if (pointers.stack == step->before.stack && pointers.frame == step->before.frame)
            return;
    }
    step->before = pointers;
    vector_push(&search->queue, address);
}

static int64_t *pointer_in(const struct search *search, struct pointers *pointers, unsigned number)
{
    return number == search->convention->stack_pointer   ? &pointers->stack
           : number == search->convention->frame_pointer ? &pointers->frame
                                                         : NULL;
}

static void apply(const struct search *search, const struct moves *moves, struct pointers *pointers)
{
    for (const struct move *move = moves->items; move < moves->items + moves->count; move++) {
        int64_t *value = pointer_in(search, pointers, move->value);
        const int64_t *base = pointer_in(search, pointers, move->base);
        if (value && move->kind != MOVE_STORE)
            *value = move->kind == MOVE_SUM && base && *base != NOT_KNOWN ? *base + move->offset
                                                                          : NOT_KNOWN;
    }
    if (moves->clobbers >> search->convention->stack_pointer & 1)
        pointers->stack = NOT_KNOWN;
    if (moves->clobbers >> search->convention->frame_pointer & 1)
        pointers->frame = NOT_KNOWN;
}

static void follow(struct search *search, code_address address)
{
    struct bytes code = image_bytes(search->image, address);
    if (!code.size)
        return;
    struct instruction instruction;
    decoder_decode(search->decoder, code, address, &instruction);
    struct step *step = map_entry(&search->steps, address);
    step->length = instruction.length;
    struct pointers after = step->before;
    struct moves moves = instruction_moves(search->convention, search->decoder, code, &instruction);
    apply(search, &moves, &after);
    enum flow flow = instruction.flow;
    if (flow_ends(flow))
        vector_push(&search->after_ends, address + instruction.length);
    else if (flow != FLOW_INVALID)
        reach(search, address + instruction.length, after);
    if (instruction.has_target && (flow == FLOW_JUMP || flow == FLOW_CONDITIONAL)) {
        reach(search, instruction.target, after);
    } else if (flow == FLOW_JUMP && after.frame != NOT_KNOWN) {
        search->has_switch = true;
        search->at_switch = after;
    }
}

static const struct step *step_around(const struct search *search, code_address address)
{
    vector_each(step, &search->steps) {
        if (address - step->key < step->length)
            return step;
    }
    return NULL;
}

bool image_frame_size(struct image *image, const struct calling_convention *convention,
                      code_address address, uint32_t *size)
{
    SCOPED(search_deinit) struct search search = {.image = image, .convention = convention};
    if (!image_find_function(image, address, &search.function))
        return false;
    struct error *error = decoder_create(convention->architecture, SYNTAX_NONE, &search.decoder);
    if (error) {
        error_destroy(error);
        return false;
    }
    reach(&search, search.function.start, (struct pointers){0, NOT_KNOWN});
    for (size_t done = 0, tried = 0; done < search.queue.count; done++) {
        if (done == MOST_STEPS)
            return false;
        follow(&search, search.queue.items[done]);
        // Code that nothing is seen to lead to is taken for a case of a switch.
        while (done + 1 == search.queue.count && search.has_switch &&
               tried < search.after_ends.count) {
            code_address next = search.after_ends.items[tried++];
            if (!map_find(&search.steps, next))
                reach(&search, next, search.at_switch);
        }
    }
    const struct step *step = step_around(&search, address);
    if (!step || step->before.stack == NOT_KNOWN || step->before.frame == NOT_KNOWN ||
        (uint64_t)(step->before.frame - step->before.stack) > LARGEST_FRAME)
        return false;
    *size = step->before.frame - step->before.stack;
    return true;
}
