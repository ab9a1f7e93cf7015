#include "profile/traces/thread_stack.h"

enum {
    DEEPEST = 1 << 20 // beyond any real stack: such calls are ones that never return
};

static struct stack_level *top(struct thread_stack *stack)
{
    return vector_last(&stack->levels);
}

static uint32_t add_root(struct thread_stack *stack)
{
    if (stack->keeps_nodes || !stack->nodes.count)
        vector_push(&stack->nodes, (struct site_node){NO_ID, NO_ID});
    return stack->nodes.count - 1;
}

void thread_stack_start(struct thread_stack *stack, uint32_t function, bool is_in_kernel)
{
    vector_push(
        &stack->levels,
        (struct stack_level){.node = add_root(stack), .function = function, .since = stack->now});
    stack->is_in_kernel = is_in_kernel;
    stack->tail_caller = NO_ID;
}

uint32_t thread_stack_child(struct thread_stack *stack, uint32_t node, uint32_t site)
{
    if (!stack->keeps_nodes)
        return node;
    size_t known = stack->children.count;
    __auto_type child = map_entry(&stack->children, (struct site_node){node, site});
    if (stack->children.count > known) {
        child->node = stack->nodes.count;
        vector_push(&stack->nodes, child->key);
    }
    return child->node;
}

static enum stack_outcome push(struct thread_stack *stack, enum level_kind kind,
                               const struct transfer *call, runtime_address from, uint32_t callee)
{
    if (stack->levels.count == DEEPEST)
        return STACK_LOST;
    top(stack)->function = call->from_function;
    stack->tail_caller = NO_ID;
    uint32_t node = thread_stack_child(stack, top(stack)->node, call->site);
    vector_push(&stack->levels, (struct stack_level){.source = from,
                                                     .return_address = from + call->length,
                                                     .node = node,
                                                     .function = callee,
                                                     .kind = kind,
                                                     .since = stack->now});
    return STACK_ENTERED;
}

// Leaves `count` levels. At most the innermost of the others has returned.
static void pop_to(struct thread_stack *stack, size_t count, bool has_returned)
{
    for (; stack->leave && stack->levels.count > count; stack->levels.count--) {
        stack->leave(stack, top(stack), has_returned);
        has_returned = false;
    }
    stack->levels.count = count;
}

// Another function takes the place of the innermost, as after a tail call.
static void replace(struct thread_stack *stack, uint32_t function)
{
    if (stack->leave)
        stack->leave(stack, top(stack), true);
    top(stack)->function = function;
    top(stack)->since = stack->now;
}

// A return from the outermost level shows who had called it:
//
//     the trace begins in g, which calls h     g;h
//     h returns, and then g returns into f     f;g;h   for all that was counted so far
static enum stack_outcome reveal_caller(struct thread_stack *stack, const struct transfer *transfer)
{
    struct stack_level callee = stack->levels.items[0];
    pop_to(stack, 0, true);
    uint32_t root = add_root(stack);
    if (stack->keeps_nodes) {
        struct site_node call = {root, transfer->return_site};
        stack->nodes.items[callee.node] = call;
        map_entry(&stack->children, call)->node = callee.node;
    }
    vector_push(&stack->levels, (struct stack_level){.node = root,
                                                     .function = transfer->to_function,
                                                     .since = callee.since});
    return STACK_FOLLOWED;
}

// Pops up to the innermost level that returns to `to`, but never out of a signal handler or the
// kernel on the way. False if there is none.
//
//     main;f;g   to just after main's call of f   main
//
// A system call that a signal broke off starts again, so a signal's level has two ways back: to the
// instruction that was interrupted, and to the one after it.
static bool return_to(struct thread_stack *stack, runtime_address to)
{
    for (size_t depth = stack->levels.count; --depth > 0;) {
        const struct stack_level *level = &stack->levels.items[depth];
        if (level->return_address == to || (level->kind >= LEVEL_SIGNAL && level->source == to)) {
            pop_to(stack, depth, true);
            return true;
        }
        if (level->kind == LEVEL_KERNEL_ENTRY || level->kind == LEVEL_SIGNAL)
            break;
    }
    return false;
}

static uint32_t find_below(const struct thread_stack *stack, size_t depth, uint32_t function)
{
    while (depth-- > 0) {
        if (stack->levels.items[depth].function == function)
            return depth;
    }
    return NO_ID;
}

uint32_t thread_stack_find(const struct thread_stack *stack, uint32_t function)
{
    return find_below(stack, stack->levels.count, function);
}

// The depth of the level at which the kernel was entered; zero if that was not seen.
static size_t find_kernel_entry(const struct thread_stack *stack)
{
    size_t depth = stack->levels.count - 1;
    while (depth > 0 && stack->levels.items[depth].kind != LEVEL_KERNEL_ENTRY)
        depth--;
    return depth;
}

// A jump keeps no return address, so its target must tell. longjmp and the exception unwinder end
// in an indirect jump into the middle of a function. With the stack main;f;g:
//
//     within g, or its cold part                    main;f;g
//     to the first byte of h                        main;f;h   a tail call
//     indirectly into the middle of main            main       guessed, if main is there twice
//     indirectly into the middle of another image   lost       probably a switch of stacks
//     anywhere else                                 main;f;g
static enum stack_outcome jump(struct thread_stack *stack, const struct transfer *transfer,
                               bool is_indirect)
{
    if (transfer->to_function == transfer->from_function)
        return STACK_FOLLOWED;
    if (transfer->is_to_entry) {
        replace(stack, transfer->to_function);
        stack->tail_caller = transfer->from_function;
        return STACK_ENTERED;
    }
    uint32_t depth =
        is_indirect ? find_below(stack, stack->levels.count - 1, transfer->to_function) : NO_ID;
    if (depth == NO_ID)
        return is_indirect && transfer->is_to_other_image ? STACK_LOST : STACK_FOLLOWED;
    pop_to(stack, depth + 1, false);
    return find_below(stack, depth, transfer->to_function) == NO_ID ? STACK_FOLLOWED
                                                                    : STACK_GUESSED;
}

// Two kinds of call enter no function:
//
//     call 1f; 1: pop %ebx                     reads its own address
//     call 1f; ...; 1: mov %rax,(%rsp); ret    a retpoline, whose return is a jump to %rax
static enum stack_outcome call(struct thread_stack *stack, const struct transfer *transfer,
                               runtime_address from, runtime_address to)
{
    if (transfer->retpoline_exit)
        stack->retpoline_exit = from + transfer->retpoline_exit;
    if (transfer->retpoline_exit || to == from + transfer->length)
        return STACK_FOLLOWED;
    return push(stack, LEVEL_CALL, transfer, from, transfer->to_function);
}

// Most returns match a call. For the others:
//
//     main;f;thunk           a retpoline returns to the start of g   main;f;g
//     main;thunk             it returns into f, which jumped to it   main;f
//     main;[signal]handler   returns to the trampoline               main;[signal]trampoline
//     g                      returns into f                          f, see reveal_caller
//     main;[kernel]a;b       returns into c                          main;[kernel]c
//     otherwise                                                      lost
static enum stack_outcome follow_return(struct thread_stack *stack, const struct transfer *transfer,
                                        runtime_address from, runtime_address to)
{
    if (return_to(stack, to))
        return STACK_FOLLOWED;
    // A retpoline's return stands for an indirect jump of the function that jumped to the thunk.
    if (from == stack->retpoline_exit && transfer->is_to_entry)
        return jump(stack, transfer, true);
    if (from == stack->retpoline_exit && transfer->to_function == stack->tail_caller) {
        replace(stack, transfer->to_function);
        return STACK_FOLLOWED;
    }
    if (top(stack)->kind == LEVEL_SIGNAL) {
        replace(stack, transfer->to_function);
        top(stack)->kind = LEVEL_SIGNAL_ENDING;
        return STACK_FOLLOWED;
    }
    if (stack->levels.count == 1)
        return reveal_caller(stack, transfer);

    // The kernel switches stacks by itself, which is no reason to forget the user's.
    size_t entry = stack->is_in_kernel ? find_kernel_entry(stack) : 0;
    if (!entry)
        return STACK_LOST;
    pop_to(stack, entry + 1, false);
    replace(stack, transfer->to_function);
    return STACK_FOLLOWED;
}

// The thread was out of sight since its departure, in the kernel or in code that is not traced.
// With the stack main;f, where it comes back tells what happened meanwhile:
//
//     it left by       it comes back                     the stack
//     anything         at that instruction or the next   main;f
//     anything         just after main's call of f       main
//     the kernel       at the start of g                 main;f;[signal]g
//     a call           at the start of g                 main;f;g   untraced code called back
//     a jump           at the start of g                 main;g
//     a call or jump   elsewhere in f                    main;f
//     otherwise                                          lost
static enum stack_outcome resume(struct thread_stack *stack, const struct transfer *arrival,
                                 runtime_address to)
{
    const struct transfer *departure = &stack->departure;
    runtime_address from = stack->departure_address;
    bool was_in_kernel =
        departure->kind == BRANCH_SYSTEM_CALL || departure->kind == BRANCH_INTERRUPT;
    if (to == from || (to == from + departure->length && departure->kind != BRANCH_RETURN))
        return STACK_FOLLOWED;
    if (return_to(stack, to))
        return STACK_FOLLOWED;
    if (top(stack)->kind == LEVEL_SIGNAL_ENDING && arrival->is_to_entry) {
        replace(stack, arrival->to_function); // the next signal was waiting
        top(stack)->kind = LEVEL_SIGNAL;
        return STACK_ENTERED;
    }
    if (was_in_kernel)
        return arrival->is_to_entry
                   ? push(stack, LEVEL_SIGNAL, departure, from, arrival->to_function)
                   : STACK_LOST;
    if (!arrival->is_to_entry)
        return arrival->to_function == departure->from_function ? STACK_FOLLOWED : STACK_LOST;
    if (branch_is_call(departure->kind))
        return push(stack, LEVEL_CALL, departure, from, arrival->to_function);
    replace(stack, arrival->to_function);
    return STACK_ENTERED;
}

static void depart(struct thread_stack *stack, const struct transfer *transfer,
                   runtime_address from)
{
    stack->departure = *transfer;
    stack->departure_address = from;
    top(stack)->function = transfer->from_function;
}

// Drops the kernel's levels, and then goes on as if tracing had paused at the kernel's entry: the
// way back may lead to a signal handler just as well.
static enum stack_outcome leave_kernel(struct thread_stack *stack, const struct transfer *transfer,
                                       runtime_address to, bool was_seen_in_kernel)
{
    if (!was_seen_in_kernel) // only the way out is recorded
        return transfer->to_function == transfer->from_function ? STACK_FOLLOWED : STACK_LOST;
    size_t entry = find_kernel_entry(stack);
    if (!entry)
        return reveal_caller(stack, transfer);
    pop_to(stack, entry, true);
    stack->departure = stack->kernel_entry;
    stack->departure_address = stack->levels.items[entry].source;
    return resume(stack, transfer, to);
}

enum stack_outcome thread_stack_follow(struct thread_stack *stack, const struct transfer *transfer,
                                       runtime_address from, runtime_address to)
{
    bool was_paused = stack->is_paused, was_in_kernel = stack->is_in_kernel;
    stack->is_paused = !to;
    if (!to) {
        depart(stack, transfer, from);
        return STACK_FOLLOWED;
    }
    stack->is_in_kernel = transfer->is_to_kernel;
    if (!from && was_in_kernel && transfer->is_to_kernel) // it was switched out
        return STACK_FOLLOWED;
    if (!from)
        return was_paused && !was_in_kernel ? resume(stack, transfer, to) : STACK_LOST;
    if (transfer->is_from_kernel && !transfer->is_to_kernel)
        return leave_kernel(stack, transfer, to, was_in_kernel);
    if (transfer->is_to_kernel && !transfer->is_from_kernel) {
        stack->kernel_entry = *transfer;
        return push(stack, LEVEL_KERNEL_ENTRY, transfer, from, transfer->to_function);
    }
    switch (transfer->kind) {
    case BRANCH_CALL:
    case BRANCH_INDIRECT_CALL: return call(stack, transfer, from, to);
    case BRANCH_RETURN:
    case BRANCH_SYSTEM_RETURN: return follow_return(stack, transfer, from, to);
    case BRANCH_INDIRECT_JUMP: return jump(stack, transfer, true);
    case BRANCH_SYSTEM_CALL: depart(stack, transfer, from); return resume(stack, transfer, to);
    case BRANCH_INTERRUPT: // in user code, a transaction was aborted
        return transfer->is_to_kernel
                   ? push(stack, LEVEL_CALL, transfer, from, transfer->to_function)
                   : jump(stack, transfer, true);
    case BRANCH_UNKNOWN:
        return return_to(stack, to) ? STACK_FOLLOWED : jump(stack, transfer, false);
    default: return jump(stack, transfer, false);
    }
}

void thread_stack_empty(struct thread_stack *stack)
{
    pop_to(stack, 0, false);
    stack->nodes.count = 0;
    map_deinit(&stack->children);
    stack->is_paused = false;
}

void thread_stack_deinit(struct thread_stack *stack)
{
    vector_deinit(&stack->levels);
    vector_deinit(&stack->nodes);
    map_deinit(&stack->children);
}
