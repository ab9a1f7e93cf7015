#include "format/perf/off_cpu.h"

enum {
    SOFTWARE_BPF_OUTPUT = 10
};

bool perf_event_is_off_cpu(const struct perf_event *event)
{
    return event->attribute.type == TYPE_SOFTWARE &&
           event->attribute.config == SOFTWARE_BPF_OUTPUT &&
           bytes_start_with(event->name, "offcpu-time");
}

bool perf_parse_off_cpu(const struct perf_attribute *attribute, const struct perf_record *record,
                        struct perf_off_cpu *sleep)
{
    if ((attribute->fields & (FIELD_READ | FIELD_CALL_CHAIN | FIELD_RAW)) != FIELD_RAW)
        return false;
    struct cursor fields = perf_record_cursor(record);
    cursor_take(&fields, attribute->layout.size);
    struct cursor raw = cursor_over(cursor_take(&fields, cursor_u32(&fields)), record->swapped);
    uint64_t task = cursor_u64(&raw);
    *sleep = (struct perf_off_cpu){.pid = (int32_t)task, .tid = (int32_t)(task >> 32)};
    sleep->duration = cursor_u64(&raw);
    sleep->call_chain = cursor_take_array(&raw, cursor_u64(&raw), sizeof(uint64_t));

    struct cursor chain = cursor_over(sleep->call_chain, record->swapped);
    cursor_u64(&chain); // CHAIN_USER
    sleep->address = cursor_u64(&chain);
    return !raw.overrun;
}
