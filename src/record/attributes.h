// From the command line's words to what the kernel is asked for.
#pragma once

#include "record/recorder.h"

#include <linux/perf_event.h>

enum {
    FULL_STACK_COPY = 32 << 10 // what the recorder unwinds, unless that is too much for the buffers
};

// Whether the registers of this architecture are known.
bool can_copy_stacks(void);

// Asks for the kernel's chain alone, also where a copy of the stack was asked for before.
void attributes_follow_frame_pointers(struct perf_event_attr *attribute, bool keeps_registers);

// The fields that all events share: the rate, the clock and what a sample holds.
MUST_CHECK struct error *attributes_for_request(const struct record_request *request,
                                                struct perf_event_attr *attribute);

// The size of each CPU's buffer in pages, which is a power of two.
MUST_CHECK struct error *buffer_pages(const struct record_request *request,
                                      const struct perf_event_attr *attribute, size_t *pages);
