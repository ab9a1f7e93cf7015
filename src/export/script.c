#include "export/script.h"

#include "base/utf8.h"
#include "ingest/stream.h"
#include "query/frames.h"
#include "query/match.h"

#include <stdatomic.h>

// The widths of perf's columns.
enum {
    NAME_WIDTH = 16,
    TID_WIDTH = 7,
    CPU_WIDTH = 3,
    SECONDS_WIDTH = 5,
    MICROSECONDS_WIDTH = 6,
    PERIOD_WIDTH = 10,
    ADDRESS_WIDTH = 16
};

enum {
    TEXTS_PER_LOCATION = 3, // in a stack as itself or as a return address, and without a stack
    LINES_PER_SLICE = 1024,
    TASKS_REMEMBERED = 64,
    LOOK_AHEAD = 4
};

struct call {
    uint32_t location;
    bool is_return; // the location is one less than a return address
};

struct text {
    size_t length;
    char bytes[];
};

struct script {
    struct stream_reader reader;
    struct output *output;
    const struct selection *selection;
    const struct frames *frames;
    size_t event_width;
    const struct streamed_sample *const *samples; // those being written

    // A location's text is put together by the first worker to need it, and copied from then on.
    struct text *_Atomic *texts;
    struct arena arena;
};

// What stands before and after the time, which is mostly as in an earlier sample.
struct headings {
    struct buffer tasks, weight;
    const struct streamed_sample *weighed; // NULL at first
    struct formatted_task {
        const struct streamed_sample *sample; // NULL at first
        size_t start, length;                 // in `tasks`
    } of_threads[TASKS_REMEMBERED];
};

// As in " name+0x1f (/path)\n". Parameters are left out of names, as perf leaves them out.
static void add_frame_name(struct buffer *buffer, const struct frames *frames, uint32_t frame,
                           code_address address)
{
    const struct location *location =
        &frames->profile->locations.items[frames->frames.items[frame].location];
    const struct symbol *symbol = &frames->profile->functions.items[location->function].symbol;
    // The offset is from the symbol, so a part goes by its own name.
    const char *name =
        routine_name(frames, frame_is_inlined(frames, frame) ? frames->frames.items[frame].routine
                                                             : location->function);
    const char *path = profile_image_path(frames->profile, location->image);
    buffer_add_char(buffer, ' ');
    if (name)
        utf8_add_harmless(buffer, name, name_length_without_parameters(name));
    else
        buffer_add_string(buffer, image_is_marker(location->image) ? path : "[unknown]");
    if (name && symbol->size) {
        buffer_add_string(buffer, "+0x");
        buffer_add_hex(buffer, address - symbol->start);
    }
    path = frame_is_inlined(frames, frame)    ? "inlined"
           : image_is_marker(location->image) ? "[unknown]"
                                              : path;
    buffer_add_string(buffer, " (");
    utf8_add_harmless(buffer, path, strlen(path));
    buffer_add_string(buffer, ")\n");
}

// With a stack, a line for each frame of the location; else the end of the sample's one line.
static void format_location(struct buffer *buffer, const struct frames *frames, struct call at,
                            bool has_stack)
{
    const struct location *location = &frames->profile->locations.items[at.location];
    bool has_address =
        !image_is_marker(location->image) && !image_is_stand_in(frames->profile, location->image);
    code_address address = !has_address ? 0 : location->address + at.is_return;
    uint32_t outermost = frames->firsts[at.location];
    if (!has_stack)
        add_frame_name(buffer, frames, outermost, address);
    for (uint32_t frame = frames->firsts[at.location + 1]; has_stack && frame-- > outermost;) {
        buffer_add_char(buffer, '\t');
        buffer_add_hex_in(buffer, address, ADDRESS_WIDTH, ' ');
        add_frame_name(buffer, frames, frame, address);
    }
}

static struct text *_Atomic *text_of(const struct script *script, struct call at, bool has_stack)
{
    size_t variant = has_stack ? at.is_return : TEXTS_PER_LOCATION - 1;
    return &script->texts[variant * script->frames->profile->locations.count + at.location];
}

static void add_location(struct buffer *buffer, struct arena *arena, const struct script *script,
                         struct call at, bool has_stack)
{
    struct text *_Atomic *known = text_of(script, at, has_stack);
    struct text *text = *known;
    if (text) {
        buffer_add(buffer, text->bytes, text->length);
        return;
    }
    size_t start = buffer->count;
    format_location(buffer, script->frames, at, has_stack);
    struct text *formatted = arena_allocate(arena, 1, sizeof *formatted + buffer->count - start);
    formatted->length = buffer->count - start;
    memcpy(formatted->bytes, buffer->items + start, formatted->length);
    atomic_store_explicit(known, formatted, memory_order_release);
}

static void add_name(struct buffer *buffer, const char *name, size_t width)
{
    size_t length = strlen(name);
    buffer_add_repeated(buffer, ' ', width - MINIMUM(width, length));
    utf8_add_harmless(buffer, name, length);
}

static void format_task(struct buffer *buffer, const struct streamed_sample *sample, bool has_stack)
{
    add_name(buffer, sample->thread_name, has_stack ? 0 : NAME_WIDTH);
    buffer_add_char(buffer, ' ');
    if (sample->tid < 0)
        buffer_add_format(buffer, "%*d", TID_WIDTH, sample->tid);
    else
        buffer_add_decimal_in(buffer, sample->tid, TID_WIDTH, ' ');
    if (sample->cpu != UNKNOWN_CPU) {
        buffer_add_string(buffer, " [");
        buffer_add_decimal_in(buffer, (uint32_t)sample->cpu, CPU_WIDTH, '0');
        buffer_add_char(buffer, ']');
    }
    buffer_add_char(buffer, ' ');
}

static void format_weight(struct buffer *buffer, uint64_t period, const struct event *event,
                          size_t event_width)
{
    buffer->count = 0;
    buffer_add_string(buffer, ": ");
    buffer_add_decimal_in(buffer, period, PERIOD_WIDTH, ' ');
    buffer_add_char(buffer, ' ');
    add_name(buffer, event->name, event_width);
    buffer_add_string(buffer, ": ");
}

static bool is_same_task(const struct streamed_sample *a, const struct streamed_sample *b)
{
    return a->tid == b->tid && a->cpu == b->cpu && a->event == b->event &&
           a->thread_name == b->thread_name;
}

static void add_heading(struct buffer *buffer, const struct script *script,
                        struct headings *headings, const struct streamed_sample *sample)
{
    const struct event *event = &script->selection->profile->events->items[sample->event];
    struct formatted_task *task = &headings->of_threads[(uint32_t)sample->tid % TASKS_REMEMBERED];
    if (!task->sample || !is_same_task(task->sample, sample)) {
        size_t start = headings->tasks.count;
        format_task(&headings->tasks, sample, event_has_stacks(event));
        *task = (struct formatted_task){
            .sample = sample, .start = start, .length = headings->tasks.count - start};
    }
    const struct streamed_sample *weighed = headings->weighed;
    if (!weighed || weighed->event != sample->event || weighed->period != sample->period) {
        format_weight(&headings->weight, sample->period, event, script->event_width);
        headings->weighed = sample;
    }

    uint64_t microseconds = sample->time / 1000;
    buffer_add(buffer, headings->tasks.items + task->start, task->length);
    buffer_add_decimal_in(buffer, microseconds / 1000000, SECONDS_WIDTH, ' ');
    buffer_add_char(buffer, '.');
    buffer_add_decimal_in(buffer, microseconds % 1000000, MICROSECONDS_WIDTH, '0');
    buffer_add(buffer, headings->weight.items, headings->weight.count);
}

// Without -e, all events are but those that were worked out from waits.
static bool is_selected(const struct selection *selection, const struct streamed_sample *sample)
{
    return selection_takes_stack(selection, sample->location, sample->callers) &&
           (selection->asked_count
                ? selection->series_of_event[sample->event] < selection->asked_count
                : !selection->profile->events->items[sample->event].times_waits);
}

// From a sample to the text of its own location are three cache misses, each waiting for the last.
static void look_ahead(const struct script *script, size_t number, size_t end)
{
    const struct profile *profile = script->selection->profile;
    if (number + 3 * LOOK_AHEAD >= end)
        return;
    __builtin_prefetch(script->samples[number + 3 * LOOK_AHEAD]);
    const struct streamed_sample *far = script->samples[number + 2 * LOOK_AHEAD];
    const struct streamed_sample *near = script->samples[number + LOOK_AHEAD];
    __builtin_prefetch(&profile->stacks.items[far->callers]);
    __builtin_prefetch(text_of(script, (struct call){far->location}, profile->is_by_stack));
    __builtin_prefetch(*text_of(script, (struct call){near->location}, profile->is_by_stack));
}

static void add_stack(struct buffer *buffer, struct arena *arena, const struct script *script,
                      const struct streamed_sample *sample)
{
    const struct stack *stacks = script->selection->profile->stacks.items;
    buffer_add_char(buffer, '\n');
    bool is_return = selection_is_within_call(script->selection, sample->location);
    add_location(buffer, arena, script, (struct call){sample->location, is_return}, true);
    for (uint32_t id = sample->callers; id != NO_CALLERS; id = stacks[id].parent)
        add_location(buffer, arena, script,
                     (struct call){stacks[id].location, stacks[id].is_return}, true);
    buffer_add_char(buffer, '\n');
}

static void format_samples(void *context, struct slice slice, struct output *output)
{
    struct script *script = context;
    struct buffer *buffer = &output->buffer;
    struct headings headings = {0};
    for (size_t number = slice.first; number < slice.end; number++) {
        const struct streamed_sample *sample = script->samples[number];
        look_ahead(script, number, slice.end);
        if (!is_selected(script->selection, sample))
            continue;
        add_heading(buffer, script, &headings, sample);
        if (event_has_stacks(&script->selection->profile->events->items[sample->event])) {
            add_stack(buffer, slice.arena, script, sample);
        } else {
            buffer_add_char(buffer, ' ');
            buffer_add_hex_in(buffer, sample->address, ADDRESS_WIDTH, ' ');
            add_location(buffer, slice.arena, script, (struct call){sample->location}, false);
        }
        output_flush_if_full(output);
    }
    buffer_deinit(&headings.tasks);
    buffer_deinit(&headings.weight);
}

static bool write_samples(struct stream_reader *reader,
                          const struct streamed_sample *const *samples, size_t count)
{
    enum {
        USUAL_DEPTH = 24
    };
    struct script *script = (struct script *)reader;
    script->samples = samples;
    size_t lines = script->selection->profile->is_by_stack ? USUAL_DEPTH : 1;
    struct slicing slicing = {.jobs = script->output->jobs,
                              .count = count,
                              .slice_size = LINES_PER_SLICE / lines,
                              .arena = &script->arena};
    output_in_slices(script->output, slicing, format_samples, script);
    return !script->output->failure;
}

void render_script(struct output *output, const struct open_profile *open)
{
    const struct selection *selection = &open->selection;
    const struct profile *profile = selection->profile;
    struct script script = {.reader = {write_samples},
                            .output = output,
                            .selection = selection,
                            .frames = selection_frames(selection)};
    frames_name_routines(script.frames);
    vector_each(event, profile->events)
        script.event_width = MAXIMUM(script.event_width, strlen(event->name));
    script.texts = allocate(profile->locations.count * TEXTS_PER_LOCATION, sizeof *script.texts);
    recording_stream(&open->recording, &open->count_request.filter, profile, &script.reader);
    arena_deinit(&script.arena);
    free(script.texts);
}
