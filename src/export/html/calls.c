// Writes the stacks and the timeline: all of them if they fit, and otherwise a fair sample.
#include "base/text.h"
#include "code/names/short_name.h"
#include "export/html/document.h"
#include "export/html/tracks.h"
#include "query/code_kind.h"

enum {
    MOST_CALLS = 80000,
    MOST_FRAMES = 25000,
    MOST_ROUTINES = 9000,
    MOST_STACKS = 25000,   // of all the time
    MOST_PORTIONS = 60000, // of the timeline
    FEWEST_STACKS = 16,
    FUNCTIONS_IN_ANY_CASE = 500,
    LABEL_WIDTH = 56,
    NAME_WIDTH = 160,
    MOST_NAME_BYTES = 300 << 10 // after which labels must do
};

// Numbers the things that the page needs, in the order in which they are met.
typedef MAP(struct { uint32_t key; }) numbering;

struct calls_writer {
    struct page_stacks *stacks;
    struct tracks tracks;
    bool is_whole_estimated, is_timeline_estimated;
    numbering calls, frames, routines, images;
};

static uint32_t number_in(const numbering *numbers, uint32_t id)
{
    return id == NO_ID ? NO_ID : vector_index(numbers, map_find(numbers, id));
}

static void forget_numbers(struct calls_writer *writer)
{
    numbering *all[] = {&writer->calls, &writer->frames, &writer->routines, &writer->images};
    for (size_t i = 0; i < ARRAY_LENGTH(all); i++) {
        map_deinit(all[i]);
        *all[i] = (numbering){0};
    }
}

// Gives whether there are few enough.
static bool number_calls(struct calls_writer *writer)
{
    const struct page_stacks *stacks = writer->stacks;
    forget_numbers(writer);
    SCOPED_FREE bool *is_needed = allocate(stacks->calls.count, sizeof *is_needed);
    vector_each(portion, &stacks->whole)
        is_needed[portion->call] = true;
    vector_each(portion, &writer->tracks.portions)
        is_needed[portion->call] = true;
    for (size_t id = stacks->calls.count; id-- > 0;) {
        if (is_needed[id] && stacks->calls.items[id].key.caller != NO_ID)
            is_needed[stacks->calls.items[id].key.caller] = true;
    }
    for (uint32_t id = 0; id < stacks->calls.count; id++) {
        if (is_needed[id] && map_add(&writer->calls, id))
            map_intern(&writer->frames, stacks->calls.items[id].key.frame);
    }
    vector_each(frame, &writer->frames) {
        map_intern(&writer->routines, stacks->frames.items[frame->key].key.routine);
        map_intern(&writer->routines, stacks->frames.items[frame->key].key.host);
    }
    return writer->calls.count <= MOST_CALLS && writer->frames.count <= MOST_FRAMES &&
           writer->routines.count <= MOST_ROUTINES;
}

static void make_fit(struct calls_writer *writer)
{
    struct tracks *tracks = &writer->tracks;
    size_t stacks = MOST_STACKS, portions = MOST_PORTIONS;
    do {
        writer->is_whole_estimated |= portions_thin(&writer->stacks->whole, stacks);
        writer->is_timeline_estimated |= portions_thin(&tracks->portions, portions);
        while (tracks->portions.count > 2 * portions && tracks->slice_count > 1) {
            tracks_coarsen(tracks);
            writer->is_timeline_estimated |= portions_thin(&tracks->portions, portions);
        }
        stacks = stacks * 2 / 3;
        portions = portions * 2 / 3;
    } while (!number_calls(writer) && stacks >= FEWEST_STACKS);
}

static int compare_self(const void *first, const void *second, void *totals)
{
    const struct set_total *of_set = totals;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    int order = cost_compare(of_set[a].self, of_set[b].self);
    return order ? order : COMPARE(a, b);
}

// The table of functions must not depend on which stacks were picked.
static void number_hottest(struct calls_writer *writer, struct totals *totals)
{
    SCOPED_VECTOR id_list sampled = {0};
    for (uint32_t id = 0; id < writer->stacks->selection->profile->functions.count; id++) {
        if (totals->of_set[id].self.samples)
            vector_push(&sampled, id);
    }
    vector_sort_with(&sampled, compare_self, totals->of_set);
    for (size_t i = 0; i < MINIMUM(sampled.count, FUNCTIONS_IN_ANY_CASE); i++)
        map_intern(&writer->routines, sampled.items[i]);
}

static const struct series *series_of(const struct calls_writer *writer, size_t measure)
{
    return &writer->stacks->selection->series.items[writer->stacks->series[measure]];
}

// What shares go by, as in cost_share.
static void add_weight(struct json *json, const struct series *series, struct cost cost)
{
    json_count(json, series->total.period ? cost.period : cost.samples);
}

static void add_routines(struct json *json, struct calls_writer *writer)
{
    const struct frames *routines = writer->stacks->routines;
    SCOPED(arena_deinit) struct arena arena = {0};
    size_t name_bytes = 0;
    json_open(json, '[');
    vector_each(entry, &writer->routines) {
        uint32_t id = entry->key;
        const char *label = shorten_name(routine_label(routines, id), LABEL_WIDTH, &arena);
        const char *name = shorten_name(routine_label(routines, id), NAME_WIDTH, &arena);
        bool has_name = !text_equals(name, label) && name_bytes < MOST_NAME_BYTES;
        name_bytes += has_name ? strlen(name) : 0;
        json_open(json, '[');
        json_display_string(json, label);
        json_display_string(json, has_name ? name : NULL);
        json_count(json, map_intern(&writer->images, routine_entry(routines, id)->image));
        json_count(json, routine_code_kind(routines, id));
        json_id(json, routine_is_function(routines, id) ? id : NO_ID);
        for (size_t measure = 0; measure < writer->stacks->measure_count; measure++) {
            const struct set_total *own = &writer->stacks->totals[measure].of_set[id];
            json_count(json, own->self.samples);
            add_weight(json, series_of(writer, measure), own->self);
            add_weight(json, series_of(writer, measure), own->total);
        }
        json_close(json, ']');
    }
    json_close(json, ']');
}

static void add_objects(struct json *json, const struct calls_writer *writer)
{
    json_open(json, '[');
    vector_each(image, &writer->images)
        json_display_string(json, path_base_name(profile_image_path(
                                      writer->stacks->routines->profile, image->key)));
    json_close(json, ']');
}

static void add_frames(struct json *json, const struct calls_writer *writer, bool *is_linked)
{
    const struct frames *routines = writer->stacks->routines;
    json_open(json, '[');
    vector_each(entry, &writer->frames) {
        const struct page_frame *frame = &writer->stacks->frames.items[entry->key];
        json_open(json, '[');
        json_count(json, number_in(&writer->routines, frame->key.routine));
        json_count(json, number_in(&writer->routines, frame->key.host));
        json_id(json, frame->key.loop);
        json_id(json, frame->key.spot);
        uint32_t location = routines->frames.items[frame->costliest].location;
        is_linked[location] = true;
        json_count(json, location);
        json_count(json, frame->is_inlined);
        json_count(json, (uint64_t)(1000 * cost_share(frame->cost_of_costliest, frame->cost)));
        json_close(json, ']');
    }
    json_close(json, ']');
}

static void add_calls(struct json *json, const struct calls_writer *writer)
{
    json_open(json, '[');
    vector_each(entry, &writer->calls) {
        struct page_call_key call = writer->stacks->calls.items[entry->key].key;
        uint32_t caller = number_in(&writer->calls, call.caller);
        json_count(json, caller == NO_ID ? 0 : vector_index(&writer->calls, entry) - caller);
        json_count(json, number_in(&writer->frames, call.frame));
    }
    json_close(json, ']');
}

static void add_portion(struct json *json, const struct calls_writer *writer, size_t measure,
                        const struct portion *portion)
{
    json_count(json, number_in(&writer->calls, portion->call));
    json_count(json, portion->cost.samples);
    add_weight(json, series_of(writer, measure), portion->cost);
}

static void add_cells(struct json *json, const struct calls_writer *writer, size_t measure)
{
    const portion_list *portions = &writer->tracks.portions;
    json_open(json, '[');
    vector_each(portion, portions) {
        struct cell_key cell = cell_of(portion);
        if (cell.measure != measure)
            continue;
        if (portion == portions->items || portion[-1].cell != portion->cell) {
            json_open(json, '[');
            json_count(json, cell.track);
            json_count(json, cell.slice);
        }
        add_portion(json, writer, measure, portion);
        if (portion == vector_last(portions) || portion[1].cell != portion->cell)
            json_close(json, ']');
    }
    json_close(json, ']');
}

static void add_measure(struct json *json, const struct calls_writer *writer, size_t measure)
{
    const struct series *series = series_of(writer, measure);
    json_open(json, '{');
    json_display_string(json_key(json, "event"), series->name);
    json_flag(json_key(json, "isTime"), event_is_clock(series->event) && series->total.period);
    json_flag(json_key(json, "hasWaits"), series->event->times_waits);
    json_open(json_key(json, "stacks"), '[');
    vector_each(portion, &writer->stacks->whole) {
        if (portion->cell == measure)
            add_portion(json, writer, measure, portion);
    }
    json_close(json, ']');
    add_cells(json_key(json, "cells"), writer, measure);
    json_close(json, '}');
}

static void add_timeline(struct json *json, const struct calls_writer *writer)
{
    const struct tracks *tracks = &writer->tracks;
    json_open(json, '{');
    json_count(json_key(json, "start"), tracks->start);
    json_count(json_key(json, "width"), tracks->width);
    json_count(json_key(json, "date"), tracks->date);
    json_count(json_key(json, "slices"), tracks->slice_count);
    json_flag(json_key(json, "isEstimated"), writer->is_timeline_estimated);
    json_open(json_key(json, "tracks"), '[');
    vector_each(track, &tracks->tracks) {
        json_open(json, '{');
        json_display_string(json_key(json, "name"), track->name ? track->name : "Others");
        json_id(json_key(json, "pid"), track->pid);
        json_id(json_key(json, "tid"), track->tid);
        json_count(json_key(json, "threads"), track->thread_count);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

void html_add_calls(struct json *json, const struct open_profile *open, struct page_stacks *stacks,
                    bool *is_linked)
{
    struct calls_writer writer = {stacks};
    tracks_init(&writer.tracks, open, stacks);
    make_fit(&writer);
    for (size_t measure = 0; measure < stacks->measure_count; measure++)
        number_hottest(&writer, &stacks->totals[measure]);

    json_flag(json_key(json, "hasStacks"), profile_has_callers(stacks->selection->profile));
    json_flag(json_key(json, "isEstimated"), writer.is_whole_estimated);
    json_open(json_key(json, "kinds"), '[');
    for (enum code_kind kind = 0; kind < CODE_KINDS; kind++)
        json_display_string(json, code_kind_title(kind));
    json_close(json, ']');
    add_routines(json_key(json, "routines"), &writer);
    add_objects(json_key(json, "objectNames"), &writer);
    add_frames(json_key(json, "frames"), &writer, is_linked);
    add_calls(json_key(json, "calls"), &writer);
    json_open(json_key(json, "measures"), '[');
    for (size_t measure = 0; measure < stacks->measure_count; measure++)
        add_measure(json, &writer, measure);
    json_close(json, ']');
    add_timeline(json_key(json, "timeline"), &writer);
    forget_numbers(&writer);
    tracks_deinit(&writer.tracks);
}
