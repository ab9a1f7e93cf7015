#include "format/perf/sample.h"

#include "format/branch.h"
#include "format/perf/off_cpu.h"

enum {
    WORD = 8,
    NEARLY_LONGEST_STACK = 60000, // the kernel shortens a copy until its record fits into 64 KiB

    REGISTERS_NONE = 0
};

static struct cursor after_fixed_fields(const struct perf_attribute *attribute,
                                        const struct perf_record *record)
{
    struct cursor cursor = perf_record_cursor(record);
    cursor_take(&cursor, attribute->layout.size);
    return cursor;
}

static size_t size_of_words(uint64_t present)
{
    return WORD * __builtin_popcountll(present);
}

// A lone event has value, times, id, lost. A group has a count and the times, then for each member
// value, id, lost.
static struct perf_readings take_readings(struct cursor *cursor, uint64_t format)
{
    size_t times = size_of_words(format & (READ_TIME_ENABLED | READ_TIME_RUNNING));
    size_t stride = WORD + size_of_words(format & (READ_ID | READ_LOST)), id_offset = WORD;
    uint64_t count = 1;
    if (format & READ_GROUP) {
        count = cursor_u64(cursor);
        cursor_take(cursor, times);
    } else {
        stride += times;
        id_offset += times;
    }
    struct bytes all = cursor_take_array(cursor, count, stride);
    if (!all.size)
        return (struct perf_readings){0};
    return (struct perf_readings){.values = all.data,
                                  .ids = all.data + id_offset,
                                  .count = count,
                                  .stride = stride,
                                  .swapped = cursor->swapped};
}

struct perf_readings perf_parse_readings(const struct perf_attribute *attribute,
                                         const struct perf_record *record)
{
    struct cursor cursor = after_fixed_fields(attribute, record);
    return take_readings(&cursor, attribute->read_format);
}

static struct bytes take_branches(struct cursor *cursor, uint64_t format)
{
    uint64_t count = cursor_u64(cursor);
    if (format & BRANCHES_HARDWARE_INDEX)
        cursor_u64(cursor);
    struct bytes branches = cursor_take_array(cursor, count, BRANCH_ENTRY_SIZE);
    if (format & BRANCHES_COUNTERS)
        cursor_take_array(cursor, count, WORD);
    return branches;
}

// The room that was asked for comes first, and after it how much of that the kernel could copy.
static struct bytes take_stack(struct cursor *cursor, uint64_t *room_size)
{
    *room_size = cursor_u64(cursor);
    struct bytes room = cursor_take(cursor, *room_size);
    return room.size ? bytes_slice(room, 0, cursor_u64(cursor)) : room;
}

// Every member is set singly, since clearing the whole first takes as long as the rest.
void perf_parse_details(const struct perf_attribute *attribute, const struct perf_record *record,
                        struct sample_details *details)
{
    const struct bytes none = {0};
    struct cursor cursor = after_fixed_fields(attribute, record);
    uint64_t fields = attribute->fields;
    details->swapped = record->swapped;
    // Arm accepts any precision and has none. A chain shows that itself, and a copy does not.
    details->is_precise =
        (record->misc & MISC_EXACT_IP) || (attribute->precision && !(fields & FIELD_USER_STACK));
    details->chain_limit = attribute->chain_limit;
    details->handles_prologues = false;
    details->branches_are_calls = perf_branches_are_calls(attribute);
    details->branches_are_filtered = !(attribute->branch_format & BRANCHES_ANY) &&
                                     (attribute->branch_format & BRANCHES_SOME_KINDS);
    details->has_stack_copy = fields & FIELD_USER_STACK;
    details->deferred_chain = none;
    if (fields & FIELD_READ)
        take_readings(&cursor, attribute->read_format);
    details->call_chain =
        fields & FIELD_CALL_CHAIN ? cursor_take_array(&cursor, cursor_u64(&cursor), WORD) : none;
    if (fields & FIELD_RAW)
        cursor_take(&cursor, cursor_u32(&cursor));
    struct perf_off_cpu sleep;
    if (UNLIKELY(attribute->is_off_cpu) && perf_parse_off_cpu(attribute, record, &sleep))
        details->call_chain = sleep.call_chain;
    details->branches =
        fields & FIELD_BRANCHES ? take_branches(&cursor, attribute->branch_format) : none;
    bool has_registers = (fields & FIELD_USER_REGISTERS) && cursor_u64(&cursor) != REGISTERS_NONE;
    details->registers =
        has_registers ? cursor_take(&cursor, size_of_words(attribute->user_register_mask)) : none;
    details->register_mask = details->registers.size ? attribute->user_register_mask : 0;
    uint64_t room = 0;
    details->stack = fields & FIELD_USER_STACK ? take_stack(&cursor, &room) : none;
    details->stack_could_be_longer = details->stack.size == room && room < NEARLY_LONGEST_STACK;
    uint64_t weight = fields & (FIELD_WEIGHT | FIELD_WEIGHT_STRUCT) ? cursor_u64(&cursor) : 0;
    details->latency = fields & FIELD_WEIGHT_STRUCT ? (uint32_t)weight : weight;
    details->data_source = fields & FIELD_DATA_SOURCE ? cursor_u64(&cursor) : 0;
}

// What the cursor has passed since the last call.
static struct bytes passed_part(const struct cursor *cursor, const uint8_t **mark)
{
    struct bytes part = {*mark, cursor->at - *mark};
    *mark = cursor->at;
    return part;
}

struct perf_sample_parts perf_split_sample(const struct perf_attribute *attribute,
                                           const struct perf_record *record)
{
    struct perf_sample_parts parts;
    const uint8_t *mark = record->body.data;
    struct cursor cursor = after_fixed_fields(attribute, record);
    uint64_t fields = attribute->fields;
    if (fields & FIELD_READ)
        take_readings(&cursor, attribute->read_format);
    parts.start = passed_part(&cursor, &mark);
    if (fields & FIELD_CALL_CHAIN)
        cursor_take_array(&cursor, cursor_u64(&cursor), WORD);
    parts.call_chain = passed_part(&cursor, &mark);
    if (fields & FIELD_RAW)
        cursor_take(&cursor, cursor_u32(&cursor));
    parts.raw = passed_part(&cursor, &mark);
    if (fields & FIELD_BRANCHES)
        take_branches(&cursor, attribute->branch_format);
    parts.branches = passed_part(&cursor, &mark);
    if ((fields & FIELD_USER_REGISTERS) && cursor_u64(&cursor) != REGISTERS_NONE)
        cursor_take(&cursor, size_of_words(attribute->user_register_mask));
    parts.registers = passed_part(&cursor, &mark);
    if (fields & FIELD_USER_STACK)
        take_stack(&cursor, &(uint64_t){0});
    parts.memory_access = cursor_take(
        &cursor, size_of_words(fields & (FIELD_WEIGHT | FIELD_WEIGHT_STRUCT | FIELD_DATA_SOURCE)));
    return parts;
}
