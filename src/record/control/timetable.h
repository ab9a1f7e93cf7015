// When -D turns sampling on and off, and for how long --duration lets it be on.
#pragma once

#include "record/recorder.h"

struct timetable {
    bool starts_paused;
    VECTOR(uint64_t) switches; // after the start, ascending: on, off, on and so forth
    size_t passed;             // how many of those
    uint64_t duration;         // UINT64_MAX if there is no end
};

// Deinitialise it even after an error.
MUST_CHECK struct error *timetable_init(struct timetable *timetable,
                                        const struct record_request *request);
void timetable_deinit(struct timetable *timetable);

// The time of the next switch, or UINT64_MAX.
uint64_t timetable_next(const struct timetable *timetable);

// Passes that switch, and gives whether sampling is to be on after it.
bool timetable_advance(struct timetable *timetable);
