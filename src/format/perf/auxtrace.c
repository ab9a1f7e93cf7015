#include "format/perf/auxtrace.h"

enum {
    WORD = 8,
    AUX_TRUNCATED = 1,
    HARDWARE_BRANCHES = 4
};

// The words of AUXTRACE_INFO, of which BTS has the first five. Old recorders wrote fewer.
enum info_word {
    INFO_EVENT_TYPE,
    INFO_TIME_SHIFT,
    INFO_TIME_MULTIPLIER,
    INFO_TIME_ZERO,
    INFO_HAS_TIME_ZERO,
    INFO_TSC_MASK,
    INFO_MTC_PERIOD_MASK = 11,
    INFO_CRYSTAL_NUMERATOR,
    INFO_CRYSTAL_DENOMINATOR,
    INFO_NOMINAL_RATIO = 15,
    INFO_WORDS
};

struct perf_trace_info perf_parse_trace_info(const struct perf_record *record)
{
    struct cursor cursor = perf_record_cursor(record);
    uint32_t hardware = cursor_u32(&cursor);
    cursor_u32(&cursor);
    uint64_t words[INFO_WORDS];
    for (size_t i = 0; i < INFO_WORDS; i++)
        words[i] = cursor_u64(&cursor);
    return (struct perf_trace_info){
        .hardware = hardware,
        .event_type = words[INFO_EVENT_TYPE],
        .has_clock =
            words[INFO_HAS_TIME_ZERO] && words[INFO_TIME_MULTIPLIER] && words[INFO_TIME_SHIFT] < 64,
        .time_shift = words[INFO_TIME_SHIFT],
        .time_multiplier = words[INFO_TIME_MULTIPLIER],
        .time_zero = words[INFO_TIME_ZERO],
        .tsc_mask = words[INFO_TSC_MASK],
        .mtc_period_mask = words[INFO_MTC_PERIOD_MASK],
        .tsc_per_crystal_numerator = words[INFO_CRYSTAL_NUMERATOR],
        .tsc_per_crystal_denominator = words[INFO_CRYSTAL_DENOMINATOR],
        .nominal_ratio = words[INFO_NOMINAL_RATIO],
    };
}

bool perf_parse_trace_data(const struct perf_record *record, struct perf_trace_data *data)
{
    struct cursor cursor = perf_record_cursor(record);
    uint64_t size = cursor_u64(&cursor);
    data->offset = cursor_u64(&cursor);
    data->reference = cursor_u64(&cursor);
    data->buffer = cursor_u32(&cursor);
    data->tid = (int32_t)cursor_u32(&cursor);
    data->cpu = (int32_t)cursor_u32(&cursor);
    data->bytes = bytes_from(record->body, record->body.size - size);
    return !cursor.overrun && size <= cursor.left;
}

bool perf_trace_was_truncated(const struct perf_record *record)
{
    struct cursor cursor = perf_record_cursor(record);
    cursor_take_array(&cursor, 2, WORD); // its offset and size
    return cursor_u64(&cursor) & AUX_TRUNCATED;
}

static struct cursor before_end(const struct perf_record *record, size_t distance)
{
    return cursor_over(bytes_from(record->body, record->body.size - distance), record->swapped);
}

struct perf_switch perf_parse_switch(const struct perf_header *header,
                                     const struct perf_record *record)
{
    const struct perf_attribute *attribute = perf_record_attribute(header, record);
    struct perf_switch change = {.cpu = UNKNOWN_CPU, .pid = UNKNOWN_TASK, .tid = UNKNOWN_TASK};
    if (!attribute->layout.trailer_time || !(attribute->fields & FIELD_CPU) ||
        !(attribute->fields & FIELD_TID))
        return change;
    struct cursor cpu = before_end(record, attribute->fields & FIELD_IDENTIFIER ? 2 * WORD : WORD);
    change.cpu = (int32_t)cursor_u32(&cpu);

    // The trailer names the thread that the record is about; a body, the one that comes next.
    bool is_out = record->type != RECORD_TRACE_START && (record->misc & MISC_SWITCH_OUT);
    if (is_out && record->type == RECORD_SWITCH)
        return change;
    struct cursor ids = is_out || record->type == RECORD_TRACE_START
                            ? perf_record_cursor(record)
                            : before_end(record, attribute->layout.trailer_time + WORD);
    change.pid = (int32_t)cursor_u32(&ids);
    change.tid = (int32_t)cursor_u32(&ids);
    return change;
}

bool perf_samples_are_branches(const struct perf_attribute *attribute)
{
    return attribute->type == TYPE_HARDWARE && attribute->config == HARDWARE_BRANCHES &&
           attribute->period == 1 && !attribute->is_frequency && (attribute->fields & FIELD_IP) &&
           (attribute->fields & FIELD_ADDRESS);
}
