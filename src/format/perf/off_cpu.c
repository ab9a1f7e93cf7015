#include "format/perf/off_cpu.h"

enum {
    SOFTWARE_CONTEXT_SWITCHES = 3,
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

bool perf_event_is_switches(const struct perf_event *event)
{
    return (event->attribute.type == TYPE_SOFTWARE &&
            event->attribute.config == SOFTWARE_CONTEXT_SWITCHES) ||
           bytes_start_with(event->name, "sched:sched_switch");
}

bool perf_parse_thread_switch(const struct perf_header *header, const struct perf_record *record,
                              struct perf_thread_switch *change)
{
    if (record->type != RECORD_SWITCH && record->type != RECORD_SWITCH_CPU_WIDE)
        return false;
    // In the trailer the ids come just before the time.
    const struct perf_attribute *attribute = perf_record_attribute(header, record);
    size_t distance = attribute->layout.trailer_time + sizeof(uint64_t);
    if (!attribute->layout.trailer_time || !(attribute->fields & FIELD_TID) ||
        distance > record->body.size)
        return false;
    struct cursor ids =
        cursor_over(bytes_from(record->body, record->body.size - distance), record->swapped);
    change->pid = (int32_t)cursor_u32(&ids);
    change->tid = (int32_t)cursor_u32(&ids);
    change->is_out = record->misc & MISC_SWITCH_OUT;
    change->is_preempted = record->misc & MISC_SWITCH_PREEMPTED;
    return true;
}
