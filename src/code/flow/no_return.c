// Compilers put unrelated code after a call that never returns. Taking that for the call's
// continuation would make up loops and give real ones a second entry.
//
//     top:   test %eax,%eax
//            js   fail
//            ...
//     fail:  call abort
//     other: jmp  top         if this followed the call, `fail` would be in the loop
#include "code/flow/private.h"

#include "base/text.h"
#include "code/symbols/symbol_table.h"

#include <fnmatch.h>

enum {
    // Few functions that never return are longer, and few others have no return this early.
    MAX_EXAMINED_SIZE = 4096
};

// Functions of the common runtimes. Other code can be examined, but these lie behind a stub.
static bool is_named_so(const char *name)
{
    static const char *const names[] = {
        "abort",
        "exit",
        "_exit",
        "_Exit",
        "quick_exit",
        "err",
        "errx",
        "verr",
        "verrx",
        "pthread_exit",
        "thrd_exit",
        "longjmp",
        "_longjmp",
        "siglongjmp",
        "__longjmp_chk",
        "__assert",
        "__assert_fail",
        "__assert_perror_fail",
        "__assert_rtn",
        "__chk_fail",
        "__fortify_fail",
        "__stack_chk_fail",
        "__stack_chk_fail_local",
        "__libc_message",
        "__libc_start_main",
        "__cxa_throw",
        "__cxa_rethrow",
        "__cxa_bad_cast",
        "__cxa_bad_typeid",
        "__cxa_call_unexpected",
        "__cxa_throw_bad_array_new_length",
        "_Unwind_Resume",
        "_ZSt9terminatev",
        "_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE"};
    static const char *const patterns[] = {
        "_ZSt[0-9][0-9]__throw_*",   "_ZSt21__glibcxx_assert_fail*", "_ZNSt3__1[0-9][0-9]__throw_*",
        "_ZN4core9panicking*panic*", "_ZN4core6*unwrap_failed*",     "_ZN4core6*expect_failed*"};
    // Once the stack has grown, a Go function starts again, which is no loop.
    if (text_starts_with(name, "runtime.morestack"))
        return true;
    size_t length = symbol_name_length(name);
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
        if (name[0] == names[i][0] && strncmp(name, names[i], length) == 0 && !names[i][length])
            return true;
    for (size_t i = 0; text_starts_with(name, "_Z") && i < ARRAY_LENGTH(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

// No return, no jump that could be a tail call, and no running off its end but through a call.
// Jumps to the function's `other` part are none; if that is not yet known, it is set.
static bool is_closed(struct flow_reader *reader, const struct symbol *part, struct symbol *other)
{
    if (part->size > MAX_EXAMINED_SIZE)
        return false;
    struct bytes code = bytes_slice(image_bytes(reader->image, part->start), 0, part->size);
    if (code.size < part->size)
        return false;
    enum flow last = FLOW_NEXT;
    struct instruction instruction;
    for (size_t offset = 0; offset < code.size; offset += instruction.length) {
        decoder_decode(reader->decoder, bytes_from(code, offset), part->start + offset,
                       &instruction);
        if (!(instruction.traits & TRAIT_PADDING))
            last = instruction.flow;
        if (last == FLOW_RETURN || last == FLOW_INVALID ||
            (is_branch(&instruction) && !instruction.has_target))
            return false;
        if (is_branch(&instruction) && !symbol_covers(part, instruction.target) &&
            !symbol_covers(other, instruction.target) &&
            (other->size || !image_find_function(reader->image, instruction.target, other)))
            return false;
    }
    return last == FLOW_CALL || last == FLOW_TRAP || last == FLOW_JUMP;
}

static bool has_no_way_out(struct flow_reader *reader, code_address address)
{
    struct symbol callee, cold = {0};
    return image_find_function(reader->image, address, &callee) && callee.start == address &&
           is_closed(reader, &callee, &cold) && (!cold.size || is_closed(reader, &cold, &callee));
}

static bool never_returns(struct flow_reader *reader, const struct instruction *call,
                          bool is_worth_examining)
{
    code_address address = call->has_target ? call->target : call->reference;
    size_t known = reader->callees.count;
    struct callee *callee = map_entry(&reader->callees, address);
    struct symbol symbol;
    if (reader->callees.count > known && image_find_name(reader->image, address, &symbol))
        callee->is_named_so =
            symbol.raw_name && symbol.start == address && is_named_so(symbol.raw_name);
    if (!is_worth_examining || !call->has_target)
        return callee->is_named_so;
    if (!callee->is_named_so && !callee->is_examined) {
        callee->is_examined = true;
        callee->has_no_way_out = has_no_way_out(reader, address);
    }
    return callee->is_named_so || callee->has_no_way_out;
}

// Decoding every callee would take longer than the function. A mistake matters only where the
// code after the call is also reached in another way.
static bool is_followed_by_target(const struct flow_graph *graph, const bool *is_target,
                                  uint32_t call)
{
    for (uint32_t i = call + 1; i < graph->instructions.count; i++) {
        if (is_target[i])
            return true;
        if (!(graph->instructions.items[i].traits & TRAIT_PADDING))
            return false;
    }
    return false;
}

void mark_calls_that_never_return(struct flow_reader *reader, struct flow_graph *graph,
                                  const bool *is_target)
{
    vector_each(call, &graph->instructions) {
        uint32_t id = vector_index(&graph->instructions, call);
        if (call->flow == FLOW_CALL && (call->has_target || call->has_reference))
            graph->steps[id].never_returns =
                never_returns(reader, call, is_followed_by_target(graph, is_target, id));
    }
}
