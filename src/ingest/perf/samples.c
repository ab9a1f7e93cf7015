// The second pass: a chunk's records as samples.
#include "base/sort.h"
#include "format/perf/off_cpu.h"
#include "ingest/perf/reader.h"

struct chunk_reading {
    const struct perf_reader *reader;
    struct sample_sink *sink;
    MAP(struct {
        struct counter_key key;
        uint64_t value;
    }) counters;
    size_t count;
    struct sample samples[MAX_SAMPLE_BATCH];
    struct sample_details details[MAX_SAMPLE_BATCH];
};

static void seed_counters(struct chunk_reading *reading, size_t chunk)
{
    const struct counter_seed *seeds = reading->reader->seeds.items;
    size_t end = count_up_to(seeds, reading->reader->seeds.count, chunk, chunk);
    for (; end > 0 && seeds[end - 1].chunk == chunk; end--)
        map_entry(&reading->counters, seeds[end - 1].key)->value = seeds[end - 1].value;
}

// A chain that defers the user's part ends in the cookie of the record that has it.
static void find_deferred_chain(const struct perf_reader *reader, struct sample_details *details)
{
    struct bytes chain = details->call_chain;
    struct cursor end =
        cursor_over(bytes_from(chain, chain.size - 2 * sizeof(uint64_t)), details->swapped);
    if (cursor_u64(&end) != CHAIN_USER_DEFERRED)
        return;
    __auto_type found = map_find(&reader->deferred_chains, cursor_u64(&end));
    if (found)
        details->deferred_chain = found->addresses;
}

static ALWAYS_INLINE void read_fixed_fields(const struct perf_reader *reader, uint32_t event,
                                            struct perf_record record, uint64_t position,
                                            struct sample *sample)
{
    perf_parse_sample(&reader->header.events.items[event].attribute, &record, sample);
    sample->event = reader->event_ids.items[event];
    sample->moment = reader->has_times ? sample->time : position;
}

static ALWAYS_INLINE void read_details(const struct perf_reader *reader,
                                       const struct perf_attribute *attribute,
                                       struct perf_record record, struct sample_details *details)
{
    perf_parse_details(attribute, &record, details);
    if (reader->deferred_chains.count)
        find_deferred_chain(reader, details);
}

void perf_read_sample(const struct perf_reader *reader, uint32_t event, struct perf_record record,
                      uint64_t position, struct sample *sample, struct sample_details *details)
{
    read_fixed_fields(reader, event, record, position, sample);
    read_details(reader, &reader->header.events.items[event].attribute, record, details);
    sample->details = details;
}

// Keeps the sample that was written to the batch's next place.
static ALWAYS_INLINE void keep_sample(struct chunk_reading *reading,
                                      const struct perf_attribute *attribute,
                                      struct perf_record record)
{
    struct sample_details *details = NULL;
    if (reading->sink->wants_details) {
        details = &reading->details[reading->count];
        read_details(reading->reader, attribute, record, details);
    }
    reading->samples[reading->count++].details = details;
    if (reading->count == MAX_SAMPLE_BATCH) {
        reading->sink->take(reading->sink, reading->samples, MAX_SAMPLE_BATCH);
        reading->count = 0;
    }
}

// A sample that read counters stands for one of each, weighing what that counter grew by.
static void keep_readings(struct chunk_reading *reading, const struct perf_attribute *attribute,
                          struct perf_record record)
{
    struct sample sample = reading->samples[reading->count];
    struct perf_readings readings = perf_parse_readings(attribute, &record);
    for (size_t i = 0; i < readings.count; i++) {
        struct perf_reading now = perf_reading_at(&readings, i);
        uint64_t *last =
            &map_entry(&reading->counters, counter_key_of(attribute, now, sample.tid))->value;
        // A counter that went back belongs to a new thread with an old id.
        sample.period = now.value >= *last ? now.value - *last : now.value;
        *last = now.value;
        uint32_t event = perf_event_with_id(&reading->reader->header, now.id);
        if (sample.period == 0 || event == NO_ID)
            continue;
        sample.event = reading->reader->event_ids.items[event];
        reading->samples[reading->count] = sample;
        keep_sample(reading, attribute, record);
    }
}

// A closing sample takes the time that closing_samples.h gave to its chunk.
static void keep_sleep(struct chunk_reading *reading, const struct perf_attribute *attribute,
                       struct perf_record record, uint64_t last_time)
{
    struct sample *sample = &reading->samples[reading->count];
    sample->time = MINIMUM(sample->time, last_time);
    struct perf_off_cpu sleep;
    if (perf_parse_off_cpu(attribute, &record, &sleep)) {
        sample->mode = MODE_USER;
        sample->address = sleep.address;
        sample->pid = sleep.pid;
        sample->tid = sleep.tid;
        sample->period = sleep.duration;
    }
    keep_sample(reading, attribute, record);
}

void perf_read_chunk(const struct input *input, size_t chunk, struct sample_sink *sink)
{
    const struct perf_reader *reader = input->reader;
    const struct chunk *place = &input->chunks.items[chunk];
    struct chunk_reading reading = {reader, sink};
    seed_counters(&reading, chunk);

    struct cursor stream = cursor_over(place->bytes, reader->header.swapped);
    for (struct perf_record record; perf_record_next(&stream, &record);) {
        uint32_t event =
            record.type == RECORD_SAMPLE ? perf_event_of_sample(&reader->header, &record) : NO_ID;
        if (event == NO_ID)
            continue;
        const struct perf_attribute *attribute = &reader->header.events.items[event].attribute;
        read_fixed_fields(reader, event, record,
                          place->position + (record.body.data - place->bytes.data),
                          &reading.samples[reading.count]);
        if (UNLIKELY(perf_has_readings(attribute)))
            keep_readings(&reading, attribute, record);
        else if (UNLIKELY(attribute->is_off_cpu))
            keep_sleep(&reading, attribute, record, place->last_time);
        else
            keep_sample(&reading, attribute, record);
    }
    sink->take(sink, reading.samples, reading.count);
    map_deinit(&reading.counters);
}
