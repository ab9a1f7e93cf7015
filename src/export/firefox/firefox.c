// The Firefox Profiler's processed format. That project's src/types/profile.ts defines it.
#include "base/clock.h"
#include "export/export.h"
#include "export/firefox/threads.h"
#include "render/numbers.h"
#include "view/filter_wording.h"
#include "view/parts.h"

// The profiler upgrades files of earlier versions as it loads them.
enum {
    PROCESSED_VERSION = 70,
    GECKO_VERSION = 36
};

static void add_categories(struct json *json)
{
    static const char *const colors[CODE_KINDS] = {
        [CODE_OWN] = "orange",    [CODE_LIBRARY] = "lightblue", [CODE_GENERATED] = "green",
        [CODE_KERNEL] = "purple", [CODE_WAITING] = "yellow",    [CODE_OTHER] = "grey"};
    json_open(json, '[');
    for (enum code_kind kind = 0; kind < CODE_KINDS; kind++) {
        json_open(json, '{');
        json_string(json_key(json, "name"), code_kind_title(kind));
        json_string(json_key(json, "color"), colors[kind]);
        buffer_add_string(json_value(json_key(json, "subcategories")), "[\"Other\"]");
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void add_entry(struct json *json, const char *label, const char *value)
{
    json_open(json, '{');
    json_string(json_key(json, "label"), label);
    json_string(json_key(json, "format"), "string");
    json_display_string(json_key(json, "value"), value);
    json_close(json, '}');
}

// What the panel "Profile Info" shows.
static void add_extra(struct json *json, struct page *page, const struct series *series,
                      const char *filters, const struct notes *notes)
{
    json_open(json, '[');
    json_open(json, '{');
    json_string(json_key(json, "label"), "hotloop");
    json_open(json_key(json, "entries"), '[');
    add_entry(json, "Event", series_summary(page, series));
    if (filters)
        add_entry(json, "Filtered", filters);
    vector_each(note, notes)
        add_entry(json, note->code, note->message);
    json_close(json, ']');
    json_close(json, '}');
    json_close(json, ']');
}

// The usual time from one sample to the next, in milliseconds.
static double interval_of(const struct series *series)
{
    const struct event *event = series->event;
    if (event->is_frequency && event->rate)
        return 1000 / (double)event->rate;
    if (event_is_clock(event) && !event->times_waits && series->total.period)
        return (double)series->total.period / (double)series->total.samples / MILLISECOND;
    return 1;
}

static void add_times(struct json *json, const struct open_profile *open)
{
    const struct series *series = open->selection.series.items;
    uint64_t zero = open->recording.inputs.items[0]->clock.date_of_zero;
    uint64_t start = zero ? zero + recording_time_span(&open->recording).first : 0;
    add_fixed_point(json_value(json_key(json, "startTime")), (double)start / MILLISECOND, 3);
    json_real(json_key(json, "interval"), interval_of(series));
    json_open(json_key(json, "sampleUnits"), '{');
    json_string(json_key(json, "time"), "ms");
    json_string(json_key(json, "eventDelay"), "ms");
    json_string(json_key(json, "threadCPUDelta"),
                event_is_clock(series->event) ? "µs" : "variable CPU cycles");
    json_close(json, '}');
}

static void add_meta(struct json *json, const struct open_profile *open,
                     const struct export_request *request, const struct notes *notes)
{
    SCOPED_PAGE struct page page = {0};
    const char *title = export_title(&page, &open->recording, request);
    const char *filters = filter_summary(&page, open);
    json_open(json, '{');
    json_count(json_key(json, "preprocessedProfileVersion"), PROCESSED_VERSION);
    json_count(json_key(json, "version"), GECKO_VERSION);
    json_display_string(json_key(json, "product"),
                        filters ? arena_format(&page.arena, "%s (filtered)", title) : title);
    json_string(json_key(json, "importedFrom"), "hotloop " HOTLOOP_VERSION);
    add_times(json, open);
    add_categories(json_key(json, "categories"));
    add_extra(json_key(json, "extra"), &page, open->selection.series.items, filters, notes);
    buffer_add_string(json_value(json),
                      "\"processType\":0,\"stackwalk\":1,\"symbolicated\":true,\"markerSchema\":[],"
                      "\"usesOnlyOneStackType\":true,\"sourceCodeIsNotOnSearchfox\":true");
    json_close(json, '}');
}

static enum firefox_weight weight_of(const struct selection *selection, enum export_weight asked)
{
    const struct event *event = selection->series.items->event;
    if (export_counts_samples(selection, asked))
        return EACH_WEIGHS_ONE;
    return event_is_clock(event) ? WEIGHS_MILLISECONDS : WEIGHS_EVENTS;
}

struct error *export_firefox(struct output *output, const struct open_profile *open,
                             const struct export_request *request, const struct notes *notes)
{
    const struct selection *selection = &open->selection;
    if (!selection_total(selection).samples)
        return error_create(
            "no samples of %s are selected, and the Firefox Profiler cannot open an "
            "empty profile; see `hotloop info` for what the recording has",
            selection->series.items->name);
    SCOPED(firefox_tables_deinit) struct firefox_tables tables;
    firefox_tables_init(&tables, selection);
    SCOPED(firefox_threads_deinit) struct firefox_threads threads;
    firefox_threads_init(&threads, open, &tables, weight_of(selection, request->weight));
    if (threads.sample_count != selection_total(selection).samples)
        return error_create("%s was traced or counted, so it has no samples to put on a timeline; "
                            "choose a sampled event with -e, or use --to svg or trace",
                            selection->series.items->name);

    struct json json = {&output->buffer};
    json_open(&json, '{');
    add_meta(json_key(&json, "meta"), open, request, notes);
    firefox_write_tables(output, &json, &tables);
    firefox_write_threads(output, &json, &threads);
    buffer_add_string(&output->buffer, "}\n");
    return NULL;
}
