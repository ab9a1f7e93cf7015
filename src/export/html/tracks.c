#include "export/html/tracks.h"

#include "base/text.h"
#include "ingest/stream.h"

enum {
    MOST_SLICES = 400,
    SAMPLES_PER_SLICE = 4, // of a busy thread, at the least
    MOST_THREAD_TRACKS = 24,
    MOST_PROGRAM_TRACKS = 7
};

static const double least_busy_share = 0.005, least_chief_share = 0.05;

struct thread {
    struct thread_key {
        int32_t pid, tid;
    } key;
    const char *name; // its last, pooled
    struct cost cost; // in the first measure
    uint32_t track;
};

struct reading {
    struct stream_reader reader;
    const struct page_stacks *stacks;
    const struct tracks *tracks;
    uint64_t start; // by the samples' clock
    MAP(struct thread) threads;
    MAP(struct {
        struct slice_of_stack {
            uint32_t thread, call;
            uint16_t measure, slice;
        } key;
        struct cost cost;
    }) costs;
};

static uint32_t pack(struct cell_key cell)
{
    return cell.measure << 24 | cell.track << 16 | cell.slice;
}

// One, two or five times a power of ten.
static uint64_t round_width(uint64_t least)
{
    uint64_t power = 1;
    while (least / power >= 10)
        power *= 10;
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void divide_time(struct tracks *tracks, const struct selection *selection, uint64_t origin)
{
    struct time_span span = selection->profile->activity.span;
    const struct series *series = selection->series.items;
    uint64_t length = span.last - span.first, least = length / MOST_SLICES + 1;
    if (event_is_clock(series->event) && !series->event->times_waits) {
        uint64_t period = series->total.period / series->total.samples;
        least = MAXIMUM(least, MINIMUM(period, length / MOST_SLICES * 4) * SAMPLES_PER_SLICE);
    }
    tracks->width = round_width(least);
    tracks->start = (span.first - origin) / tracks->width * tracks->width;
    tracks->slice_count = (span.last - origin - tracks->start) / tracks->width + 1;
}

static uint32_t slice_at(const struct reading *reading, uint64_t time)
{
    uint64_t slice = (time - MINIMUM(time, reading->start)) / reading->tracks->width;
    return MINIMUM(slice, reading->tracks->slice_count - 1);
}

// A wait's time is that of its middle, and it may reach into other slices.
static void add_wait(struct reading *reading, struct slice_of_stack key,
                     const struct streamed_sample *sample)
{
    uint64_t time = sample->time - MINIMUM(sample->time, sample->period / 2), rest = sample->period;
    uint32_t middle = key.slice, last = slice_at(reading, saturating_add(time, rest));
    for (key.slice = slice_at(reading, time); key.slice <= last; key.slice++) {
        uint64_t end = reading->start + (key.slice + 1) * reading->tracks->width;
        uint64_t part = key.slice == last ? rest : MINIMUM(rest, end - time);
        if (part || key.slice == middle)
            cost_add(&map_entry(&reading->costs, key)->cost,
                     (struct cost){key.slice == middle, part});
        time += part;
        rest -= part;
    }
}

static void add_sample(struct reading *reading, const struct streamed_sample *sample,
                       uint16_t measure)
{
    __auto_type stack = map_find(&reading->stacks->sampled,
                                 (struct sampled_stack){sample->location, sample->callers});
    if (!stack) // it is not in the selection
        return;
    struct thread *thread =
        map_entry(&reading->threads, (struct thread_key){sample->pid, sample->tid});
    const char *name = sample->thread_name ? sample->thread_name : "[unknown]";
    if (text_compare(thread->name, name) != 0)
        thread->name = string_pool_add_string(reading->stacks->selection->profile->strings, name);
    struct cost cost = {1, sample->period};
    if (measure == MEASURE_FIRST)
        cost_add(&thread->cost, cost);
    struct slice_of_stack key = {.thread = vector_index(&reading->threads, thread),
                                 .call = stack->call,
                                 .measure = measure,
                                 .slice = slice_at(reading, sample->time)};
    if (reading->stacks->selection->profile->events->items[sample->event].times_waits)
        add_wait(reading, key, sample);
    else
        cost_add(&map_entry(&reading->costs, key)->cost, cost);
}

static bool take(struct stream_reader *reader, const struct streamed_sample *const *samples,
                 size_t count)
{
    struct reading *reading = (struct reading *)reader;
    const struct page_stacks *stacks = reading->stacks;
    for (size_t i = 0; i < count; i++) {
        for (size_t measure = 0; measure < stacks->measure_count; measure++) {
            if (stacks->selection->series_of_event[samples[i]->event] == stacks->series[measure])
                add_sample(reading, samples[i], measure);
        }
    }
    return true;
}

static void join(struct tracks *tracks, uint32_t id, struct thread *thread, const char *name)
{
    if (id == tracks->tracks.count)
        vector_push(&tracks->tracks,
                    (struct track){.name = name, .pid = thread->key.pid, .tid = thread->key.tid});
    struct track *track = &tracks->tracks.items[id];
    if (track->thread_count++)
        track->tid = UNKNOWN_TASK;
    if (track->pid != thread->key.pid)
        track->pid = UNKNOWN_TASK;
    thread->track = id;
}

typedef VECTOR(struct thread *) thread_list;

static int compare_ids(const void *first, const void *second)
{
    struct thread_key a = (*(struct thread *const *)first)->key;
    struct thread_key b = (*(struct thread *const *)second)->key;
    return a.pid != b.pid ? COMPARE(a.pid, b.pid) : COMPARE(a.tid, b.tid);
}

static int compare_costs(const void *first, const void *second)
{
    int order = cost_compare((*(struct thread *const *)first)->cost,
                             (*(struct thread *const *)second)->cost);
    return order ? order : compare_ids(first, second);
}

// Those that did much come first, since a window shows only about ten.
static int compare_tracks(const void *first, const void *second, void *total)
{
    const struct thread *a = *(struct thread *const *)first, *b = *(struct thread *const *)second;
    int order = COMPARE(cost_share(b->cost, *(struct cost *)total) >= least_chief_share,
                        cost_share(a->cost, *(struct cost *)total) >= least_chief_share);
    return order ? order : compare_ids(first, second);
}

struct program {
    const char *key; // the name of a process's first thread
    struct cost cost;
    thread_list threads;
};

static int compare_programs(const void *first, const void *second)
{
    const struct program *a = first, *b = second;
    int order = cost_compare(a->cost, b->cost);
    return order ? order : strcmp(a->key, b->key);
}

// A build's thousand compilers make one track, as do a server's thousand threads.
static void group_by_program(struct tracks *tracks, const struct reading *reading,
                             const thread_list *threads)
{
    SCOPED_MAP MAP(struct {
        int32_t key;
        const struct thread *first;
    }) processes = {0};
    vector_each(thread, &reading->threads) {
        __auto_type process = map_entry(&processes, thread->key.pid);
        if (!process->first || thread->key.tid < process->first->key.tid)
            process->first = thread;
    }
    SCOPED_MAP MAP(struct program) programs = {0};
    vector_each(thread, threads) {
        const char *name = map_find(&processes, (*thread)->key.pid)->first->name;
        struct program *program = map_entry(&programs, name);
        cost_add(&program->cost, (*thread)->cost);
        vector_push(&program->threads, *thread);
    }
    vector_sort(&programs, compare_programs);
    size_t first = tracks->tracks.count;
    vector_each(program, &programs) {
        size_t rank = MINIMUM(vector_index(&programs, program), MOST_PROGRAM_TRACKS);
        const char *name =
            program->threads.count == 1 ? program->threads.items[0]->name : program->key;
        vector_each(thread, &program->threads)
            join(tracks, first + rank, *thread, rank < MOST_PROGRAM_TRACKS ? name : NULL);
        vector_deinit(&program->threads);
    }
}

static void choose_tracks(struct tracks *tracks, struct reading *reading)
{
    SCOPED_VECTOR thread_list threads = {0}, busy = {0}, others = {0};
    vector_each(thread, &reading->threads)
        vector_push(&threads, thread);
    vector_sort(&threads, compare_costs);
    struct cost total = selection_total(reading->stacks->selection);
    vector_each(thread, &threads) {
        bool is_busy = threads.count <= MOST_THREAD_TRACKS ||
                       (busy.count < MOST_THREAD_TRACKS &&
                        cost_share((*thread)->cost, total) >= least_busy_share);
        vector_push(is_busy ? &busy : &others, *thread);
    }
    vector_sort_with(&busy, compare_tracks, &total);
    vector_each(thread, &busy)
        join(tracks, tracks->tracks.count, *thread, (*thread)->name);
    group_by_program(tracks, reading, &others);
}

static bool has_every_sample(const struct reading *reading)
{
    uint64_t samples = 0;
    vector_each(thread, &reading->threads)
        samples += thread->cost.samples;
    return samples == selection_total(reading->stacks->selection).samples;
}

void tracks_init(struct tracks *tracks, const struct open_profile *open,
                 const struct page_stacks *stacks)
{
    *tracks = (struct tracks){0};
    const struct selection *selection = stacks->selection;
    struct time_span span = selection->profile->activity.span;
    if (!(open->dimensions & BY_SAMPLE) || !selection_total(selection).samples ||
        span.first == span.last)
        return;
    uint64_t origin = recording_time_span(&open->recording).first;
    uint64_t zero = open->recording.inputs.items[0]->clock.date_of_zero;
    tracks->date = zero ? zero + origin : 0;
    divide_time(tracks, selection, origin);
    struct reading reading = {
        .reader = {take}, .stacks = stacks, .tracks = tracks, .start = origin + tracks->start};
    recording_stream(&open->recording, &open->count_request.filter, selection->profile,
                     &reading.reader);
    if (has_every_sample(&reading)) { // those that come from a trace are not streamed
        choose_tracks(tracks, &reading);
        vector_each(entry, &reading.costs) {
            struct cell_key cell = {.measure = entry->key.measure,
                                    .track = reading.threads.items[entry->key.thread].track,
                                    .slice = entry->key.slice};
            vector_push(
                &tracks->portions,
                (struct portion){.cell = pack(cell), .call = entry->key.call, .cost = entry->cost});
        }
    }
    map_deinit(&reading.threads);
    map_deinit(&reading.costs);
    portions_merge(&tracks->portions);
}

void tracks_deinit(struct tracks *tracks)
{
    vector_deinit(&tracks->tracks);
    vector_deinit(&tracks->portions);
}

void tracks_coarsen(struct tracks *tracks)
{
    tracks->width *= 2;
    tracks->slice_count = (tracks->slice_count + 1) / 2;
    vector_each(portion, &tracks->portions) {
        struct cell_key cell = cell_of(portion);
        cell.slice /= 2;
        portion->cell = pack(cell);
    }
    portions_merge(&tracks->portions);
}
