// The calls of a trace on a timeline, in the JSON trace event format that Perfetto opens. Each is
// written as it ends, so nothing is held.
#include "base/text.h"
#include "code/names/demangle.h"
#include "export/export.h"
#include "profile/traces/trace.h"
#include "render/json.h"

struct timeline_writer {
    struct call_observer observer; // first, so that its function finds the rest
    struct output *output;
    const char *separator;
    struct buffer scratch;
    struct arena arena;
    MAP(struct {
        const char *key;
        const char *name;
    }) names;
    MAP(struct {
        int64_t key;
        const char *name;
    }) threads;
};

static const char *name_of(struct timeline_writer *writer, const struct traced_call *call)
{
    __auto_type known = map_entry(&writer->names, call->raw_name ? call->raw_name : call->path);
    if (known->name)
        return known->name;
    writer->scratch.count = 0;
    if (!call->raw_name)
        known->name = arena_format(&writer->arena, "[unnamed in %s]", path_base_name(call->path));
    else if (demangle(call->raw_name, &writer->scratch))
        known->name = arena_string(&writer->arena, buffer_string(&writer->scratch));
    else
        known->name = call->raw_name;
    return known->name;
}

static void add_field(struct buffer *text, const char *start, uint64_t value)
{
    buffer_add_string(text, start);
    buffer_add_decimal(text, value);
}

static void add_microseconds(struct buffer *text, const char *start, uint64_t nanoseconds)
{
    add_field(text, start, nanoseconds / 1000);
    unsigned rest = nanoseconds % 1000;
    buffer_add(text,
               (char[]){'.', (char)('0' + rest / 100), (char)('0' + rest / 10 % 10),
                        (char)('0' + rest % 10)},
               4);
}

static void begin_event(struct timeline_writer *writer, const struct traced_call *call)
{
    struct buffer *text = &writer->output->buffer;
    buffer_add_string(text, writer->separator);
    writer->separator = ",\n";
    add_field(text, "{\"pid\":", MAXIMUM(call->pid, 0));
    add_field(text, ",\"tid\":", MAXIMUM(call->tid, 0));
}

static void write_call(struct call_observer *observer, const struct traced_call *call)
{
    struct timeline_writer *writer = (struct timeline_writer *)observer;
    struct buffer *text = &writer->output->buffer;
    __auto_type thread = map_entry(&writer->threads, call->tid);
    if (thread->name != call->thread_name) {
        thread->name = call->thread_name;
        begin_event(writer, call);
        buffer_add_string(text, ",\"ph\":\"M\",\"name\":\"thread_name\",\"args\":{\"name\":");
        json_add_string(text, call->thread_name);
        buffer_add_string(text, "}}");
    }
    begin_event(writer, call);
    add_microseconds(text, ",\"ph\":\"X\",\"ts\":", call->start);
    add_microseconds(text, ",\"dur\":", call->end - call->start);
    buffer_add_string(text, ",\"name\":");
    json_add_string(text, name_of(writer, call));
    add_field(text, ",\"args\":{\"instructions\":", call->instructions);
    buffer_add_string(text, call->has_returned ? "}}" : ",\"returned\":false}}");
    output_flush_if_full(writer->output);
}

static struct error *write_timeline(struct output *output, const struct export_source *source)
{
    const struct recording *recording = &source->open->recording;
    bool has_trace = false, has_times = true;
    vector_each(input, &recording->inputs) {
        has_trace |= (*input)->trace != NULL;
        has_times &= !(*input)->trace || (*input)->trace->events.time != NO_ID;
    }
    const struct note *undecoded = notes_find(&recording->catalog.notes, NOTE_UNDECODED_TRACE);
    if (!has_trace && undecoded)
        return error_create("%s", undecoded->message);
    if (!has_trace)
        return error_create("%s: has no trace of branches to make a timeline of; record with -e "
                            "intel_pt//u, or export samples with --to folded or pprof",
                            input_name(recording->inputs.items[0]));
    if (!has_times)
        notes_add(source->notes, NOTE_MISSING_FIELD, 0,
                  "the trace has no times, so each instruction is shown as one nanosecond");

    struct timeline_writer writer = {{write_call}, output, "\n"};
    buffer_add_string(&output->buffer, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    struct error *error = open_profile_replay_calls(source->open, &writer.observer);
    buffer_add_string(&output->buffer, "\n]}\n");
    buffer_deinit(&writer.scratch);
    arena_deinit(&writer.arena);
    map_deinit(&writer.names);
    map_deinit(&writer.threads);
    return error;
}

const struct export_format trace_format = {"trace", .write = write_timeline};
