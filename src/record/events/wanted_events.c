#include "record/events/wanted_events.h"

#include "base/buffer.h"
#include "base/text.h"
#include "format/perf/event_name.h"
#include "format/perf/generic_events.h"
#include "profile/events.h"
#include "record/events/processor_events.h"

enum {
    MAX_PRECISION = 3,
    MAX_RAW_DIGITS = 16
};

static bool set_raw_code(const char *name, struct perf_event_attr *attribute)
{
    const char *code = text_starts_with(name, "r0x") ? name + strlen("r0x") : name + (*name == 'r');
    size_t digits = *name == 'r' ? strspn(code, "0123456789abcdefABCDEF") : 0;
    if (!digits || digits > MAX_RAW_DIGITS || code[digits])
        return false;
    attribute->type = PERF_TYPE_RAW;
    attribute->config = strtoull(code, NULL, 16);
    return true;
}

static struct error *bad_modifiers(const char *text)
{
    return error_usage("\"%s\": after the colon come u, k, S, and P or up to three p", text);
}

static struct error *set_identity(struct wanted_event *event)
{
    const char *name = event->name;
    SCOPED_FREE char *start = string_copy(name, strcspn(name, ":"));
    if (text_equals(start, OFF_CPU_EVENT) || text_equals(start, WALL_EVENT))
        return error_usage("\"%s\" is not sampled; record with --off-cpu, and give -e %s when you "
                           "read the file",
                           start, start);
    struct perf_generic_event nearest = perf_nearest_generic_event(start);
    if (text_equals(nearest.name, start)) {
        event->attribute.type = nearest.type;
        event->attribute.config = nearest.config;
    } else if (!set_raw_code(start, &event->attribute)) {
        event->is_for_one_unit = true;
        struct error *error = encode_processor_event(name, &event->attribute);
        if (!error || text_distance(nearest.name, start) > 2)
            return error;
        error_destroy(error);
        return error_usage("\"%s\" is no event; did you mean %s?", start, nearest.name);
    }
    return text_equals(start, name) ? NULL : bad_modifiers(name);
}

// Left to user space, these would never take a sample.
static bool occurs_only_in_kernel(const struct perf_event_attr *attribute)
{
    return attribute->type == PERF_TYPE_SOFTWARE &&
           (attribute->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
            attribute->config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static bool set_modifiers(struct wanted_event *event, const char *modifiers)
{
    struct perf_event_attr *attribute = &event->attribute;
    unsigned precision = 0;
    for (const char *letter = modifiers; *letter; letter++)
        precision += *letter == 'p';
    event->is_most_precise = strchr(modifiers, 'P');
    attribute->precise_ip = event->is_most_precise ? MAX_PRECISION : precision;
    if (strpbrk(modifiers, "uk")) {
        attribute->exclude_user = !strchr(modifiers, 'u');
        attribute->exclude_kernel = !strchr(modifiers, 'k');
    }
    attribute->exclude_hv =
        strpbrk(modifiers, "uk") || attribute->exclude_user || attribute->exclude_kernel;
    event->has_chosen_modes = attribute->exclude_hv || occurs_only_in_kernel(attribute);
    return !modifiers[strspn(modifiers, "ukpPS")] && precision <= MAX_PRECISION;
}

// As in perf, a group's modifiers add to those of each member.
static struct error *add_member(struct wanted_group *group, struct bytes member,
                                struct bytes group_modifiers, const struct perf_event_attr *shared)
{
    SCOPED_FREE char *text = string_copy(member.data, member.size);
    struct event_name name = event_name_parse(text);
    if (strchr(text, '/'))
        return error_usage("\"%s\": names with slashes are not recorded; give the event's plain "
                           "name, or record with `perf record` and read its file",
                           text);
    if (!name.event.size)
        return error_usage("\"%s\" lacks the name of an event, such as cycles", group->text);
    if (group->count == MAX_GROUP_SIZE)
        return error_usage("a group takes at most %d events; split it", MAX_GROUP_SIZE);
    struct wanted_event *event = &group->events[group->count++];
    *event = (struct wanted_event){*shared, string_copy(name.event.data, name.event.size)};
    TRY(set_identity(event));

    SCOPED_BUFFER struct buffer modifiers = {0};
    buffer_add_bytes(&modifiers, name.modifiers);
    buffer_add_bytes(&modifiers, group_modifiers);
    bool reads_counts = strchr(buffer_string(&modifiers), 'S');
    if (group->count == 1)
        group->leader_reads_rest = reads_counts;
    else if (reads_counts && !group->leader_reads_rest)
        return error_usage("\"%s\": only a group's first event can read the others; put :S after "
                           "the closing brace",
                           group->text);
    return set_modifiers(event, buffer_string(&modifiers)) ? NULL : bad_modifiers(group->text);
}

struct error *wanted_group_init(struct wanted_group *group, const char *text,
                                const struct perf_event_attr *shared)
{
    *group = (struct wanted_group){.text = text};
    struct bytes members = bytes_of_text(text), modifiers = {0};
    if (strpbrk(text, "{}") && !event_group_parse(text, &members, &modifiers))
        return error_usage("\"%s\" is no group; write one as '{cycles,branches}' or "
                           "'{cycles,branches}:S'",
                           text);
    struct cursor list = cursor_over(members, false);
    for (struct bytes member; event_list_take(&list, &member);)
        TRY(add_member(group, member, modifiers, shared));
    return NULL;
}

void wanted_group_deinit(struct wanted_group *group)
{
    for (size_t i = 0; i < group->count; i++)
        free(group->events[i].name);
}
