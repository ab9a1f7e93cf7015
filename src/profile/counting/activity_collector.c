// Counts the samples of each image and event in each slice of time.
#include "profile/counting/collector.h"
#include "profile/counting/counter.h"

typedef MAP(struct slice_count) slice_map;

static void add(void *state, const struct sample_batch *batch)
{
    slice_map *slices = state;
    struct slice_key keys[MAX_SAMPLE_BATCH];
    double scale = slices_per_nanosecond(batch->span);
    for (size_t i = 0; i < batch->count; i++) {
        const struct sample *sample = batch->samples[i].sample;
        double slice = (double)(sample->time - MINIMUM(sample->time, batch->span.first)) * scale;
        keys[i] = (struct slice_key){.image = batch->samples[i].place.image,
                                     .event = sample->event,
                                     .slice = (uint16_t)MINIMUM(slice, TIME_SLICES - 1)};
    }
    uint32_t ids[MAX_SAMPLE_BATCH];
    map_intern_all(slices, keys, batch->count, ids);
    for (size_t i = 0; i < batch->count; i++)
        slices->items[ids[i]].samples++;
}

static void merge(const void *state, const uint32_t *locations, struct profile *profile)
{
    (void)locations;
    const slice_map *slices = state;
    vector_each(slice, slices)
        vector_push(&profile->activity.counts, *slice);
}

const struct collector activity_collector = {
    .dimension = BY_TIME,
    .state_size = sizeof(slice_map),
    .add = add,
    .merge = merge,
    .deinit = map_deinit,
};
