// Counts the memory accesses of each instruction, by the level that served them.
#include "profile/counting/collector.h"
#include "profile/counting/counter.h"

typedef MAP(struct {
    struct access_key {
        image_offset offset;
        uint32_t image;
        uint16_t event, level;
    } key;
    struct access_tally tally; // only its figures
}) access_map;

static bool is_recorded(const struct event *event)
{
    return event->has_memory_accesses;
}

static void add(void *state, const struct sample_batch *batch)
{
    access_map *accesses = state;
    for (size_t i = 0; i < batch->count; i++) {
        const struct located_sample *located = &batch->samples[i];
        const struct sample_details *details = located->sample->details;
        if (!is_memory_access(details->data_source))
            continue;
        struct access_key key = {.offset = located->place.offset,
                                 .image = located->place.image,
                                 .event = located->sample->event,
                                 .level = memory_level_of(details->data_source)};
        struct access_tally *tally = &map_entry(accesses, key)->tally;
        tally->samples++;
        tally->timed_samples += details->latency > 0;
        tally->latency = saturating_add(tally->latency, details->latency);
    }
}

static void list_places(const void *state, place_list *places)
{
    const access_map *accesses = state;
    vector_each(access, accesses)
        vector_push(places, (struct place){access->key.offset, access->key.image});
}

static void merge(const void *state, const uint32_t *locations, struct profile *profile)
{
    const access_map *accesses = state;
    vector_each(access, accesses) {
        struct access_tally *tally = vector_push(&profile->accesses, access->tally);
        tally->location = *locations++;
        tally->event = access->key.event;
        tally->level = access->key.level;
    }
}

const struct collector access_collector = {
    .dimension = BY_MEMORY_LEVEL,
    .state_size = sizeof(access_map),
    .is_recorded = is_recorded,
    .add = add,
    .list_places = list_places,
    .merge = merge,
    .deinit = map_deinit,
};
