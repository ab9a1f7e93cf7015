// The call stack of one thread, rebuilt from its branches alone.
//
// Each stack that it has had is a node in a tree. A return that finds the stack empty shows that
// tracing began within a call, and puts a new root above the whole tree: so what was counted under
// a node turns out to lie under that caller.
#pragma once

#include "profile/stacks/stack_table.h"

// What the code at the two ends of a branch says. Functions are ids, which a cold part shares with
// the rest of its function.
struct transfer {
    uint8_t kind;
    uint8_t length;         // of the instruction at the source; zero if that did not run
    uint8_t retpoline_exit; // of a retpoline's inner call: how far past it the return is; or zero
    bool is_from_kernel, is_to_kernel;
    bool is_to_entry;       // the target is a function's first byte
    bool is_to_other_image; // and in a known function
    uint32_t from_function, to_function;
    uint32_t site;        // of the source, as a caller
    uint32_t return_site; // of the call that the target follows, where the branch may be a return
};

enum level_kind {
    LEVEL_CALL,
    LEVEL_KERNEL_ENTRY,
    LEVEL_SIGNAL,
    LEVEL_SIGNAL_ENDING, // the handler has returned to the trampoline
};

struct trace_clock {
    uint64_t time, instructions;
};

struct stack_level {
    runtime_address source, return_address; // of the branch that led here
    uint32_t node, function;
    enum level_kind kind;
    struct trace_clock since;
};

struct thread_stack {
    bool keeps_nodes; // or else there is only node 0

    // Told of each function that is left. May be NULL.
    void (*leave)(struct thread_stack *stack, const struct stack_level *level, bool has_returned);
    struct trace_clock now; // the owner keeps it

    VECTOR(struct stack_level) levels; // the outermost first; none until the first branch
    VECTOR(struct site_node) nodes;    // the root's parent is NO_ID
    MAP(struct {
        struct site_node key;
        uint32_t node;
    }) children;

    struct transfer kernel_entry, departure; // the second is how tracing last paused
    runtime_address departure_address;
    bool is_paused, is_in_kernel;
    runtime_address retpoline_exit; // the return of the last retpoline
    uint32_t tail_caller;           // the function that the innermost took the place of, or NO_ID
};

enum stack_outcome {
    STACK_FOLLOWED,
    STACK_ENTERED, // a function was called, if only by a jump
    STACK_GUESSED, // a jump led to a function that is on the stack several times
    STACK_LOST,    // nothing on it explains the branch: empty it
};

// Its first branch, or the first after it was emptied, starts in `function`.
void thread_stack_start(struct thread_stack *stack, uint32_t function, bool is_in_kernel);

// A source of zero resumes tracing and a target of zero pauses it.
enum stack_outcome thread_stack_follow(struct thread_stack *stack, const struct transfer *transfer,
                                       runtime_address from, runtime_address to);

// The node of a stack with one more call on it.
uint32_t thread_stack_child(struct thread_stack *stack, uint32_t node, uint32_t site);

// The depth of the innermost level that runs a function, or NO_ID.
uint32_t thread_stack_find(const struct thread_stack *stack, uint32_t function);

// Forgets all levels and nodes.
void thread_stack_empty(struct thread_stack *stack);
void thread_stack_deinit(struct thread_stack *stack);
