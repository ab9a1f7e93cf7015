// One worker's private count of samples, and the merging of all workers' counts into a profile.
#pragma once

#include "profile/counting/filter.h"
#include "profile/profile.h"
#include "profile/spaces/timeline.h"

// What a count tells apart besides locations and events. Each costs time and memory.
enum dimension {
    BY_THREAD_NAME = 1 << 0,
    BY_PROCESS = 1 << 1,
    BY_THREAD = 1 << 2,
    BY_CPU = 1 << 3,
    BY_STACK = 1 << 4,         // samples must come with their details
    BY_REGISTERS = 1 << 6,     // only in the profile's register samples
    BY_BRANCH = 1 << 7,        // only in the profile's branches
    BY_TIME = 1 << 8,          // only in the profile's activity
    BY_STACK_IF_ANY = 1 << 9,  // BY_STACK where stacks were recorded
    BY_MEMORY_LEVEL = 1 << 10, // only in the profile's accesses
    BY_SAMPLE = 1 << 11,       // with BY_STACK, notes which tally each went into
    BY_WAITER = 1 << 12,       // by thread, name and stack, where waits were timed
    BY_INTERVAL = 1 << 19,
    BY_CAUSE_IF_ASKED = 1 << 18, // all that `why` needs, where registers were recorded for it
    BY_INPUT = 1 << 20,          // of which there may then be MAX_INPUTS_APART

    // No dimension: it allows a cost to be put anywhere within its function.
    FUNCTIONS_SUFFICE = 1 << 21,
};

enum {
    MAX_INPUTS_APART = UINT16_MAX
};

struct count_request {
    unsigned dimensions;
    struct sample_filter filter;
    struct intervals intervals;     // with BY_INTERVAL
    struct call_observer *observer; // of the calls in traces; may be NULL
};

// Settles the conditional dimensions, and drops the dimensions that no event has anything for.
struct count_request count_request_fit(struct count_request request,
                                       const struct event_list *events);

// Samples are read faster without their details.
bool count_request_needs_details(const struct count_request *request);

struct counter;

// Borrows the request, the events and the images. `span` is the time that BY_TIME divides.
struct counter *counter_create(const struct count_request *request, const struct event_list *events,
                               struct time_span span, const struct image_set *images);
void counter_destroy(struct counter *counter);

// Counts samples of the input that has this timeline.
void counter_add(struct counter *counter, const struct timeline *timeline,
                 const struct sample *samples, size_t count);

// With BY_SAMPLE, the row of each sample that was counted since the last call. Free it.
id_list counter_take_rows(struct counter *counter);

// Once merged, a counter's rows are the profile's tallies from this one on.
uint32_t counter_first_tally(const struct counter *counter);

// Fills in a profile that has only its events, images and jobs. Counters may be NULL.
void counters_merge(struct counter *const *counters, size_t count, struct profile *profile);
