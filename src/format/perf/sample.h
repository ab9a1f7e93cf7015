// Sample records. Their fixed fields are read inline: this is the hottest code in the program.
#pragma once

#include "format/perf/attribute.h"
#include "format/perf/record.h"

static ALWAYS_INLINE uint64_t perf_sample_time(const struct perf_layout *layout,
                                               const struct perf_record *record)
{
    return layout->time < 0 ? 0 : load_u64(record->body.data + layout->time, record->swapped);
}

// Fills in all but `moment`, `event` and `details`. The body must hold `layout.size` bytes.
static ALWAYS_INLINE void perf_parse_sample(const struct perf_attribute *attribute,
                                            const struct perf_record *record, struct sample *sample)
{
    const struct perf_layout *layout = &attribute->layout;
    const uint8_t *body = record->body.data;
    bool swapped = record->swapped;
    sample->mode = perf_record_mode(record);
    sample->address = layout->ip < 0 ? 0 : load_u64(body + layout->ip, swapped);
    sample->pid = layout->tid < 0 ? UNKNOWN_TASK : (int32_t)load_u32(body + layout->tid, swapped);
    sample->tid =
        layout->tid < 0 ? UNKNOWN_TASK : (int32_t)load_u32(body + layout->tid + 4, swapped);
    sample->cpu = layout->cpu < 0 ? UNKNOWN_CPU : (int32_t)load_u32(body + layout->cpu, swapped);
    sample->time = perf_sample_time(layout, record);
    sample->period =
        layout->period < 0 ? attribute->period : load_u64(body + layout->period, swapped);
}

// The values of an event's or a whole group's counters when a sample was taken.
struct perf_readings {
    const uint8_t *values, *ids; // the first of each
    size_t count, stride;
    bool swapped;
};

struct perf_reading {
    uint64_t id, value;
};

// Whether samples hold readings that can be told apart.
static inline bool perf_has_readings(const struct perf_attribute *attribute)
{
    return (attribute->fields & FIELD_READ) && (attribute->read_format & READ_ID);
}

static inline struct perf_reading perf_reading_at(const struct perf_readings *readings, size_t i)
{
    return (struct perf_reading){
        load_u64(readings->ids + i * readings->stride, readings->swapped),
        load_u64(readings->values + i * readings->stride, readings->swapped)};
}

// None if the record is too short for them.
struct perf_readings perf_parse_readings(const struct perf_attribute *attribute,
                                         const struct perf_record *record);

// Parts that the record is too short for come out empty.
void perf_parse_details(const struct perf_attribute *attribute, const struct perf_record *record,
                        struct sample_details *details);

// A sample's body in pieces, each with the counts that go with it. The user's stack, which lies
// before the last, is in none.
struct perf_sample_parts {
    struct bytes start; // the fixed fields and the readings
    struct bytes call_chain, raw, branches, registers;
    struct bytes memory_access; // the weight and the data source
};

struct perf_sample_parts perf_split_sample(const struct perf_attribute *attribute,
                                           const struct perf_record *record);
