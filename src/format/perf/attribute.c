#include "format/perf/attribute.h"

#include "format/bit_field.h"
#include "format/perf/generic_events.h"

#include <inttypes.h>

enum flag_position {
    FLAG_INHERIT = 1,
    FLAG_EXCLUDE_USER = 4,
    FLAG_EXCLUDE_KERNEL = 5,
    FLAG_EXCLUDE_HYPERVISOR = 6,
    FLAG_FREQUENCY = 10,
    FLAG_PRECISION = 15, // two bits
    FLAG_TRAILERS = 18,
    FLAG_EXCLUDE_HOST = 19,
    FLAG_EXCLUDE_GUEST = 20,
    FLAG_EXCLUDE_USER_CHAIN = 22,
    FLAG_CHOSEN_CLOCK = 25,
    FLAG_BUILD_ID = 34,
};

enum {
    LINUX_CLOCK_MONOTONIC = 1
};

// Gives the next 8 bytes to a field, if samples have it.
static int8_t place(uint64_t fields, enum perf_field field, uint8_t *size)
{
    if (!(fields & field))
        return -1;
    *size += 8;
    return (int8_t)(*size - 8);
}

static struct perf_layout lay_out(uint64_t fields, bool has_trailers)
{
    struct perf_layout layout = {0};
    int8_t identifier = place(fields, FIELD_IDENTIFIER, &layout.size);
    layout.ip = place(fields, FIELD_IP, &layout.size);
    layout.tid = place(fields, FIELD_TID, &layout.size);
    layout.time = place(fields, FIELD_TIME, &layout.size);
    place(fields, FIELD_ADDRESS, &layout.size);
    layout.id = place(fields, FIELD_ID, &layout.size);
    place(fields, FIELD_STREAM_ID, &layout.size);
    layout.cpu = place(fields, FIELD_CPU, &layout.size);
    layout.period = place(fields, FIELD_PERIOD, &layout.size);
    if (identifier >= 0)
        layout.id = identifier;

    // A trailer is TID, TIME, ID, STREAM_ID, CPU, IDENTIFIER.
    uint64_t after_id = fields & (FIELD_STREAM_ID | FIELD_CPU | FIELD_IDENTIFIER);
    if (has_trailers && layout.id >= 0)
        layout.trailer_id = identifier >= 0 ? 8 : 8 + 8 * __builtin_popcountll(after_id);
    if (has_trailers && layout.time >= 0)
        layout.trailer_time = 8 + 8 * __builtin_popcountll(after_id | (fields & FIELD_ID));
    return layout;
}

size_t perf_attribute_size(struct bytes bytes, bool swapped)
{
    struct cursor cursor = cursor_over(bytes_from(bytes, 4), swapped);
    uint32_t size = cursor_u32(&cursor);
    return MAXIMUM(size, SMALLEST_ATTRIBUTE_SIZE);
}

struct perf_attribute perf_attribute_parse(struct bytes bytes, bool swapped)
{
    struct cursor cursor = cursor_over(bytes, swapped);
    struct perf_attribute attribute = {.type = cursor_u32(&cursor)};
    cursor_u32(&cursor); // size
    attribute.config = cursor_u64(&cursor);
    attribute.period = cursor_u64(&cursor);
    attribute.fields = cursor_u64(&cursor);
    attribute.read_format = cursor_u64(&cursor);
    uint64_t flags = cursor_u64(&cursor);
    cursor_take(&cursor, 24); // wake-ups, breakpoints and further configuration
    attribute.branch_format = cursor_u64(&cursor);
    attribute.user_register_mask = cursor_u64(&cursor);
    uint32_t stack_size = cursor_u32(&cursor);
    attribute.is_unwound = stack_size && (attribute.fields & FIELD_CALL_CHAIN) &&
                           !(attribute.fields & FIELD_USER_STACK);
    attribute.has_monotonic_clock = cursor_u32(&cursor) == LINUX_CLOCK_MONOTONIC &&
                                    c_bit_field(flags, swapped, FLAG_CHOSEN_CLOCK, 1);
    cursor_take(&cursor, 12); // more registers and a watermark
    uint16_t chain_limit = cursor_u16(&cursor);
    attribute.chain_limit = chain_limit ? chain_limit : DEFAULT_CHAIN_LIMIT;

    attribute.is_inherited = c_bit_field(flags, swapped, FLAG_INHERIT, 1);
    attribute.is_frequency = c_bit_field(flags, swapped, FLAG_FREQUENCY, 1);
    attribute.excludes_user = c_bit_field(flags, swapped, FLAG_EXCLUDE_USER, 1);
    attribute.excludes_kernel = c_bit_field(flags, swapped, FLAG_EXCLUDE_KERNEL, 1);
    attribute.excludes_hypervisor = c_bit_field(flags, swapped, FLAG_EXCLUDE_HYPERVISOR, 1);
    attribute.excludes_host = c_bit_field(flags, swapped, FLAG_EXCLUDE_HOST, 1);
    attribute.excludes_guest = c_bit_field(flags, swapped, FLAG_EXCLUDE_GUEST, 1);
    attribute.excludes_user_chain = c_bit_field(flags, swapped, FLAG_EXCLUDE_USER_CHAIN, 1);
    attribute.has_build_ids = c_bit_field(flags, swapped, FLAG_BUILD_ID, 1);
    attribute.precision = c_bit_field(flags, swapped, FLAG_PRECISION, 2);
    attribute.layout = lay_out(attribute.fields, c_bit_field(flags, swapped, FLAG_TRAILERS, 1));
    return attribute;
}

static void add_modifiers(const struct perf_attribute *attribute, struct buffer *name)
{
    size_t bare_length = name->count;
    buffer_add_char(name, ':');
    if (attribute->excludes_kernel || attribute->excludes_user || attribute->excludes_hypervisor) {
        buffer_add_string(name, attribute->excludes_kernel ? "" : "k");
        buffer_add_string(name, attribute->excludes_user ? "" : "u");
        buffer_add_string(name, attribute->excludes_hypervisor ? "" : "h");
    }
    buffer_add_repeated(name, 'p', attribute->precision);
    if (attribute->type != TYPE_SOFTWARE && attribute->excludes_host != attribute->excludes_guest)
        buffer_add_char(name, attribute->excludes_guest ? 'H' : 'G');
    if (name->count == bare_length + 1)
        name->count = bare_length;
}

bool perf_attribute_name(const struct perf_attribute *attribute, struct buffer *name)
{
    // On a hybrid CPU the upper half of a generic event's number says which kind of core counts.
    bool is_generic = attribute->type == TYPE_HARDWARE || attribute->type == TYPE_CACHE;
    uint64_t core_kind = is_generic ? attribute->config >> 32 : 0;
    uint64_t config = is_generic ? (uint32_t)attribute->config : attribute->config;
    const char *generic = perf_generic_event_name(attribute->type, config);

    if (generic && core_kind)
        buffer_add_format(name, "cpu_%" PRIu64 "/%s/", core_kind, generic);
    else if (generic)
        buffer_add_string(name, generic);
    else if (attribute->type == TYPE_RAW)
        buffer_add_format(name, "r%" PRIx64, config);
    else if (attribute->type == TYPE_TRACEPOINT)
        buffer_add_format(name, "tracepoint-%" PRIu64, config);
    else
        buffer_add_format(name, "type-%u-0x%" PRIx64, attribute->type, attribute->config);
    add_modifiers(attribute, name);
    return generic;
}
