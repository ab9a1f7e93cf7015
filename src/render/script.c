#include "render/script.h"

#include "base/utf8.h"
#include "ingest/stream.h"
#include "query/frames.h"
#include "query/match.h"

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

struct excerpt {
    size_t start, length;
};

struct script {
    struct stream_reader reader;
    struct output *output;
    const struct selection *selection;
    size_t event_width;

    // Text is put together once and copied from then on.
    struct buffer texts;
    struct excerpt *frame_texts; // for each location, and for it as a return address
    MAP(struct {
        const char *key;
        struct excerpt text;
    }) names;
};

// Pads in front what was added since `start`.
static void flush_right(struct buffer *buffer, size_t start, size_t width, char padding)
{
    size_t length = buffer->count - start;
    if (length >= width)
        return;
    buffer_add_repeated(buffer, padding, width - length);
    memmove(buffer->items + start + width - length, buffer->items + start, length);
    memset(buffer->items + start, padding, width - length);
}

static void add_decimal(struct buffer *buffer, int64_t value, size_t width, char padding)
{
    size_t start = buffer->count;
    buffer_add(buffer, "-", value < 0);
    buffer_add_decimal(buffer, value < 0 ? -(uint64_t)value : (uint64_t)value);
    flush_right(buffer, start, width, padding);
}

static void add_address(struct buffer *buffer, uint64_t address)
{
    size_t start = buffer->count;
    buffer_add_hex(buffer, address);
    flush_right(buffer, start, ADDRESS_WIDTH, ' ');
}

// As in " name+0x1f (/path)\n". Parameters are left out of names, as perf leaves them out.
static void add_place(struct buffer *buffer, const struct frames *frames, uint32_t frame,
                      code_address address)
{
    const struct location *location =
        &frames->profile->locations.items[frames->frames.items[frame].location];
    const struct symbol *symbol = &frames->profile->functions.items[location->function].symbol;
    const char *name = routine_name(frames, frames->frames.items[frame].routine);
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
static struct excerpt spell_location(struct script *script, struct stream_frame at, bool has_stack)
{
    const struct frames *frames = selection_frames(script->selection);
    const struct location *location = &frames->profile->locations.items[at.location];
    code_address address = image_is_marker(location->image) ? 0 : location->address + at.is_return;
    size_t start = script->texts.count;
    uint32_t outermost = frames->firsts[at.location];
    if (!has_stack)
        add_place(&script->texts, frames, outermost, address);
    for (uint32_t frame = frames->firsts[at.location + 1]; has_stack && frame-- > outermost;) {
        buffer_add_char(&script->texts, '\t');
        add_address(&script->texts, address);
        add_place(&script->texts, frames, frame, address);
    }
    return (struct excerpt){start, script->texts.count - start};
}

enum {
    TEXTS_PER_LOCATION = 3 // in a stack as itself or as a return address, and without a stack
};

static void add_location(struct script *script, struct stream_frame at, bool has_stack)
{
    size_t variant = has_stack ? at.is_return : TEXTS_PER_LOCATION - 1;
    struct excerpt *text = &script->frame_texts[(size_t)at.location * TEXTS_PER_LOCATION + variant];
    if (!text->length)
        *text = spell_location(script, at, has_stack);
    buffer_add(&script->output->buffer, script->texts.items + text->start, text->length);
}

static void add_name(struct script *script, const char *name, size_t width)
{
    struct excerpt *text = &map_entry(&script->names, name)->text;
    if (!text->length) {
        text->start = script->texts.count;
        utf8_add_harmless(&script->texts, name, strlen(name));
        text->length = script->texts.count - text->start;
    }
    struct buffer *buffer = &script->output->buffer;
    buffer_add_repeated(buffer, ' ', width - MINIMUM(width, text->length));
    if (text->length)
        buffer_add(buffer, script->texts.items + text->start, text->length);
}

static void add_heading(struct script *script, const struct streamed_sample *sample,
                        const struct event *event)
{
    struct buffer *buffer = &script->output->buffer;
    add_name(script, sample->thread_name, event_has_stacks(event) ? 0 : NAME_WIDTH);
    buffer_add_char(buffer, ' ');
    add_decimal(buffer, sample->tid, TID_WIDTH, ' ');
    if (sample->cpu != UNKNOWN_CPU) {
        buffer_add_string(buffer, " [");
        add_decimal(buffer, sample->cpu, CPU_WIDTH, '0');
        buffer_add_char(buffer, ']');
    }
    uint64_t microseconds = sample->time / 1000;
    buffer_add_char(buffer, ' ');
    add_decimal(buffer, (int64_t)(microseconds / 1000000), SECONDS_WIDTH, ' ');
    buffer_add_char(buffer, '.');
    add_decimal(buffer, (int64_t)(microseconds % 1000000), MICROSECONDS_WIDTH, '0');
    buffer_add_string(buffer, ": ");
    size_t start = buffer->count;
    buffer_add_decimal(buffer, sample->period);
    flush_right(buffer, start, PERIOD_WIDTH, ' ');
    buffer_add_char(buffer, ' ');
    add_name(script, event->name, script->event_width);
    buffer_add_string(buffer, ": ");
}

// Without -e, all events are.
static bool is_selected(const struct selection *selection, const struct streamed_sample *sample)
{
    uint8_t marks = 0;
    for (size_t i = 0; selection->location_marks && i < sample->frame_count; i++)
        marks |= selection->location_marks[sample->frames[i].location];
    return marks == selection->wanted_marks &&
           selection
               ->takes_image[selection->profile->locations.items[sample->frames->location].image] &&
           (!selection->asked_count ||
            selection->series_of_event[sample->event] < selection->asked_count);
}

static bool add_sample(struct stream_reader *reader, const struct streamed_sample *sample)
{
    struct script *script = (struct script *)reader;
    struct buffer *buffer = &script->output->buffer;
    const struct event *event = &script->selection->profile->events->items[sample->event];
    if (!is_selected(script->selection, sample))
        return true;
    add_heading(script, sample, event);
    if (event_has_stacks(event)) {
        buffer_add_char(buffer, '\n');
        for (size_t i = 0; i < sample->frame_count; i++)
            add_location(script, sample->frames[i], true);
        buffer_add_char(buffer, '\n');
    } else {
        buffer_add_char(buffer, ' ');
        add_address(buffer, sample->address);
        add_location(script, sample->frames[0], false);
    }
    output_flush_if_full(script->output);
    return !script->output->failure;
}

void render_script(struct output *output, const struct recording *recording,
                   const struct sample_filter *filter, const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    struct script script = {{add_sample}, output, selection};
    vector_each(event, profile->events)
        script.event_width = MAXIMUM(script.event_width, strlen(event->name));
    script.frame_texts =
        allocate(profile->locations.count * TEXTS_PER_LOCATION, sizeof *script.frame_texts);
    recording_stream(recording, filter, profile, &script.reader);
    buffer_deinit(&script.texts);
    free(script.frame_texts);
    map_deinit(&script.names);
}
