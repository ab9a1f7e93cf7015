// The events of all inputs. An event's id is its index here.
#pragma once

#include "base/string_pool.h"

struct event {
    const char *name;      // as recorded: "cpu_core/cycles:ppp/"
    const char *family;    // the same for every kind of core: "cycles:ppp"
    const char *bare_name; // "cycles"
    const char *modifiers; // "ppp"; may be empty
    uint64_t rate; // the period that was asked for, or samples per second; zero if inputs differ
    bool is_frequency;      // which of the two
    bool is_precise;        // samples land on the instruction that caused them
    bool has_cpus;          // in the last input that has it
    bool lacks_some_stacks; // one input has its stacks and another does not
    bool has_call_chains, has_stack_copies, has_branches, has_memory_accesses;
    bool has_registers;          // the user's, and not only the link register; in some input
    bool is_unwound;             // only the callers are left of its stack copies
    bool has_frame_pointers_too; // the kernel's chain came with each stack copy
    bool has_call_branches;      // its branches are the calls that had not returned
    bool has_traced_stacks;      // a trace gives its callers
    bool is_traced;              // not recorded, but worked out from a trace
    bool is_counted;             // by Callgrind, so that a sample is one occurrence
    bool times_waits;            // it is one of the three below, which are worked out too
    bool counts_calls;           // a sample is one call, at the callee's first instruction
    uint32_t idle_threads;       // of IDLE_EVENT: how many threads it has
    uint32_t last_input;         // the last input that has it
    uint32_t input_count;        // how many have it
    uint64_t inputs_hash;        // a sum that is equal for events which the same inputs have
};

struct event_list {
    struct event *items;
    size_t count, capacity;
};

enum {
    MAX_EVENT_COUNT = UINT16_MAX
};

// Adds an event, of which the other forms of the name are worked out here, and gives its id. One
// that an earlier input has under the same name is the same event. NO_ID past the limit.
uint32_t event_list_add(struct event_list *events, struct event event, struct string_pool *strings);

// False if no event goes by `old_name`.
bool event_list_rename(struct event_list *events, const char *old_name, const char *name,
                       struct string_pool *strings);

// Whether two events count the same thing in the same modes, however precisely.
bool events_are_comparable(const struct event *a, const struct event *b);

#define TRACED_TIME "traced-time"

#define OFF_CPU_EVENT "off-cpu"
#define WALL_EVENT "wall" // running and waiting
#define IDLE_EVENT "idle" // the waits of idle pools, which the other two leave out

// Whether an event's periods are nanoseconds.
bool event_is_clock(const struct event *event);

// Whether its samples stand for time: it is a clock, or cycles that were sampled at a frequency.
bool event_tells_time(const struct event *event);
double event_nanoseconds(const struct event *event, uint64_t samples, uint64_t period);

static inline bool event_has_stacks(const struct event *event)
{
    return event->has_call_chains || event->has_stack_copies || event->has_call_branches ||
           event->has_traced_stacks;
}

static inline bool event_has_edges(const struct event *event)
{
    return event->has_branches && !event->has_call_branches;
}
