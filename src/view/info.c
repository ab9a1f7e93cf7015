#include "view/info.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "query/groups.h"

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

static void add_input(struct page *page, struct table *table, const struct input *input,
                      bool shows_arguments)
{
    uint64_t first = UINT64_MAX, last = 0;
    input_widen_time_span(input, &first, &last);
    first = MINIMUM(first, last);
    const char *span =
        arena_format(&page->arena, "%.3f s, from %s to %s", (double)(last - first) / 1e9,
                     seconds(page, first), seconds(page, last));
    struct architecture architecture = input->host.architecture;
    table_begin_row(table, NO_SUBJECT);
    table_add_cells(table, {.text = input->path},
                    {.text = arena_format(&page->arena, "%s (%s)", input->format, input->variant)},
                    {.text = input->format}, {.text = input->recorder},
                    {.text = view_command(page, input, shows_arguments)},
                    {.text = input->host.name}, {.text = input->host.kernel_release},
                    {.text = architecture.machine ? architecture_name(architecture) : NULL},
                    {.text = input->processor}, {.text = last ? span : NULL}, {.count = first},
                    {.count = last});
}

void view_inputs(struct page *page, const struct recording *recording, bool shows_arguments)
{
    page_add_fact(page, "format", CELL_TEXT,
                  (union cell){.text = recording->inputs.items[0]->format});
    struct table *table = page_add_table(page, "inputs", NULL);
    table->is_form = true;
    table_add_columns(table, {"path", "File", CELL_TEXT}, {NULL, "Format", CELL_TEXT},
                      {"format", NULL, CELL_TEXT}, {"recorder", "Recorder", CELL_TEXT},
                      {"command", "Command", CELL_TEXT}, {"host", "Host", CELL_TEXT},
                      {"kernel", "Kernel", CELL_TEXT}, {"architecture", "Architecture", CELL_TEXT},
                      {"processor", "Processor", CELL_TEXT}, {NULL, "Time", CELL_TEXT},
                      {"first_time", NULL, CELL_COUNT}, {"last_time", NULL, CELL_COUNT});
    vector_each(input, &recording->inputs)
        add_input(page, table, *input, shows_arguments);
}

static const char *how_sampled(struct page *page, const struct event *event)
{
    if (event->is_traced)
        return "no: counted in the trace";
    if (!event->rate)
        return NULL;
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

void view_events(struct page *page, const struct selection *selection, bool only_sampled)
{
    const struct event_list *events = selection->profile->events;
    SCOPED_FREE struct cost *totals = selection_event_costs(selection);
    struct table *table = page_add_table(page, "events", NULL);
    table_add_columns(table, {"name", "Event", CELL_TEXT}, {"samples", "Samples", CELL_COUNT},
                      {"period", "Period", CELL_COUNT}, {"sampling", "Sampled", CELL_TEXT});
    vector_each(event, events) {
        struct cost total = totals[vector_index(events, event)];
        if (only_sampled ? !total.samples : event->is_traced)
            continue;
        table_begin_row(table, NO_SUBJECT);
        table_add_cells(table, {.text = event->name}, {.count = total.samples},
                        {.count = total.period}, {.text = how_sampled(page, event)});
    }
}

static void add_object(struct page *page, struct table *table, const struct profile *profile,
                       uint32_t id)
{
    const struct image *image = profile_image(profile, id);
    const struct build_id *build_id = &image_origin(image)->build_id;
    const char *symbols = image_symbol_path(image);
    add_object_cell(table, profile, id);
    table_add_cells(
        table,
        {.text = build_id->size ? arena_string(&page->arena, build_id_text(build_id).hex) : NULL},
        {.text = image_code_path(image)}, {.text = symbols},
        {.text = symbols ? symbols : image_problem(image).code});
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
    add_cost_columns(table);
    add_object_column(table);
    table_add_columns(table, {"build_id", NULL, CELL_TEXT}, {"code_file", NULL, CELL_TEXT},
                      {"symbol_file", NULL, CELL_TEXT}, {NULL, "Symbols from", CELL_TEXT});
    struct cost total = selection_total(selection), left_out = {0};
    vector_each(group, &groups.groups) {
        if (!row_limits_allow(limits, table->rows.count, cost_share(*group->costs, total))) {
            cost_add(&left_out, *group->costs);
            continue;
        }
        table_begin_row(table, (struct row_subject){NO_ID, group->location, NO_ID});
        add_cost_cells(table, *group->costs, total);
        add_object(page, table, profile, images[group->location]);
    }
    note_left_out(page, table, groups.groups.count - table->rows.count, "other",
                  cost_share(left_out, total));
}
