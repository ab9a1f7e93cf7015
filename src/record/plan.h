// The events of a recording, each in the best form that this kernel and processor accept.
#pragma once

#include "record/attributes.h"
#include "record/target.h"

struct planned_event {
    struct perf_event_attr attribute;
    char *name;
    number_list cpus;
    bool is_watcher;      // takes no samples, and reports mappings where none are taken
    VECTOR(uint64_t) ids; // the kernel's, once it is open
};

struct plan {
    VECTOR(struct planned_event) events;
    size_t buffer_pages;
    bool samples_kernel;
    bool unwinds_stacks; // so that the copies of stacks stay out of the file
};

// Deinitialise it even after an error.
MUST_CHECK struct error *plan_init(struct plan *plan, const struct record_request *request,
                                   const struct target *target, record_warning *warn);
void plan_deinit(struct plan *plan);

// A descriptor, or -1 and errno.
int open_event(const struct perf_event_attr *attribute, int32_t thread, int32_t cpu);
