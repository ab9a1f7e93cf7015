#include "ingest/perf/closing_samples.h"

#include "format/perf/off_cpu.h"

static uint64_t last_real_time(const struct perf_header *header, const struct chunk *chunk)
{
    if (chunk->last_time < OFF_CPU_CLOSING_TIME)
        return chunk->last_time;
    uint64_t last = 0;
    struct cursor stream = cursor_over(chunk->bytes, header->swapped);
    for (struct perf_record record; perf_record_next(&stream, &record);) {
        uint32_t event =
            record.type == RECORD_SAMPLE ? perf_event_of_sample(header, &record) : NO_ID;
        if (event == NO_ID)
            continue;
        const struct perf_attribute *attribute = &header->events.items[event].attribute;
        uint64_t time = perf_sample_time(&attribute->layout, &record);
        if (!attribute->is_off_cpu || time < OFF_CPU_CLOSING_TIME)
            last = MAXIMUM(last, time);
    }
    return last;
}

void perf_date_closing_samples(struct input *input)
{
    const struct perf_reader *reader = input->reader;
    uint64_t end = 0;
    vector_each(side, &reader->side_records)
        end = MAXIMUM(end, perf_record_time(&reader->header, &side->record));
    vector_each(chunk, &input->chunks)
        end = MAXIMUM(end, last_real_time(&reader->header, chunk));
    vector_each(chunk, &input->chunks) {
        if (chunk->last_time >= OFF_CPU_CLOSING_TIME) {
            chunk->first_time = MINIMUM(chunk->first_time, end);
            chunk->last_time = end;
        }
    }
}
