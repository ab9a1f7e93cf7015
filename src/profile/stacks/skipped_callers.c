// Finds a caller that a stack passes over, from the calls in the code.
#include "profile/stacks/unwinder_private.h"

// An unwind entry is found in a fraction of the time that a name takes.
bool find_function_bounds(struct image *image, code_address address, struct symbol *function)
{
    struct frame_entry entry;
    if (image_is_stub(image, address) || !frame_table_find(image_eh_frame(image), address, &entry))
        return image_find_function(image, address, function);
    *function = (struct symbol){entry.start, entry.size};
    return true;
}

static void search_for_calls(struct unwinder *unwinder, const struct calling_convention *convention,
                             struct counted_calls *calls)
{
    struct image_function caller = calls->key.caller, callee = calls->key.callee;
    if (callee.image != caller.image) {
        calls->count = imports_count_calls(&unwinder->imports, caller, calls->key.caller_size,
                                           callee, &calls->return_address);
        return;
    }
    struct bytes body =
        bytes_slice(image_bytes(caller.image, caller.start), 0, calls->key.caller_size);
    calls->count =
        count_calls_to(convention, body, caller.start, callee.start, &calls->return_address);
}

// The calls in `function` that lead straight to the one that `inner` is in.
static struct counted_calls count_calls(struct unwinder *unwinder, struct image *image,
                                        struct symbol function, struct code_at inner)
{
    const struct calling_convention *convention = calling_convention_of(image_architecture(image));
    struct symbol callee;
    if (!convention || !find_function_bounds(inner.image, inner.address, &callee))
        return (struct counted_calls){0};
    size_t known = unwinder->counted_calls.count;
    struct counted_calls *calls = map_entry(
        &unwinder->counted_calls, (struct function_pair){.caller = {image, function.start},
                                                         .callee = {inner.image, callee.start},
                                                         .caller_size = function.size});
    if (unwinder->counted_calls.count > known)
        search_for_calls(unwinder, convention, calls);
    return *calls;
}

struct gap call_within(struct unwinder *unwinder, struct symbol function, uint32_t inner,
                       uint32_t outer)
{
    struct code_at code = unwinder_code(unwinder, outer);
    struct site_key key = unwinder_site(unwinder, outer)->key;
    struct counted_calls calls =
        count_calls(unwinder, code.image, function, unwinder_code(unwinder, inner));
    key.is_return = calls.count == 1;
    key.offset += (key.is_return ? calls.return_address - 1 : function.start) - code.address;
    return (struct gap){calls.count ? GAP_FILLED : GAP_PARTLY_FILLED,
                        stack_table_site(unwinder->table, key)};
}

// The call at `outer` has not returned, so the function that it names is the one that was passed
// over. A chain of frame pointers skips the caller of a function that keeps none. If it has main;g:
//
//     main calls g there                     main;g
//     main calls f, which calls g            main;f;g
//     main calls f, which has no call of g   main;f;[missing caller];g
//     main calls through a pointer           main;[missing caller];g
static struct gap find_skipped_caller(struct unwinder *unwinder, uint32_t inner, uint32_t outer)
{
    struct code_at code = unwinder_code(unwinder, outer),
                   inner_code = unwinder_code(unwinder, inner);
    code_address target = 0;
    enum call_kind kind = unwinder_site(unwinder, outer)->key.is_return
                              ? image_call_before(code.image, code.address + 1, &target)
                              : CALL_INDIRECT;
    struct symbol function;
    if (kind == CALL_NONE)
        return (struct gap){GAP_AFTER_NO_CALL};
    if (kind == CALL_INDIRECT || !find_function_bounds(code.image, target, &function) ||
        function.start != target || image_is_stub(code.image, target))
        return (struct gap){GAP_UNKNOWN};
    if (inner_code.image == code.image && inner_code.address - target < function.size)
        return (struct gap){GAP_CLOSED};
    return call_within(unwinder, function, inner, outer);
}

struct gap unwinder_gap(struct unwinder *unwinder, uint32_t inner, uint32_t outer)
{
    size_t known = unwinder->gaps.count;
    uint32_t id = map_intern(&unwinder->gaps, (struct site_pair){inner, outer});
    if (id == known)
        unwinder->gaps.items[id].gap = find_skipped_caller(unwinder, inner, outer);
    return unwinder->gaps.items[id].gap;
}

bool unwinder_fill_gap(struct unwinder *unwinder, uint32_t inner, uint32_t outer)
{
    struct gap gap = unwinder_gap(unwinder, inner, outer);
    if (gap.kind == GAP_UNKNOWN || gap.kind == GAP_PARTLY_FILLED)
        vector_push(&unwinder->callers, unwinder_missing_caller(unwinder));
    if (gap.kind == GAP_FILLED || gap.kind == GAP_PARTLY_FILLED)
        vector_push(&unwinder->callers, gap.site);
    return gap.kind != GAP_AFTER_NO_CALL;
}
