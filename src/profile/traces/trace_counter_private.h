// What the parts of the trace counter share.
#pragma once

#include "profile/counting/counter_state.h"
#include "profile/traces/run_cache.h"
#include "profile/traces/trace_counter.h"

// How often one run ran under one stack. Its key is what the trace says, so that most branches cost
// a comparison or two: with the two tallies in `next`, which have followed this one before.
struct run_tally {
    struct run_tally_key {
        runtime_address start, from, to;
        uint32_t node;
        uint32_t tag; // the thread's attribution, above the kind of branch
    } key;
    uint32_t next[2];
    uint32_t run;
    bool changes_stack;
    uint64_t count, calls;
    uint64_t time, ticks; // and how often the clock moved
};

enum {
    KIND_BITS = 4
};

// What a thread's addresses mean and whose its cost is, for as long as neither changes.
struct attribution {
    struct attribution_key {
        uint32_t epoch;              // goes up whenever a mapping or a name may have changed
        struct trace_events sources; // each NO_ID if the filter leaves it out
    } key;
};

struct attached_sample {
    struct place place;
    uint32_t source, node; // the node is NO_ID where the trace does not cover it
    uint64_t period;
};

struct traced_thread {
    struct thread_stack stack; // first, so that its callback finds the thread
    struct trace_counter *tracer;
    struct sample identity; // its ids and its moment
    struct thread_state state;
    uint32_t epoch, attribution;
    uint64_t valid_until; // the moment

    MAP(struct run_tally) tallies;
    uint32_t last_tally;
    runtime_address run_start; // zero if unknown
    uint64_t last_time;
    bool was_entered;
    struct branch_record held; // a pause whose kind the next branch will tell; or zeroed

    VECTOR(struct sample) samples; // by time, once the trace begins
    size_t next_sample;
    VECTOR(struct attached_sample) attached;
};

struct trace_counter {
    struct counter *counter;
    const struct timeline *timeline;
    struct trace_events events;
    struct run_cache cache;
    MAP(struct attribution) attributions;
    MAP(struct {
        int64_t key; // the tid; for the idle task, which each CPU has, a number below all those
        struct traced_thread *thread;
    }) threads;

    uint64_t gaps[GAP_REASONS], guesses;
    MAP(struct { uint32_t key; }) missing_images;
};

// Gives the counter what was counted under a thread's stack, and empties that.
void traced_thread_flush(struct traced_thread *thread);

// Finds the stacks of the thread's samples up to a time. `function` is the one that it is running,
// or NO_ID.
void traced_thread_attach_samples(struct traced_thread *thread, uint64_t time, uint32_t function);

struct traced_thread *trace_counter_thread(struct trace_counter *tracer, int32_t tid, int32_t cpu);

// Brings a thread's state and attribution up to the moment of its identity.
void traced_thread_refresh(struct traced_thread *thread);

// The image is NO_ID for address zero.
struct place traced_thread_resolve(struct traced_thread *thread, runtime_address address,
                                   bool *is_kernel);

// The id of the run that a branch ends.
uint32_t traced_thread_run(struct traced_thread *thread, const struct branch_record *branch);
