// Everything that a perf.data file says about its records.
//
// A file has this in sections around the records. A pipe, which cannot seek, has it in records of
// their own among the others, so a header is only complete once those have been absorbed.
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "format/perf/attribute.h"
#include "format/perf/record.h"

struct perf_event {
    struct perf_attribute attribute;
    struct bytes recorded; // the attribute as it is in the file
    struct bytes name;     // empty where the file gives none
};

enum perf_ending {
    ENDING_WHOLE,
    ENDING_UNFINISHED, // the recorder never came back to write the size of the records
    ENDING_CUT_IN_RECORDS,
    ENDING_CUT_IN_FEATURES,
};

struct perf_header {
    bool swapped, is_pipe;
    enum perf_ending ending;
    struct bytes records;
    struct bytes features[FEATURE_COUNT];
    VECTOR(struct perf_event) events;
    VECTOR(struct perf_build_id) build_ids;

    // The kernel gives an event an id for each CPU or thread that it is opened on.
    MAP(struct {
        uint64_t key;
        uint32_t event;
    }) ids;
};

bool perf_recognise(struct bytes start);

// The header points into `file`. Deinitialise it even after an error.
MUST_CHECK struct error *perf_header_init(struct perf_header *header, struct bytes file);
void perf_header_deinit(struct perf_header *header);

// Takes in a record if it is one that belongs to the header.
void perf_header_absorb(struct perf_header *header, const struct perf_record *record);

static ALWAYS_INLINE uint32_t perf_event_with_id(const struct perf_header *header, uint64_t id)
{
    __typeof__(header->ids.items) entry = map_find(&header->ids, id);
    if (entry)
        return entry->event;
    // Records that perf makes up itself have id 0, and are laid out for the first event.
    return id == 0 || header->events.count == 1 ? 0 : NO_ID;
}

// Whether absorbing a record can change how the samples after it are read.
static inline bool perf_record_describes_samples(const struct perf_record *record)
{
    return record->type == RECORD_ATTRIBUTE || record->type == RECORD_SIMPLEPERF_EVENT_ID;
}

// The event that a sample belongs to; NO_ID if there is none or the record is too short for it.
static ALWAYS_INLINE uint32_t perf_event_of_sample(const struct perf_header *header,
                                                   const struct perf_record *record)
{
    if (UNLIKELY(!header->events.count))
        return NO_ID;
    // However much the events' layouts differ, their ids are in the same place.
    uint32_t event = 0;
    int8_t place = header->events.items[0].attribute.layout.id;
    if (header->events.count > 1 && place >= 0 && record->body.size >= place + sizeof(uint64_t))
        event = perf_event_with_id(header, load_u64(record->body.data + place, record->swapped));
    if (UNLIKELY(event == NO_ID ||
                 record->body.size < header->events.items[event].attribute.layout.size))
        return NO_ID;
    return event;
}

// Whether all records, and not only samples, say when they happened.
bool perf_header_has_times(const struct perf_header *header);

// The event by whose layout a kernel record other than a sample ends. There must be one.
const struct perf_attribute *perf_record_attribute(const struct perf_header *header,
                                                   const struct perf_record *record);

// When a kernel record other than a sample happened, if records say.
uint64_t perf_record_time(const struct perf_header *header, const struct perf_record *record);

// A string in a feature is its padded size and then itself.
struct bytes perf_take_string(struct cursor *cursor);

// The content of a feature that is one string.
struct bytes perf_header_string(const struct perf_header *header, enum perf_feature feature);

void perf_header_command_line(const struct perf_header *header, struct buffer *command);
