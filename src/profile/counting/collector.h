// A collector counts one measure of samples besides their cost, such as their memory accesses.
//
// Each worker has a state of its own, which starts zeroed and is given every batch of samples that
// passed the filter. The merge asks each state for the places that it refers to, turns those into
// locations, and then has the state add itself to the profile.
#pragma once

#include "profile/profile.h"
#include "profile/spaces/resolver.h"

struct sample_batch {
    const struct located_sample *samples;
    size_t count;              // at most MAX_SAMPLE_BATCH
    struct resolver *resolver; // the worker's, for other addresses that the samples hold
    struct time_span span;     // of the whole count
};

typedef VECTOR(struct place) place_list;

struct collector {
    unsigned dimension; // the one that asks for it
    size_t state_size;

    // Whether the details of an event's samples hold the measure. NULL if it needs no details.
    bool (*is_recorded)(const struct event *event);

    void (*add)(void *state, const struct sample_batch *batch);
    void (*list_places)(const void *state, place_list *places); // appends; may be NULL

    // `locations` has one for each place that this state listed. The profile must come out the same
    // however the samples were divided among states.
    void (*merge)(const void *state, const uint32_t *locations, struct profile *profile);
    void (*finish)(struct profile *profile); // after the last state; may be NULL
    void (*deinit)(void *state);
};

extern const struct collector activity_collector, access_collector, branch_collector,
    register_collector;

static const struct collector *const collectors[] = {
    &activity_collector,
    &access_collector,
    &branch_collector,
    &register_collector,
};

enum {
    COLLECTOR_COUNT = ARRAY_LENGTH(collectors)
};
