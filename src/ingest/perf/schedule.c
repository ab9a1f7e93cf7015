#include "ingest/perf/schedule.h"

#include "base/sort.h"
#include "format/perf/off_cpu.h"

enum step_kind {
    STEP_FORK,
    STEP_EXEC,
    STEP_EXIT,
    STEP_IN,
    STEP_BLOCKED,
    STEP_PREEMPTED,
    STEP_SAMPLE,
    STEP_SWITCH_SAMPLE, // of the switch that comes next
    STEP_SIGHTING,
    STEP_START, // of the recording, for all threads
    STEP_STOP,
};

struct step {
    enum step_kind kind;
    uint32_t sighting;
    int32_t pid, tid;
    uint64_t period;
    struct bytes record;
};

struct thread_progress {
    int32_t key; // the tid
    uint32_t thread;
    enum {
        THREAD_NEW, // to this map
        THREAD_UNKNOWN,
        THREAD_RUNNING,
        THREAD_WAITING,
        THREAD_ENDED
    } state;
    uint64_t since;
    struct wait_stack last_sample, switch_sample; // since it began to run
    struct wait wait;
    uint64_t seen_until; // the wait's stack is right only if it lasted this long
};

struct scheduler {
    struct schedule *schedule;
    const struct carried *carried;
    VECTOR(struct step) steps;
    VECTOR(struct sort_item) order;
    MAP(struct thread_progress) threads;
    uint64_t started;
    bool is_stopped;
};

static void scheduler_deinit(struct scheduler *scheduler)
{
    vector_deinit(&scheduler->steps);
    vector_deinit(&scheduler->order);
    map_deinit(&scheduler->threads);
}

static void add_step(struct scheduler *scheduler, uint64_t time, struct step step)
{
    // Each CPU's idle thread has id 0, and records that describe the past have time 0.
    if (time == 0 || (step.tid <= 0 && step.kind < STEP_START))
        return;
    vector_push(&scheduler->order, (struct sort_item){time, scheduler->steps.count});
    vector_push(&scheduler->steps, step);
}

static void add_sample(struct scheduler *scheduler, const struct perf_header *header,
                       const struct perf_record *record, const bool *is_timer)
{
    uint32_t event = perf_event_of_sample(header, record);
    if (event == NO_ID ||
        !(is_timer[event] || perf_event_is_switches(&header->events.items[event])))
        return;
    struct sample sample;
    perf_parse_sample(&header->events.items[event].attribute, record, &sample);
    add_step(scheduler, sample.time,
             (struct step){.kind = is_timer[event] ? STEP_SAMPLE : STEP_SWITCH_SAMPLE,
                           .pid = sample.pid,
                           .tid = sample.tid,
                           .period = sample.period,
                           .record = {record->body.data - RECORD_HEADER_SIZE,
                                      record->body.size + RECORD_HEADER_SIZE}});
}

static void add_record(struct scheduler *scheduler, const struct perf_header *header,
                       const struct perf_record *record)
{
    struct perf_thread_switch change;
    struct perf_fork task; // an exit has the same fields
    struct perf_comm comm;
    struct step step;
    if (perf_parse_thread_switch(header, record, &change))
        step = (struct step){.kind = !change.is_out        ? STEP_IN
                                     : change.is_preempted ? STEP_PREEMPTED
                                                           : STEP_BLOCKED,
                             .pid = change.pid,
                             .tid = change.tid};
    else if ((record->type == RECORD_FORK || record->type == RECORD_EXIT) &&
             perf_parse_fork(record, &task))
        step = (struct step){.kind = record->type == RECORD_FORK ? STEP_FORK : STEP_EXIT,
                             .pid = task.pid,
                             .tid = task.tid};
    else if (record->type == RECORD_COMM && perf_parse_comm(record, &comm) && comm.is_exec)
        step = (struct step){.kind = STEP_EXEC, .pid = comm.pid, .tid = comm.tid};
    else
        return;
    add_step(scheduler, perf_record_time(header, record), step);
}

static void list_steps(struct scheduler *scheduler, const struct perf_reader *reader,
                       const bool *is_timer)
{
    const struct carried *carried = scheduler->carried;
    vector_each(timing, &carried->timings)
        add_step(scheduler, timing->time,
                 (struct step){.kind = timing->is_on ? STEP_START : STEP_STOP});
    vector_each(records, &reader->streams) {
        struct cursor stream = cursor_over(*records, reader->header.swapped);
        for (struct perf_record record; perf_record_next(&stream, &record);) {
            if (record.type == RECORD_SAMPLE)
                add_sample(scheduler, &reader->header, &record, is_timer);
            else
                add_record(scheduler, &reader->header, &record);
        }
    }
    vector_each(sighting, &carried->sightings)
        add_step(scheduler, sighting->from,
                 (struct step){.kind = STEP_SIGHTING,
                               .sighting = vector_index(&carried->sightings, sighting),
                               .pid = sighting->pid,
                               .tid = sighting->tid});
    sort_by_key(scheduler->order.items, scheduler->order.count);
}

static struct scheduled_thread *totals_of(const struct scheduler *scheduler,
                                          const struct thread_progress *thread)
{
    return &scheduler->schedule->threads.items[thread->thread];
}

static void enter_state(struct thread_progress *thread, unsigned state, uint64_t time)
{
    *thread = (struct thread_progress){
        .key = thread->key, .thread = thread->thread, .state = state, .since = time};
}

static void begin_wait(struct thread_progress *thread, uint64_t time, enum wait_kind kind,
                       struct wait_stack stack)
{
    enter_state(thread, THREAD_WAITING, time);
    thread->wait =
        (struct wait){.start = time, .thread = thread->thread, .kind = kind, .stack = stack};
}

static void end_wait(struct scheduler *scheduler, const struct thread_progress *thread,
                     uint64_t time)
{
    if (thread->state != THREAD_WAITING || time == thread->since)
        return;
    struct wait *wait = vector_push(&scheduler->schedule->waits, thread->wait);
    wait->duration = time - wait->start;
    if (time < thread->seen_until) {
        wait->kind = WAIT_UNSEEN;
        wait->stack = (struct wait_stack){0};
    }
}

static void end_run(struct scheduler *scheduler, const struct thread_progress *thread,
                    uint64_t time)
{
    if (thread->state != THREAD_RUNNING)
        return;
    struct scheduled_thread *totals = totals_of(scheduler, thread);
    totals->first_ran = totals->running ? totals->first_ran : thread->since;
    totals->running += time - thread->since;
    totals->last_ran = time;
}

static void stop_all(struct scheduler *scheduler, uint64_t time)
{
    vector_each(thread, &scheduler->threads) {
        // Of a new thread that was not to be recorded, only the fork is known.
        if (thread->wait.kind != WAIT_CPU || totals_of(scheduler, thread)->running)
            end_wait(scheduler, thread, time);
        // A thread that execs takes over the id of the first, and its own is not heard of again.
        if (thread->last_sample.source)
            end_run(scheduler, thread, thread->last_sample.time);
        thread->state = THREAD_UNKNOWN;
    }
    scheduler->is_stopped = true;
}

static struct thread_progress *thread_of(struct scheduler *scheduler, const struct step *step)
{
    struct thread_progress *thread = map_entry(&scheduler->threads, step->tid);
    if (thread->state == THREAD_NEW || step->kind == STEP_FORK) {
        thread->thread = scheduler->schedule->threads.count;
        thread->state = THREAD_UNKNOWN;
        vector_push(&scheduler->schedule->threads,
                    (struct scheduled_thread){.pid = step->pid, .tid = step->tid});
    }
    // Its first step shows what it has been doing since the recording started.
    if (thread->state == THREAD_UNKNOWN && (step->kind == STEP_IN || step->kind == STEP_SIGHTING))
        begin_wait(thread, scheduler->started, WAIT_UNSEEN, (struct wait_stack){0});
    return thread;
}

static void take_sighting(struct thread_progress *thread, const struct carried_sighting *sighting)
{
    if (thread->state != THREAD_WAITING || thread->wait.kind != WAIT_UNSEEN)
        return;
    thread->seen_until = sighting->until;
    thread->wait.kind = sighting->kind < WAIT_KINDS ? sighting->kind : WAIT_OTHER_CALL;
    thread->wait.stack = (struct wait_stack){
        .source = STACK_IN_SIGHTING, .bytes = sighting->chain, .time = sighting->from};
}

// Records can be lost, so any step may come in any state. Time whose end is unknown is left out.
static void take_thread_step(struct scheduler *scheduler, const struct step *step, uint64_t time)
{
    struct thread_progress *thread = thread_of(scheduler, step);
    if (thread->state == THREAD_ENDED && step->kind != STEP_EXEC)
        return; // the kernel still runs it for a moment
    struct wait_stack here = {.source = STACK_IN_SAMPLE, .bytes = step->record, .time = time};
    switch (step->kind) {
    case STEP_FORK: begin_wait(thread, time, WAIT_CPU, (struct wait_stack){0}); break;
    case STEP_IN:
        end_wait(scheduler, thread, time);
        enter_state(thread, THREAD_RUNNING, time);
        break;
    case STEP_BLOCKED:
        end_run(scheduler, thread, time);
        begin_wait(thread, time, WAIT_UNSEEN, thread->switch_sample);
        break;
    case STEP_PREEMPTED:
        end_run(scheduler, thread, time);
        begin_wait(thread, time, WAIT_CPU,
                   thread->switch_sample.source ? thread->switch_sample : thread->last_sample);
        break;
    case STEP_EXIT:
        end_run(scheduler, thread, time);
        enter_state(thread, THREAD_ENDED, time);
        break;
    case STEP_SIGHTING:
        take_sighting(thread, &scheduler->carried->sightings.items[step->sighting]);
        break;
    default:
        if (thread->state != THREAD_RUNNING)
            enter_state(thread, THREAD_RUNNING, time);
        if (step->kind == STEP_SWITCH_SAMPLE)
            thread->switch_sample = here;
        if (step->kind == STEP_SAMPLE) {
            uint64_t *sampled = &totals_of(scheduler, thread)->sampled_period;
            *sampled = saturating_add(*sampled, step->period);
            thread->last_sample = here;
        }
    }
}

void schedule_init(struct schedule *schedule, const struct input *input, const bool *is_timer)
{
    *schedule = (struct schedule){0};
    SCOPED(scheduler_deinit)
    struct scheduler scheduler = {.schedule = schedule, .carried = &input->carried};
    list_steps(&scheduler, input->reader, is_timer);
    if (!scheduler.order.count)
        return;
    schedule->span =
        (struct time_span){scheduler.order.items->key, vector_last(&scheduler.order)->key};
    scheduler.started = schedule->span.first;
    scheduler.is_stopped = input->carried.timings.count > 0;
    vector_each(item, &scheduler.order) {
        const struct step *step = &scheduler.steps.items[item->index];
        if (step->kind == STEP_START && scheduler.is_stopped) {
            scheduler.started = item->key;
            scheduler.is_stopped = false;
        } else if (step->kind == STEP_STOP && !scheduler.is_stopped) {
            stop_all(&scheduler, item->key);
        } else if (step->kind < STEP_START && !scheduler.is_stopped) {
            take_thread_step(&scheduler, step, item->key);
        }
    }
    stop_all(&scheduler, schedule->span.last);
}

void schedule_deinit(struct schedule *schedule)
{
    vector_deinit(&schedule->threads);
    vector_deinit(&schedule->waits);
}
