#include "format/perf/event_name.h"

static bool is_among(uint8_t character, const char *set)
{
    return character && strchr(set, character);
}

static size_t length_before(struct bytes text, const char *ends)
{
    size_t length = 0;
    while (length < text.size && !is_among(text.data[length], ends))
        length++;
    return length;
}

// A tracepoint's name has a colon of its own, and so may a processor's event.
static struct bytes cut_off_modifiers(struct bytes *text)
{
    size_t start = text->size;
    while (start > 0 && is_among(text->data[start - 1], "ukhpPGHSDIWebRX"))
        start--;
    if (start == 0 || text->data[start - 1] != ':')
        return (struct bytes){0};
    struct bytes modifiers = bytes_from(*text, start);
    text->size = start - 1;
    return modifiers;
}

// cpu, cpu_core, cpu_atom, armv8_cortex_a53, apple_icestorm_pmu
static bool starts_with_core_unit(struct bytes name)
{
    return bytes_start_with(name, "cpu/") || bytes_start_with(name, "cpu_") ||
           bytes_start_with(name, "armv") || bytes_start_with(name, "apple_");
}

struct event_name event_name_parse(const char *name)
{
    struct event_name parts = {.event = bytes_of_text(name)};
    const char *open = strchr(name, '/'), *close = strrchr(name, '/');
    if (open == close) {
        parts.modifiers = cut_off_modifiers(&parts.event);
        return parts;
    }
    struct bytes before = bytes_slice(parts.event, 0, open - name);
    struct bytes inside = bytes_slice(parts.event, before.size + 1, close - open - 1);
    parts.modifiers = bytes_of_text(close + 1 + (close[1] == ':'));
    if (!starts_with_core_unit(parts.event)) {
        parts.event = before;
        parts.terms = inside;
        return parts;
    }
    if (!parts.modifiers.size)
        parts.modifiers = cut_off_modifiers(&inside);
    parts.core_unit = before;
    parts.event = bytes_slice(inside, 0, length_before(inside, ","));
    parts.terms = bytes_from(inside, parts.event.size + 1);
    return parts;
}

bool event_list_take(struct cursor *list, struct bytes *item)
{
    if (list->overrun)
        return false;
    *item = (struct bytes){list->at, 0};
    bool is_in_slashes = false, is_in_braces = false;
    for (uint8_t next;
         (next = cursor_u8(list)) && (next != ',' || is_in_slashes || is_in_braces);) {
        is_in_slashes ^= next == '/';
        is_in_braces = next == '{' || (is_in_braces && next != '}');
        item->size++;
    }
    while (bytes_start_with(*item, " "))
        *item = bytes_from(*item, 1);
    while (item->size && item->data[item->size - 1] == ' ')
        item->size--;
    return true;
}

bool event_group_parse(const char *text, struct bytes *members, struct bytes *modifiers)
{
    if (*text != '{')
        return false;
    struct bytes rest = bytes_of_text(text + 1);
    *members = bytes_slice(rest, 0, length_before(rest, "{}"));
    rest = bytes_from(rest, members->size);
    *modifiers = bytes_from(rest, strlen("}:"));
    return bytes_start_with(rest, rest.size == 1 ? "}" : "}:");
}
