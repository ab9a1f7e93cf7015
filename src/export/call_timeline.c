// The calls of a trace on a timeline, in the JSON trace event format that Perfetto opens. Each is
// written as it ends, so nothing is held.
#include "base/text.h"
#include "code/names/demangle.h"
#include "export/export.h"
#include "profile/traces/trace.h"
#include "render/json_writer.h"

struct timeline_writer {
    struct call_observer observer; // first, so that its function finds the rest
    struct output *output;
    struct json json;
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

// As a JSON string, since the same few are written millions of times.
static const char *name_of(struct timeline_writer *writer, const struct traced_call *call)
{
    __auto_type known = map_entry(&writer->names, call->raw_name ? call->raw_name : call->path);
    if (known->name)
        return known->name;
    SCOPED_BUFFER struct buffer name = {0}, quoted = {0};
    if (!call->raw_name)
        buffer_add_format(&name, "[unnamed in %s]", path_base_name(call->path));
    bool is_changed = !call->raw_name || demangle(call->raw_name, &name);
    json_string(&(struct json){&quoted}, is_changed ? buffer_string(&name) : call->raw_name);
    return known->name = arena_string(&writer->arena, buffer_string(&quoted));
}

static void add_microseconds(struct json *json, uint64_t nanoseconds)
{
    json_count(json, nanoseconds / 1000);
    unsigned rest = nanoseconds % 1000;
    buffer_add(json->text,
               (char[]){'.', (char)('0' + rest / 100), (char)('0' + rest / 10 % 10),
                        (char)('0' + rest % 10)},
               4);
}

// The phase is "M" for a thread's name and "X" for a whole call.
static void begin_event(struct json *json, const struct traced_call *call, char phase)
{
    json_new_line(json, 0);
    json_open(json, '{');
    json_count(json_key(json, "pid"), MAXIMUM(call->pid, 0));
    json_count(json_key(json, "tid"), MAXIMUM(call->tid, 0));
    buffer_add(json_value(json_key(json, "ph")), (char[]){'"', phase, '"'}, 3);
}

static void end_event(struct json *json)
{
    json_close(json, '}');
    json_close(json, '}');
}

static void write_call(struct call_observer *observer, const struct traced_call *call)
{
    struct timeline_writer *writer = (struct timeline_writer *)observer;
    struct json *json = &writer->json;
    __auto_type thread = map_entry(&writer->threads, call->tid);
    if (thread->name != call->thread_name) {
        thread->name = call->thread_name;
        begin_event(json, call, 'M');
        json_string(json_key(json, "name"), "thread_name");
        json_open(json_key(json, "args"), '{');
        json_string(json_key(json, "name"), call->thread_name);
        end_event(json);
    }
    begin_event(json, call, 'X');
    add_microseconds(json_key(json, "ts"), call->start);
    add_microseconds(json_key(json, "dur"), call->end - call->start);
    buffer_add_string(json_value(json_key(json, "name")), name_of(writer, call));
    json_open(json_key(json, "args"), '{');
    json_count(json_key(json, "instructions"), call->instructions);
    if (!call->has_returned)
        json_flag(json_key(json, "returned"), false);
    end_event(json);
    output_flush_if_full(writer->output);
}

struct error *export_call_timeline(struct output *output, struct open_profile *open,
                                   struct notes *notes)
{
    const struct recording *recording = &open->recording;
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
        notes_add(notes, NOTE_MISSING_FIELD, 0,
                  "the trace has no times, so each instruction is shown as one nanosecond");

    struct timeline_writer writer = {
        .observer = {write_call}, .output = output, .json = {&output->buffer}};
    json_open(&writer.json, '{');
    json_string(json_key(&writer.json, "displayTimeUnit"), "ns");
    json_open(json_key(&writer.json, "traceEvents"), '[');
    struct error *error = open_profile_replay_calls(open, &writer.observer);
    buffer_add_string(&output->buffer, "\n]}\n");
    arena_deinit(&writer.arena);
    map_deinit(&writer.names);
    map_deinit(&writer.threads);
    return error;
}
