// A precise sample has the address at which the event happened, but the stack of the interrupt,
// which came some instructions later. By then its function may have made a call, or returned.
#include "profile/stacks/unwinder_private.h"

enum {
    MOST_CALLS_SINCE = 3,
    BYTES_PER_SLOT = 64
};

// Where no function is known, the rest of its image stands for one.
#define UNKNOWN_FUNCTION UINT64_MAX

// Its start.
static struct place function_at(struct unwinder *unwinder, struct place place)
{
    uint64_t hash = hash_step(place.image, place.offset / BYTES_PER_SLOT);
    struct cached_function *cached = &unwinder->functions[hash >> (64 - FUNCTION_CACHE_BITS)];
    if (cached->image != place.image || place.offset - cached->start >= cached->size) {
        struct code_at code = unwinder_code_at(unwinder, place);
        struct symbol function;
        if (!find_function_bounds(code.image, code.address, &function))
            return (struct place){UNKNOWN_FUNCTION, place.image};
        *cached = (struct cached_function){.start = place.offset - (code.address - function.start),
                                           .size = function.size,
                                           .image = place.image};
    }
    return (struct place){cached->start, place.image};
}

static bool is_in_function(struct unwinder *unwinder, struct place place, struct place function)
{
    return place.image == function.image && function_at(unwinder, place).offset == function.offset;
}

static struct place place_of_site(const struct unwinder *unwinder, uint32_t site)
{
    struct site_key key = unwinder_site(unwinder, site)->key;
    return (struct place){key.offset, key.image};
}

// False if fewer callers are known. The innermost is at zero.
static bool find_caller(struct unwinder *unwinder, size_t depth, struct place *place)
{
    while (unwinder->callers.count <= depth && unwinder->outer_stack != NO_CALLERS) {
        struct site_node node = unwinder->table->nodes.items[unwinder->outer_stack - 1];
        vector_push(&unwinder->callers, node.site);
        unwinder->outer_stack = node.parent;
    }
    if (unwinder->callers.count <= depth)
        return false;
    *place = place_of_site(unwinder, unwinder->callers.items[depth]);
    return !image_is_marker(place->image);
}

// Puts `site`, unless that is NO_ID, in the place of the `count` innermost callers.
static void replace_callers(struct unwinder *unwinder, size_t count, uint32_t site)
{
    id_list *callers = &unwinder->callers;
    size_t added = site != NO_ID, kept = callers->count - count;
    vector_reserve(callers, kept + added);
    memmove(callers->items + added, callers->items + count, kept * sizeof *callers->items);
    callers->count = kept + added;
    if (added)
        callers->items[0] = site;
}

// The site at which the function around `place` calls `callee`, or NO_ID.
static uint32_t find_call(struct unwinder *unwinder, struct place place, struct place callee)
{
    struct place caller = function_at(unwinder, place);
    if (caller.offset == UNKNOWN_FUNCTION || callee.offset == UNKNOWN_FUNCTION)
        return NO_ID;
    struct site_pair pair = {unwinder_site_at(unwinder, callee, false),
                             unwinder_site_at(unwinder, caller, false)};
    size_t known = unwinder->calls.count;
    uint32_t id = map_intern(&unwinder->calls, pair);
    if (id == known) {
        struct code_at code = unwinder_code_at(unwinder, caller);
        struct symbol function = {0};
        find_function_bounds(code.image, code.address, &function);
        struct gap gap = call_within(unwinder, function, pair.inner, pair.outer);
        unwinder->calls.items[id].site = gap.kind == GAP_FILLED ? gap.site : NO_ID;
    }
    return unwinder->calls.items[id].site;
}

// With the sample in f:
//
//     the interrupt's stack   f's callers
//     main;f                  main
//     main;f;g                main                    f has called g
//     main;g                  main;g                  if g calls f, which has returned
//     main;g                  main                    if main calls f, and then g
//     main;g                  main;[missing caller]   otherwise
void join_sample_to_interrupt(struct unwinder *unwinder, struct place interrupted)
{
    struct place sampled = function_at(unwinder, unwinder->located->place), caller;
    if (is_in_function(unwinder, interrupted, sampled))
        return;
    for (size_t depth = 0; depth < MOST_CALLS_SINCE && find_caller(unwinder, depth, &caller);
         depth++) {
        if (is_in_function(unwinder, caller, sampled)) {
            replace_callers(unwinder, depth + 1, NO_ID);
            return;
        }
    }
    caller = interrupted;
    for (size_t depth = 0; depth < MOST_CALLS_SINCE; depth++) {
        uint32_t call = find_call(unwinder, caller, sampled);
        if (call != NO_ID) {
            replace_callers(unwinder, depth, call);
            return;
        }
        if (!find_caller(unwinder, depth, &caller))
            break;
    }
    if (find_caller(unwinder, 0, &caller) || !unwinder->callers.count)
        replace_callers(unwinder, 0, unwinder_missing_caller(unwinder));
}

// Unwinding ends in the same ways at data as at a true switch of stacks, or a true end.
static bool has_run_into_data(struct unwinder *unwinder, unsigned cut)
{
    if (cut != CUT_AT_STACK_SWITCH && (cut != NOT_CUT || unwinder->callers.count))
        return false;
    uint32_t last = unwinder->callers.count
                        ? *vector_last(&unwinder->callers)
                        : unwinder_site_at(unwinder, unwinder->located->place, false);
    const struct unwind_rule *rule = unwinder_rule(unwinder, last);
    return rule && !rule->may_switch_stacks &&
           rule->registers[rule->return_register].kind != RECOVER_NOTHING;
}

// The first step took the rule of one instruction to the registers of another. It either landed on
// some frame's return address, from which the rest is right, or on data.
unsigned check_precise_unwinding(struct unwinder *unwinder, unsigned cut)
{
    id_list *callers = &unwinder->callers;
    struct place sampled = function_at(unwinder, unwinder->located->place), caller;
    if (has_run_into_data(unwinder, cut)) {
        callers->count = 0;
        return CUT_IN_PRECISE_SAMPLE;
    }
    if (!find_caller(unwinder, 0, &caller) || sampled.offset == UNKNOWN_FUNCTION)
        return cut;
    struct gap gap =
        unwinder_gap(unwinder, unwinder_site_at(unwinder, sampled, false), callers->items[0]);
    if (gap.kind == GAP_AFTER_NO_CALL) {
        callers->count = 0;
        return CUT_IN_PRECISE_SAMPLE;
    }
    if (gap.kind == GAP_CLOSED || gap.kind == GAP_UNKNOWN)
        return cut;
    if (is_in_function(unwinder, caller, sampled))
        replace_callers(unwinder, 1, NO_ID);
    else
        replace_callers(unwinder, 0,
                        gap.kind == GAP_FILLED ? gap.site : unwinder_missing_caller(unwinder));
    return cut;
}
