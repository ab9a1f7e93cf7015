// The events of a recording, each in the best form that this kernel and processor accept.
#pragma once

#include "record/attributes.h"
#include "record/target.h"

struct planned_event {
    struct perf_event_attr attribute;
    char *name;
    number_list cpus;
    bool is_watcher;      // takes no samples, and reports mappings where none are taken
    bool is_member;       // of the group that the last event without this flag leads
    bool is_paused;       // for now, by -D or --control; a member follows its leader instead
    VECTOR(uint64_t) ids; // the kernel's, once it is open
};

struct plan {
    VECTOR(struct planned_event) events;
    size_t wanted_count; // without watchers, and variants for other kinds of core
    size_t buffer_pages;
    bool adds_faults; // a last event for page faults, which is not among the wanted
    bool samples_kernel;
    bool unwinds_stacks;  // so that the copies of stacks stay out of the file
    bool keeps_registers; // though they were taken for unwinding
};

// Deinitialise it even after an error.
MUST_CHECK struct error *plan_init(struct plan *plan, const struct record_request *request,
                                   const struct target *target, bool starts_paused,
                                   record_warning *warn);
void plan_deinit(struct plan *plan);

// How many events the group has that this one leads, itself included.
size_t plan_group_size(const struct plan *plan, const struct planned_event *leader);

// Pauses or resumes the groups that have an event of this name, which may lack its modifiers and
// its kind of core. An empty name means all. False if there is no such event.
bool plan_pause(struct plan *plan, const char *name, bool is_paused);

bool plan_is_paused(const struct plan *plan);

// A descriptor, or -1 and errno. `leader` is the descriptor of its group, or -1.
int open_event(const struct perf_event_attr *attribute, int32_t thread, int32_t cpu, int leader);
