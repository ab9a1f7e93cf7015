#include "profile/events.h"

#include "base/buffer.h"
#include "base/map.h"
#include "base/text.h"
#include "format/perf/event_name.h"

static const char *family_of(struct event_name name, struct string_pool *strings)
{
    SCOPED_BUFFER struct buffer family = {0};
    buffer_add_bytes(&family, name.event);
    buffer_add_string(&family, name.terms.size ? "," : "");
    buffer_add_bytes(&family, name.terms);
    buffer_add_string(&family, name.modifiers.size ? ":" : "");
    buffer_add_bytes(&family, name.modifiers);
    return string_pool_add_string(strings, buffer_string(&family));
}

static const char *pooled(struct bytes text, struct string_pool *strings)
{
    return string_pool_add(strings, text.size ? (const char *)text.data : "", text.size);
}

static const char *bare_name_of(struct event_name name, struct string_pool *strings)
{
    const char *bare = pooled(name.event, strings);
    if (text_equals(bare, "cpu-cycles"))
        return "cycles";
    return text_equals(bare, "branch-instructions") ? "branches" : bare;
}

static void set_name(struct event *event, const char *name, struct string_pool *strings)
{
    event->name = string_pool_add_string(strings, name);
    struct event_name parts = event_name_parse(event->name);
    event->family = parts.core_unit.size ? family_of(parts, strings) : event->name;
    event->bare_name = bare_name_of(parts, strings);
    event->modifiers = pooled(parts.modifiers, strings);
}

uint32_t event_list_add(struct event_list *events, struct event event, struct string_pool *strings)
{
    set_name(&event, event.name, strings);
    event.inputs_hash = hash_bytes(&event.last_input, sizeof event.last_input);
    for (size_t id = 0; id < events->count && event.last_input > 0; id++) {
        struct event *known = &events->items[id];
        if (known->name == event.name && known->last_input != event.last_input) {
            known->last_input = event.last_input;
            known->inputs_hash += event.inputs_hash;
            known->is_precise &= event.is_precise;
            known->has_memory_accesses |= event.has_memory_accesses;
            known->has_registers |= event.has_registers;
            known->input_count++;
            known->has_cpus = event.has_cpus;
            known->lacks_some_stacks |= event_has_stacks(known) != event_has_stacks(&event);
            if (known->rate != event.rate || known->is_frequency != event.is_frequency)
                known->rate = 0;
            known->has_call_chains |= event.has_call_chains;
            known->has_stack_copies |= event.has_stack_copies;
            known->has_traced_stacks |= event.has_traced_stacks;
            known->has_call_branches |= event.has_call_branches;
            known->has_branches |= event.has_branches;
            return id;
        }
    }
    if (events->count == MAX_EVENT_COUNT)
        return NO_ID;
    vector_push(events, event)->input_count = 1;
    return events->count - 1;
}

bool event_list_rename(struct event_list *events, const char *old_name, const char *name,
                       struct string_pool *strings)
{
    bool is_found = false;
    vector_each(event, events) {
        if (text_equals(event->name, old_name)) {
            set_name(event, name, strings);
            is_found = true;
        }
    }
    return is_found;
}

bool events_are_comparable(const struct event *a, const struct event *b)
{
    return text_equals(a->bare_name, b->bare_name) &&
           !strchr(a->modifiers, 'u') == !strchr(b->modifiers, 'u') &&
           !strchr(a->modifiers, 'k') == !strchr(b->modifiers, 'k');
}

bool event_is_clock(const struct event *event)
{
    return event->times_waits || text_equals(event->bare_name, "cpu-clock") ||
           text_equals(event->bare_name, "task-clock") ||
           text_equals(event->bare_name, TRACED_TIME);
}

bool event_tells_time(const struct event *event)
{
    return event_is_clock(event) ||
           (text_equals(event->bare_name, "cycles") && event->is_frequency && event->rate);
}

double event_nanoseconds(const struct event *event, uint64_t samples, uint64_t period)
{
    return event_is_clock(event) ? (double)period : 1e9 * (double)samples / (double)event->rate;
}
