// What the parts of the follower share.
#pragma once

#include "profile/counting/counter_state.h"
#include "profile/traces/follower.h"
#include "profile/traces/passages.h"

// One passage under one stack. Its key is what the trace says, so that most branches cost a
// comparison or two: with the visits that came next before.
struct visit {
    struct visit_key {
        runtime_address start, from, to;
        uint32_t node;
        uint32_t tag; // the thread's setting, above the kind of branch
    } key;
    uint32_t next[2];
    uint32_t passage;
    bool changes_stack;
    uint64_t count, calls;
    uint64_t time, ticks; // and how often the clock moved
};

enum {
    KIND_BITS = 4
};

// All else that decides how a visit is counted.
struct setting {
    struct setting_key {
        uint32_t epoch;              // goes up whenever a mapping or a name may have changed
        struct trace_events sources; // each NO_ID if the filter leaves it out
    } key;
};

struct placed_sample {
    struct place place;
    uint32_t source, node; // the node is NO_ID where the trace does not cover it
    uint64_t period;
};

struct traced_thread {
    struct thread_stack stack; // first, so that its callback finds the thread
    struct follower *follower;
    struct sample identity; // its ids and its moment
    struct thread_state state;
    uint32_t epoch, setting;
    uint64_t valid_until; // the moment

    MAP(struct visit) visits;
    uint32_t last_visit;
    runtime_address run_start; // zero if unknown
    uint64_t last_time;
    bool was_entered;
    struct branch_record held; // a pause whose kind the next branch will tell; or zeroed

    VECTOR(struct sample) samples; // by time, once the trace begins
    size_t next_sample;
    VECTOR(struct placed_sample) placed;
};

struct follower {
    struct counter *counter;
    const struct timeline *timeline;
    struct trace_events events;
    struct passage_book book;
    MAP(struct setting) settings;
    MAP(struct {
        int64_t key; // the tid; for the idle task, which each CPU has, a number below all those
        struct traced_thread *thread;
    }) threads;

    uint64_t gaps[GAP_REASONS], guesses;
    MAP(struct { uint32_t key; }) missing_images;
};

// Gives the counter what was counted under a thread's stack, and empties that.
void follower_settle(struct traced_thread *thread);

// Places the thread's samples up to a time. `function` is the one that it is running, or NO_ID.
void follower_place_samples(struct traced_thread *thread, uint64_t time, uint32_t function);

struct traced_thread *follower_thread(struct follower *follower, int32_t tid, int32_t cpu);

// Brings a thread's state and setting up to the moment of its identity.
void traced_thread_refresh(struct traced_thread *thread);

// The image is NO_ID for address zero.
struct place traced_thread_resolve(struct traced_thread *thread, runtime_address address,
                                   bool *is_kernel);

// The passage that a branch ends.
uint32_t traced_thread_passage(struct traced_thread *thread, const struct branch_record *branch);
