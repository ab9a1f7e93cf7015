// From the command line's words to what the kernel is asked for.
#pragma once

#include "record/recorder.h"

#include <linux/perf_event.h>

// An event as the user named it.
struct wanted_event {
    struct perf_event_attr attribute;
    bool has_chosen_modes; // as with :u or :k; else the kernel is left out where it must be
    bool is_most_precise;  // `precise_ip` is only where to start trying
};

enum {
    FULL_STACK_COPY = 32 << 10 // what the recorder unwinds, unless that is too much for the buffers
};

// Whether the registers of this architecture are known.
bool can_copy_stacks(void);

// Asks for the kernel's chain alone, also where a copy of the stack was asked for before.
void attributes_follow_frame_pointers(struct perf_event_attr *attribute);

// The fields that all events share: the rate, the clock and what a sample holds.
MUST_CHECK struct error *attributes_for_request(const struct record_request *request,
                                                struct perf_event_attr *attribute);

// Reads "cycles", "r01c2" or "cache-misses:upp" into an event that has the shared fields.
MUST_CHECK struct error *attributes_for_event(const char *text, struct wanted_event *event);

// The size of each CPU's buffer in pages, which is a power of two.
MUST_CHECK struct error *buffer_pages(const struct record_request *request,
                                      const struct perf_event_attr *attribute, size_t *pages);
