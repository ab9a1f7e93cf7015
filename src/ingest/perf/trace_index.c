// Which trace a file holds, where its bytes lie, and which thread each CPU ran when.
#include "base/sort.h"
#include "base/text.h"
#include "ingest/perf/trace.h"

static const struct perf_reader *reader_of(const struct perf_trace *trace)
{
    return trace->input->reader;
}

static void note_thread(struct perf_trace *trace, const struct perf_record *record)
{
    struct perf_comm comm;
    struct perf_fork fork;
    if (record->type == RECORD_COMM && perf_parse_comm(record, &comm))
        map_entry(&trace->processes, comm.tid)->pid = comm.pid;
    else if (record->type == RECORD_FORK && perf_parse_fork(record, &fork))
        map_entry(&trace->processes, fork.tid)->pid = fork.pid;
}

// Where a trace has no times, it is taken to have run after all that the file has before it.
static void add_spans(struct perf_trace *trace)
{
    const struct perf_reader *reader = reader_of(trace);
    const struct side_record *side = reader->side_records.items;
    size_t seen = 0;
    uint64_t latest = 1;
    vector_each(own, &reader->trace_records) {
        struct trace_span span = {.position = own->position};
        if (own->record.type != RECORD_AUXTRACE || !perf_parse_trace_data(&own->record, &span.data))
            continue;
        for (; seen < reader->side_records.count && side[seen].position < own->position; seen++)
            latest = MAXIMUM(latest, perf_record_time(&reader->header, &side[seen].record));
        span.moment = reader->has_times ? latest : own->position;
        vector_push(&trace->spans, span);
    }
}

static int compare_spans(const void *first, const void *second)
{
    const struct trace_span *a = first, *b = second;
    return a->data.buffer != b->data.buffer ? COMPARE(a->data.buffer, b->data.buffer)
                                            : COMPARE(a->position, b->position);
}

// Padding overlaps the next span, and so does a snapshot that was taken soon after another.
static void join_spans(struct perf_trace *trace)
{
    vector_sort(&trace->spans, compare_spans);
    for (size_t i = 1; i < trace->spans.count; i++) {
        struct perf_trace_data *before = &trace->spans.items[i - 1].data;
        struct trace_span *span = &trace->spans.items[i];
        uint64_t distance = span->data.offset - before->offset;
        span->continues =
            span->data.buffer == before->buffer && distance > 0 && distance <= before->bytes.size;
        if (span->continues)
            before->bytes.size = distance;
    }
}

static int compare_turns(const void *first, const void *second)
{
    const struct cpu_turn *a = first, *b = second;
    return a->since != b->since ? COMPARE(a->since, b->since) : COMPARE(a->tid, b->tid);
}

// Tracing starts again before the kernel says who came in, so a turn begins when the last ended.
static void add_turns(struct perf_trace *trace)
{
    const struct perf_reader *reader = reader_of(trace);
    vector_each(own, &reader->trace_records) {
        uint32_t type = own->record.type;
        if (type != RECORD_SWITCH && type != RECORD_SWITCH_CPU_WIDE && type != RECORD_TRACE_START)
            continue;
        struct perf_switch change = perf_parse_switch(&reader->header, &own->record);
        struct cpu_history *cpu = map_entry(&trace->cpus, change.cpu);
        vector_push(&cpu->turns,
                    (struct cpu_turn){.since = perf_record_time(&reader->header, &own->record),
                                      .pid = change.pid,
                                      .tid = change.tid});
    }
    vector_each(cpu, &trace->cpus) {
        vector_sort(&cpu->turns, compare_turns);
        struct cpu_turn *turns = cpu->turns.items;
        for (size_t i = cpu->turns.count; i-- > 0;) {
            size_t known = i + 1 < cpu->turns.count ? i + 1 : i - (i > 0);
            if (turns[i].tid == UNKNOWN_TASK)
                turns[i] = (struct cpu_turn){
                    .since = turns[i].since, .pid = turns[known].pid, .tid = turns[known].tid};
        }
    }
}

struct cpu_turn perf_trace_thread(const struct perf_trace *trace, const struct trace_span *span,
                                  uint64_t time, uint64_t *until)
{
    *until = UINT64_MAX;
    const struct cpu_history *cpu = map_find(&trace->cpus, span->data.cpu);
    if (!cpu || span->data.cpu == UNKNOWN_CPU || !trace->has_times) {
        __auto_type process = map_find(&trace->processes, span->data.tid);
        return (struct cpu_turn){
            .since = 0, .pid = process ? process->pid : span->data.tid, .tid = span->data.tid};
    }
    size_t next = count_up_to(cpu->turns.items, cpu->turns.count, since, time);
    next += next == 0;
    if (next < cpu->turns.count)
        *until = cpu->turns.items[next].since - 1;
    return cpu->turns.items[next - 1];
}

static bool is_own_event(const struct perf_trace *trace, const struct perf_attribute *attribute)
{
    enum {
        SOFTWARE_DUMMY = 9
    };
    return (trace->info.hardware && attribute->type == trace->info.event_type) ||
           perf_samples_are_branches(attribute) ||
           (attribute->type == TYPE_SOFTWARE && attribute->config == SOFTWARE_DUMMY);
}

// A recorded event keeps its name for itself.
static uint32_t add_event(const struct perf_trace *trace, struct catalog *catalog, const char *name)
{
    vector_each(known, &catalog->events) {
        if (!known->is_traced && text_equals(known->bare_name, name))
            name = arena_format(&catalog->strings.arena, "traced-%s", name);
    }
    return event_list_add(&catalog->events,
                          (struct event){.name = name,
                                         .is_precise = true,
                                         .is_traced = true,
                                         .has_cpus = trace->cpus.count > 0,
                                         .has_traced_stacks = true,
                                         .last_input = trace->input->number},
                          &catalog->strings);
}

static struct error *add_events(struct perf_trace *trace, struct catalog *catalog)
{
    const struct perf_reader *reader = reader_of(trace);
    if (catalog->events.count + sizeof(struct trace_events) / sizeof(uint32_t) > MAX_EVENT_COUNT)
        return too_many_events();
    vector_each(own, &reader->header.events) {
        struct event *event =
            &catalog->events
                 .items[reader->event_ids.items[vector_index(&reader->header.events, own)]];
        if (trace->has_times && reader->has_times && !is_own_event(trace, &own->attribute) &&
            !event_has_stacks(event) && !event->has_branches && !event->has_memory_accesses)
            trace->source.lends_stacks = event->has_traced_stacks = true;
    }
    struct trace_events *events = &trace->source.events;
    events->instructions = add_event(trace, catalog, "instructions");
    catalog->events.items[events->instructions].has_branches = true;
    events->calls = add_event(trace, catalog, "calls");
    catalog->events.items[events->calls].counts_calls = true;
    events->time = trace->has_times ? add_event(trace, catalog, TRACED_TIME) : NO_ID;
    return NULL;
}

static void note_undecoded(const struct input *input, uint32_t hardware, struct notes *notes)
{
    const char *what = hardware == TRACE_CORESIGHT ? "a CoreSight trace"
                       : hardware == TRACE_ARM_SPE ? "an Arm SPE trace"
                                                   : "a hardware trace of another kind";
    // SPE holds samples, not every branch.
    const char *kinds = hardware == TRACE_CORESIGHT ? "b" : "i1i";
    SCOPED_BUFFER struct buffer path = {0};
    buffer_add_shell_word(&path, input->path);
    notes_add(
        notes, NOTE_UNDECODED_TRACE, 0,
        "%s holds %s, which is not counted; convert it with `perf inject --itrace=%s -i %s -o "
        "decoded.data` and read that",
        input_name(input), what, kinds, buffer_string(&path));
}

static struct error *index_hardware(struct perf_trace *trace)
{
    const struct perf_reader *reader = reader_of(trace);
    vector_each(event, &reader->header.events) {
        if (event->attribute.type == trace->info.event_type)
            trace->config = event->attribute.config;
    }
    vector_each(side, &reader->side_records)
        note_thread(trace, &side->record);
    join_spans(trace);
    add_turns(trace);
    if (trace->info.hardware == TRACE_INTEL_PT)
        return perf_index_pt(trace);
    perf_index_bts(trace);
    return NULL;
}

struct error *perf_index_trace(struct input *input, struct catalog *catalog)
{
    struct perf_reader *reader = input->reader;
    struct perf_trace *trace = reader->trace = allocate(1, sizeof *trace);
    *trace = (struct perf_trace){.input = input, .images = &catalog->images};
    uint64_t truncations = 0;
    vector_each(own, &reader->trace_records) {
        if (own->record.type == RECORD_AUXTRACE_INFO)
            trace->info = perf_parse_trace_info(&own->record);
        truncations += own->record.type == RECORD_AUX && perf_trace_was_truncated(&own->record);
    }
    add_spans(trace);

    uint32_t hardware = trace->info.hardware;
    perf_index_branch_samples(trace);
    if (trace->spans.count && !trace->source.pieces.count) {
        struct error *error = NULL;
        if (hardware != TRACE_INTEL_PT && hardware != TRACE_INTEL_BTS)
            note_undecoded(input, hardware, &catalog->notes);
        else if ((error = index_hardware(trace)))
            notes_add(&catalog->notes, NOTE_UNDECODED_TRACE, 0, "%s: %s", input_name(input),
                      error->message);
        error_destroy(error);
    }
    if (truncations)
        notes_add(&catalog->notes, NOTE_TRACE_GAP, 0,
                  "the trace's buffer was full %ju time%s while %s was recorded, and what ran then "
                  "is lost; record with a larger one (-m,64M)",
                  (uintmax_t)truncations, plural_ending(truncations), input_name(input));
    if (!trace->source.pieces.count)
        return NULL;
    input->trace = &trace->source;
    return add_events(trace, catalog);
}

void perf_trace_destroy(struct perf_trace *trace)
{
    if (!trace)
        return;
    vector_each(cpu, &trace->cpus)
        vector_deinit(&cpu->turns);
    map_deinit(&trace->cpus);
    map_deinit(&trace->processes);
    vector_deinit(&trace->spans);
    vector_deinit(&trace->pieces);
    vector_deinit(&trace->source.pieces);
    free(trace);
}
