// When -D turns sampling on and off, and for how long --duration lets it be on.
#pragma once

#include "record/recorder.h"

struct sampling_schedule {
    bool starts_paused;
    VECTOR(uint64_t) switches; // after the start, ascending: on, off, on and so forth
    size_t passed;             // how many of those
    uint64_t duration;         // UINT64_MAX if there is no end
};

// Deinitialise it even after an error.
MUST_CHECK struct error *sampling_schedule_init(struct sampling_schedule *schedule,
                                                const struct record_request *request);
void sampling_schedule_deinit(struct sampling_schedule *schedule);

// The time of the next switch, or UINT64_MAX.
uint64_t sampling_schedule_next(const struct sampling_schedule *schedule);

// Passes that switch, and gives whether sampling is to be on after it.
bool sampling_schedule_advance(struct sampling_schedule *schedule);
