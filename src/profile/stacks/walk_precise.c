// A precise sample has the address at which the event happened, but the stack of the interrupt,
// which came some instructions later. By then its function may have made a call, or returned.
#include "profile/stacks/walker_private.h"

enum {
    MOST_CALLS_SINCE = 3,
    BYTES_PER_SLOT = 64
};

// Where no function is known, the rest of its image stands for one.
#define UNKNOWN_FUNCTION UINT64_MAX

// Its start.
static struct place function_at(struct walker *walker, struct place place)
{
    uint64_t hash = hash_step(place.image, place.offset / BYTES_PER_SLOT);
    struct cached_function *cached = &walker->functions[hash >> (64 - FUNCTION_CACHE_BITS)];
    if (cached->image != place.image || place.offset - cached->start >= cached->size) {
        struct code_at code = walker_code_at(walker, place);
        struct symbol function;
        if (!find_function_bounds(code.image, code.address, &function))
            return (struct place){UNKNOWN_FUNCTION, place.image};
        *cached = (struct cached_function){.start = place.offset - (code.address - function.start),
                                           .size = function.size,
                                           .image = place.image};
    }
    return (struct place){cached->start, place.image};
}

static bool is_in_function(struct walker *walker, struct place place, struct place function)
{
    return place.image == function.image && function_at(walker, place).offset == function.offset;
}

static struct place place_of_site(const struct walker *walker, uint32_t site)
{
    struct site_key key = walker_site(walker, site)->key;
    return (struct place){key.offset, key.image};
}

// False if fewer callers are known. The innermost is at zero.
static bool find_caller(struct walker *walker, size_t depth, struct place *place)
{
    while (walker->callers.count <= depth && walker->outer_stack != NO_CALLERS) {
        struct site_node node = walker->table->nodes.items[walker->outer_stack - 1];
        vector_push(&walker->callers, node.site);
        walker->outer_stack = node.parent;
    }
    if (walker->callers.count <= depth)
        return false;
    *place = place_of_site(walker, walker->callers.items[depth]);
    return !image_is_marker(place->image);
}

// Puts `site`, unless that is NO_ID, in the place of the `count` innermost callers.
static void replace_callers(struct walker *walker, size_t count, uint32_t site)
{
    id_list *callers = &walker->callers;
    size_t added = site != NO_ID, kept = callers->count - count;
    vector_reserve(callers, kept + added);
    memmove(callers->items + added, callers->items + count, kept * sizeof *callers->items);
    callers->count = kept + added;
    if (added)
        callers->items[0] = site;
}

// The site at which the function around `place` calls `callee`, or NO_ID.
static uint32_t find_call(struct walker *walker, struct place place, struct place callee)
{
    struct place caller = function_at(walker, place);
    if (caller.offset == UNKNOWN_FUNCTION || callee.offset == UNKNOWN_FUNCTION)
        return NO_ID;
    struct site_pair pair = {walker_site_at(walker, callee, false),
                             walker_site_at(walker, caller, false)};
    size_t known = walker->calls.count;
    uint32_t id = map_intern(&walker->calls, pair);
    if (id == known) {
        struct code_at code = walker_code_at(walker, caller);
        struct symbol function = {0};
        find_function_bounds(code.image, code.address, &function);
        struct gap gap = call_within(walker, function, pair.inner, pair.outer);
        walker->calls.items[id].site = gap.kind == GAP_FILLED ? gap.site : NO_ID;
    }
    return walker->calls.items[id].site;
}

// With the sample in f:
//
//     the interrupt's stack   f's callers
//     main;f                  main
//     main;f;g                main                    f has called g
//     main;g                  main;g                  if g calls f, which has returned
//     main;g                  main                    if main calls f, and then g
//     main;g                  main;[missing caller]   otherwise
void join_sample_to_interrupt(struct walker *walker, struct place interrupted)
{
    struct place sampled = function_at(walker, walker->start->place), caller;
    if (is_in_function(walker, interrupted, sampled))
        return;
    for (size_t depth = 0; depth < MOST_CALLS_SINCE && find_caller(walker, depth, &caller);
         depth++) {
        if (is_in_function(walker, caller, sampled)) {
            replace_callers(walker, depth + 1, NO_ID);
            return;
        }
    }
    caller = interrupted;
    for (size_t depth = 0; depth < MOST_CALLS_SINCE; depth++) {
        uint32_t call = find_call(walker, caller, sampled);
        if (call != NO_ID) {
            replace_callers(walker, depth, call);
            return;
        }
        if (!find_caller(walker, depth, &caller))
            break;
    }
    if (find_caller(walker, 0, &caller) || !walker->callers.count)
        replace_callers(walker, 0, walker_missing_caller(walker));
}

// Unwinding ends in the same ways at data as at a true switch of stacks, or a true end.
static bool has_run_into_data(struct walker *walker, unsigned cut)
{
    if (cut != CUT_AT_STACK_SWITCH && (cut != NOT_CUT || walker->callers.count))
        return false;
    uint32_t last = walker->callers.count ? *vector_last(&walker->callers)
                                          : walker_site_at(walker, walker->start->place, false);
    const struct unwind_rule *rule = walker_rule(walker, last);
    return rule && !rule->may_switch_stacks &&
           rule->registers[rule->return_register].kind != RECOVER_NOTHING;
}

// The first step took the rule of one instruction to the registers of another. It either landed on
// some frame's return address, from which the rest is right, or on data.
unsigned check_precise_unwinding(struct walker *walker, unsigned cut)
{
    id_list *callers = &walker->callers;
    struct place sampled = function_at(walker, walker->start->place), caller;
    if (has_run_into_data(walker, cut)) {
        callers->count = 0;
        return CUT_IN_PRECISE_SAMPLE;
    }
    if (!find_caller(walker, 0, &caller) || sampled.offset == UNKNOWN_FUNCTION)
        return cut;
    struct gap gap = walker_gap(walker, walker_site_at(walker, sampled, false), callers->items[0]);
    if (gap.kind == GAP_AFTER_NO_CALL) {
        callers->count = 0;
        return CUT_IN_PRECISE_SAMPLE;
    }
    if (gap.kind == GAP_CLOSED || gap.kind == GAP_UNKNOWN)
        return cut;
    if (is_in_function(walker, caller, sampled))
        replace_callers(walker, 1, NO_ID);
    else
        replace_callers(walker, 0,
                        gap.kind == GAP_FILLED ? gap.site : walker_missing_caller(walker));
    return cut;
}
