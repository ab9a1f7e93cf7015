#include "view/info.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "query/groups.h"

#include <math.h>

static const char *seconds(struct page *page, uint64_t nanoseconds)
{
    return arena_format(&page->arena, "%ju.%06ju", (uintmax_t)(nanoseconds / SECOND),
                        (uintmax_t)(nanoseconds % SECOND / 1000));
}

const char *view_command(struct page *page, const struct input *input, bool shows_arguments)
{
    if (shows_arguments || !input->command)
        return input->command;
    SCOPED_FREE char *command = input_public_command(input);
    return arena_string(&page->arena, command);
}

static const char *format_span(struct page *page, uint64_t first, uint64_t last)
{
    return arena_format(&page->arena, "%.3f s, from %s to %s", (double)(last - first) / 1e9,
                        seconds(page, first), seconds(page, last));
}

static const char *caches_text(struct page *page, const struct machine *machine)
{
    SCOPED_BUFFER struct buffer text = {0};
    for (size_t level = 0; level < CACHE_LEVELS; level++) {
        if (machine->cache_sizes[level])
            buffer_add_format(&text, "%sL%zu %s", text.count ? ", " : "", level + 1,
                              size_text(&page->arena, machine->cache_sizes[level]));
    }
    return text.count ? arena_string(&page->arena, buffer_string(&text)) : NULL;
}

static void machine_columns(struct page *page, struct table *table, const struct machine *machine)
{
    text_column(table, NULL, "Caches", caches_text(page, machine));
    number_column(table, "l1_size", NULL, count_unless_zero(machine->cache_sizes[0]));
    number_column(table, "l2_size", NULL, count_unless_zero(machine->cache_sizes[1]));
    number_column(table, "l3_size", NULL, count_unless_zero(machine->cache_sizes[2]));
    number_column(table, "line_size", NULL, count_unless_zero(machine->line_size));
    number_column(table, "vector_size", NULL, count_unless_zero(machine->vector_size));
    real_column(table, "cycles_per_ns", NULL,
                machine->cycles_per_ns > 0 ? machine->cycles_per_ns : NAN);
}

static void input_columns(struct page *page, struct table *table, const struct input *input,
                          bool shows_arguments)
{
    uint64_t first = UINT64_MAX, last = 0;
    input_widen_time_span(input, &first, &last);
    first = MINIMUM(first, last);
    struct architecture architecture = input->host.architecture;
    text_column(table, "path", "File", input->path);
    text_column(table, NULL, "Format",
                arena_format(&page->arena, "%s (%s)", input->format, input->variant));
    text_column(table, "format", NULL, input->format);
    text_column(table, "recorder", "Recorder", input->recorder);
    text_column(table, "command", "Command", view_command(page, input, shows_arguments));
    text_column(table, "host", "Host", input->host.name);
    text_column(table, "kernel", "Kernel", input->host.kernel_release);
    text_column(table, "architecture", "Architecture",
                architecture.machine ? architecture_name(architecture) : NULL);
    text_column(table, "processor", "Processor", input->processor);
    machine_columns(page, table, &input->machine);
    text_column(table, NULL, "Time", last ? format_span(page, first, last) : NULL);
    count_column(table, "first_time", NULL, first);
    count_column(table, "last_time", NULL, last);
}

void view_inputs(struct page *page, const struct recording *recording, bool shows_arguments)
{
    page_add_fact(page, "format", CELL_TEXT, recording->inputs.items[0]->format);
    struct table *table = page_add_table(page, "inputs", NULL);
    table->is_form = true;
    input_columns(page, table, recording->inputs.items[0], shows_arguments);
    vector_each(input, &recording->inputs) {
        table_begin_row(table, NO_SUBJECT);
        input_columns(page, table, *input, shows_arguments);
    }
}

static const char *how_sampled(struct page *page, const struct event *event)
{
    if (event->is_traced)
        return "no: counted in the trace";
    if (event->is_counted)
        return "no: counted by Valgrind";
    if (event->times_waits)
        return "no: worked out from the waits";
    if (!event->rate)
        return NULL;
    if (text_equals(event->bare_name, "dummy"))
        return "no: it only reports new threads and mappings";
    SCOPED_BUFFER struct buffer text = {0};
    buffer_add_string(&text, event->is_frequency ? "at " : "every ");
    buffer_add_grouped(&text, event->rate);
    return arena_format(&page->arena, "%s%s%s%s%s", buffer_string(&text),
                        event->is_frequency ? " Hz" : "",
                        event->is_unwound         ? ", with unwound stacks"
                        : event->has_stack_copies ? ", with stack copies"
                        : event->has_call_chains  ? ", with call chains"
                                                  : "",
                        event->has_branches ? ", with branches" : "",
                        event->has_memory_accesses ? ", with memory accesses" : "");
}

static void event_columns(struct page *page, struct table *table, const struct event *event,
                          struct cost total)
{
    text_column(table, "name", "Event", event->name);
    count_column(table, "samples", "Samples", total.samples);
    count_column(table, "period", "Period", total.period);
    text_column(table, "sampling", "Sampled", how_sampled(page, event));
}

void view_events(struct page *page, const struct selection *selection, bool only_sampled)
{
    const struct event_list *events = selection->profile->events;
    SCOPED_FREE struct cost *totals = selection_event_costs(selection);
    struct table *table = page_add_table(page, "events", NULL);
    event_columns(page, table, &(struct event){0}, (struct cost){0});
    vector_each(event, events) {
        struct cost total = totals[vector_index(events, event)];
        if (only_sampled ? !total.samples : event->is_traced)
            continue;
        table_begin_row(table, NO_SUBJECT);
        event_columns(page, table, event, total);
    }
}

static void object_columns(struct page *page, struct table *table,
                           const struct selection *selection, uint32_t id, struct cost cost)
{
    const struct image *image = IF_ROW(table, profile_image(selection->profile, id));
    const char *symbols = IF_ROW(table, image_symbol_path(image));
    cost_columns(table, cost, selection_total(selection));
    path_column(table, "dso", "Object", profile_image_path(selection->profile, id));
    text_column(table, "build_id", NULL, page_build_id(page, &image_origin(image)->build_id));
    text_column(table, "code_file", NULL, image_code_path(image));
    text_column(table, "symbol_file", NULL, symbols);
    text_column(table, NULL, "Symbols from", symbols ? symbols : image_problem(image).code);
}

void view_objects(struct page *page, const struct selection *selection, struct row_limits limits)
{
    const struct profile *profile = selection->profile;
    SCOPED_FREE uint32_t *images = allocate(profile->locations.count, sizeof *images);
    for (size_t id = 0; id < profile->locations.count; id++)
        images[id] = profile->locations.items[id].image;
    SCOPED(groups_deinit) struct groups groups;
    groups_init(&groups, selection, 1, &(struct facet){images}, 1);

    struct table *table = page_add_table(page, "objects", NULL);
    object_columns(page, table, selection, 0, (struct cost){0});
    struct cost total = selection_total(selection), left_out = {0};
    vector_each(group, &groups.groups) {
        if (!row_limits_allow(limits, table->rows.count, cost_share(*group->costs, total))) {
            cost_add(&left_out, *group->costs);
            continue;
        }
        table_begin_row(
            table,
            (struct row_subject){.function = NO_ID, .location = group->location, .context = NO_ID});
        object_columns(page, table, selection, images[group->location], *group->costs);
    }
    note_left_out(page, table, groups.groups.count - table->rows.count, "other",
                  cost_share(left_out, total));
}
