#include "record/recorder.h"

#include "base/file.h"
#include "base/sort.h"
#include "format/perf/sample.h"
#include "ingest/perf/unsampled.h"
#include "record/control/size_limit.h"
#include "record/machine.h"
#include "record/recorder_private.h"
#include "record/refusal.h"
#include "record/stacks/copy_budget.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

// Code and a container's files can only be read while their process lives, so the buffers are
// emptied long before they fill, and sooner still while there is something new to find.
enum {
    ROUND_INTERVAL = 10 * MILLISECOND,
    EAGER_ROUND_INTERVAL = 2 * MILLISECOND,
    EAGER_SPAN = 50 * MILLISECOND,
    FLUSH_INTERVAL = 100 * MILLISECOND,
    FLUSH_SIZE = 256 << 10,
    CATCH_UP_INTERVAL = 500 * MILLISECOND
};

static void recorder_deinit(struct recorder *recorder)
{
    wait_sampler_deinit(&recorder->waits);
    tracker_deinit(&recorder->tracker);
    usage_deinit(&recorder->usage);
    data_file_deinit(&recorder->file);
    drainer_deinit(&recorder->drainer);
    sampler_deinit(&recorder->sampler);
    child_deinit(&recorder->child);
    exact_recorder_deinit(&recorder->exact);
    runtimes_deinit(&recorder->runtimes);
    plan_deinit(&recorder->plan);
    target_deinit(&recorder->target);
    sampling_schedule_deinit(&recorder->schedule);
    control_channel_deinit(&recorder->channel);
    close_variable(&recorder->signals);
    buffer_deinit(&recorder->drained);
    buffer_deinit(&recorder->held_back);
    vector_deinit(&recorder->order);
}

// After the fork, so that the command starts with the signals as we found them.
static int catch_signals(void)
{
    sigset_t caught;
    sigemptyset(&caught);
    sigaddset(&caught, SIGCHLD);
    sigaddset(&caught, SIGINT);
    sigaddset(&caught, SIGTERM);
    struct sigaction hang_up;
    sigaction(SIGHUP, NULL, &hang_up);
    if (hang_up.sa_handler != SIG_IGN) // as under nohup
        sigaddset(&caught, SIGHUP);
    sigprocmask(SIG_BLOCK, &caught, NULL);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    return signalfd(-1, &caught, SFD_NONBLOCK | SFD_CLOEXEC);
}

// A machine's processes take a while to read. Samples of that time would lengthen the recording
// beyond what was asked for, and could be of a process that ended before its turn.
static void drop_early_samples(struct recorder *recorder)
{
    SCOPED_BUFFER struct buffer early = {0};
    drainer_take(&recorder->drainer, &early);
    struct cursor stream = cursor_over(bytes_of_buffer(&early), false);
    for (struct perf_record record; perf_record_next(&stream, &record);) {
        if (record.type != RECORD_SAMPLE)
            buffer_add(&recorder->drained, record.body.data - RECORD_HEADER_SIZE,
                       RECORD_HEADER_SIZE + record.body.size);
    }
}

static void describe_what_runs(struct recorder *recorder)
{
    struct target *target = &recorder->target;
    if (recorder->plan.samples_kernel)
        kernel_write_mappings(&recorder->tracker.kernel, &recorder->file, recorder->warn);
    if (target->kind == TARGET_COMMAND)
        return tracker_add_command(&recorder->tracker, recorder->child.pid);
    // In this order nothing that is mapped meanwhile goes unseen.
    sampler_switch(&recorder->sampler, true);
    target_list_processes(target);
    vector_each(pid, &target->processes)
        tracker_add_running(&recorder->tracker, *pid);
    drop_early_samples(recorder);
}

// A thread that starts between the listing and its creator's events would have none. One that
// starts later inherits them, and looks just the same. So all are opened again until no thread is
// new.
static struct error *open_for_all_threads(struct recorder *recorder)
{
    enum {
        MOST_ATTEMPTS = 8
    };
    bool may_shrink = !recorder->request->buffer_size;
    for (unsigned attempt = 1;; attempt++) {
        TRY(sampler_init(&recorder->sampler, &recorder->plan, &recorder->target, may_shrink));
        if (attempt == MOST_ATTEMPTS || !target_list_threads(&recorder->target))
            return NULL;
        sampler_deinit(&recorder->sampler);
    }
}

// Only the attempt shows how large the buffers may be, since all of a user's recorders share a
// limit.
static struct error *open_events(struct recorder *recorder)
{
    struct sampler *sampler = &recorder->sampler;
    TRY(open_for_all_threads(recorder));
    if (!plan_fit_copies(&recorder->plan, recorder->request, sampler->ring_size,
                         recorder->target.sampled.cpus.count, recorder->warn))
        return NULL;
    sampler_deinit(sampler);
    return open_for_all_threads(recorder);
}

static struct error *start(struct recorder *recorder, const char *path)
{
    const struct record_request *request = recorder->request;
    TRY(control_channel_init(&recorder->channel, request->control));
    TRY(sampling_schedule_init(&recorder->schedule, request));
    if (request->max_size)
        TRY(size_limit_parse(request->max_size, &recorder->size_limit));
    if (request->saves_no_code && request->saves_all_code)
        return error_usage("give either --no-save-code or --save-all-code");
    if (request->wants_exact)
        TRY(exact_recorder_init(&recorder->exact, request));
    TRY(target_init(&recorder->target, request));
    TRY(plan_init(&recorder->plan, request, &recorder->target, recorder->schedule.starts_paused,
                  recorder->warn));
    runtimes_init(&recorder->runtimes, request, &recorder->target, recorder->warn);
    if (request->command.count)
        TRY(child_init(&recorder->child, &request->command, &recorder->exact.relay.streams));
    target_set_command(&recorder->target, recorder->child.pid);
    recorder->signals = catch_signals();
    relay_start(&recorder->exact.relay);
    TRY(open_events(recorder));
    if (recorder->sampler.refused_child)
        warn_format(recorder->warn,
                    "children that belong to another user or have more privileges, such as %d, are "
                    "left out; for them, run `sudo hotloop record`",
                    recorder->sampler.refused_child);
    sampler_wake_on(&recorder->sampler, recorder->signals);
    if (request->control)
        sampler_wake_on(&recorder->sampler, recorder->channel.commands);
    drainer_init(&recorder->drainer, &recorder->sampler);
    TRY(data_file_init(&recorder->file, path, &recorder->plan));
    if (!request->max_size)
        recorder->size_limit = default_size_limit(recorder->file.descriptor);
    tracker_init(&recorder->tracker, &recorder->file, &recorder->runtimes, request, recorder->warn);
    runtimes_attach(&recorder->runtimes);
    describe_what_runs(recorder);
    if (request->wants_off_cpu)
        wait_sampler_init(&recorder->waits, &recorder->tracker, recorder->warn);
    after_switching(recorder);

    // An earlier recording stays in its place until this one is sure to be made.
    if (request->command.count)
        TRY(child_release(&recorder->child));
    struct error *error = data_file_publish(&recorder->file);
    if (error)
        child_signal(&recorder->child, SIGTERM);
    return error;
}

static uint64_t time_of(const struct perf_header *events, const struct perf_record *record)
{
    // The events of a recording all have their fixed fields in the same places.
    return record->type == RECORD_SAMPLE
               ? perf_sample_time(&events->events.items->attribute.layout, record)
               : perf_record_time(events, record);
}

void take_round(struct recorder *recorder, uint64_t time)
{
    drainer_take(&recorder->drainer, &recorder->drained);
    struct bytes drained = bytes_of_buffer(&recorder->drained);
    struct cursor stream = cursor_over(drained, false);
    struct perf_record record;
    recorder->order.count = 0;
    for (size_t at = 0; perf_record_next(&stream, &record); at = drained.size - stream.left)
        vector_push(&recorder->order,
                    (struct sort_item){time_of(&recorder->file.events, &record), at});
    sort_by_key(recorder->order.items, recorder->order.count);

    vector_each(item, &recorder->order) {
        stream = cursor_over(bytes_from(drained, item->index), false);
        perf_record_next(&stream, &record);
        if (item->key <= time) {
            recorder->usage.ended_threads +=
                record.type == PERF_RECORD_EXIT && (recorder->usage.is_on || recorder->has_stopped);
            tracker_add_record(&recorder->tracker, &record, item->key);
            wait_sampler_add_record(&recorder->waits, &record, item->key);
        } else {
            buffer_add(&recorder->held_back, drained.data + item->index,
                       RECORD_HEADER_SIZE + record.body.size);
        }
    }
    recorder->drained.count = 0;
    buffer_add(&recorder->drained, recorder->held_back.items, recorder->held_back.count);
    recorder->held_back.count = 0;
    usage_watch_thread(&recorder->usage, recorder->tracker.sampled_thread);
    recorder->tracker.sampled_thread = 0;
    wait_sampler_look(&recorder->waits);
    if (tracker_save_code(&recorder->tracker))
        recorder->eager_until = monotonic_time() + EAGER_SPAN;
}

static void write_if_due(struct recorder *recorder, uint64_t now)
{
    struct data_file *file = &recorder->file;
    if (now >= recorder->next_catch_up) {
        tracker_catch_up(&recorder->tracker);
        target_check_cpus(&recorder->target, recorder->warn);
        recorder->next_catch_up = now + CATCH_UP_INTERVAL;
    }
    if (file->records.count >= (now >= recorder->next_flush ? 1 : FLUSH_SIZE)) {
        perf_write_round(&file->records);
        data_file_flush(file);
        recorder->next_flush = now + FLUSH_INTERVAL;
    }
}

static bool is_over(const struct recorder *recorder)
{
    enum {
        LAST_REQUEST = 3 // the signal, SIGTERM, and then the command is left to itself
    };
    if (recorder->request->command.count)
        return !recorder->child.pid || recorder->stop_requests >= LAST_REQUEST;
    return recorder->has_stopped || !recorder->sampler.running || recorder->file.failure;
}

// Several events may have to take turns at a counter, so their samples say nothing of time.
static void carry_usage(struct recorder *recorder)
{
    uint64_t faults = recorder->plan.adds_faults ? recorder->tracker.of_last_event : 0;
    struct carried_usage usage =
        usage_beside_samples(&recorder->usage, &recorder->plan.events.items->attribute,
                             recorder->tracker.samples - faults + recorder->tracker.lost);
    if (recorder->plan.wanted_count > 1 || recorder->file.failure ||
        !(usage.used + usage.in_kernel))
        return;
    carried_write_usage(&recorder->file.carried, &usage);
    if (recorder->request->is_explained_next) // which gives the same note
        return;
    SCOPED_NOTES struct notes notes = {0};
    note_unsampled_time(&usage, recorder->file.path, &notes);
    vector_each(note, &notes)
        recorder->warn(note->message);
}

// The clock is measured last, when the core is least likely to be still slow from idling.
static void carry_machine(struct recorder *recorder)
{
    struct machine machine = describe_machine();
    if (recorder->request->wants_registers)
        machine.cycles_per_ns = measure_cycles_per_ns();
    carried_write_machine(&recorder->file.carried, &machine);
}

// Zero if there is none. One that sleeps, as a daemon does, is no work that the recording misses.
static int32_t find_busy_process(const struct tracker *tracker)
{
    SCOPED_BUFFER struct buffer text = {0};
    vector_each(process, &tracker->processes) {
        if (process->thread_count &&
            *find_field(read_text(&text, "/proc/%d/status", process->key), "State") == 'R')
            return process->key;
    }
    return 0;
}

static void finish(struct recorder *recorder)
{
    struct tracker *tracker = &recorder->tracker;
    if (recorder->has_finished)
        return;
    recorder->has_finished = true;
    stop_sampling(recorder);
    target_check_cpus(&recorder->target, recorder->warn);
    take_round(recorder, UINT64_MAX);

    // The kernel reports a loss only along with the next record that finds room.
    uint64_t lost = sampler_count_lost(&recorder->sampler);
    if (lost > tracker->lost)
        perf_write_lost(recorder->file.writer, recorder->plan.events.items->ids.items[0],
                        lost - tracker->lost);
    tracker->lost = MAXIMUM(tracker->lost, lost);
    carry_usage(recorder);
    carried_write_run(&recorder->file.carried, usage_of_run(&recorder->usage));
    carry_machine(recorder);
    if (recorder->target.kind == TARGET_COMMAND)
        recorder->still_busy = find_busy_process(tracker);
    tracker_finish(tracker);
}

// The file is finished at once, since a runaway command may never end.
static void finish_at_limit(struct recorder *recorder)
{
    carried_write_size_limit(&recorder->file.carried, recorder->size_limit);
    finish(recorder);
    warn_format(recorder->warn, "%s has reached %s, so sampling stops%s; to record more, %s",
                recorder->file.path,
                recorder->request->max_size ? "its --max-size" : "the default limit on its size",
                recorder->child.pid ? " and the command runs on unrecorded" : "",
                "raise --max-size or lower the frequency (-F)");
}

static uint64_t time_to_next_round(const struct recorder *recorder)
{
    uint64_t now = monotonic_time(), since_start = now - recorder->started;
    uint64_t interval = now < recorder->eager_until ? EAGER_ROUND_INTERVAL : ROUND_INTERVAL;
    uint64_t to_switch =
        MAXIMUM(sampling_schedule_next(&recorder->schedule), since_start + MILLISECOND) -
        since_start;
    return MINIMUM(MINIMUM(interval, to_switch), wait_sampler_interval(&recorder->waits));
}

static void run(struct recorder *recorder)
{
    recorder->started = monotonic_time();
    recorder->eager_until = recorder->started + EAGER_SPAN;
    while (!is_over(recorder)) {
        sampler_wait(&recorder->sampler, time_to_next_round(recorder));
        switch_as_asked(recorder);
        if (recorder->file.failure || recorder->has_finished || is_over(recorder))
            continue;
        uint64_t now = monotonic_time();
        take_round(recorder, now);
        write_if_due(recorder, now);
        // A recording of the whole machine would show that work.
        if (recorder->target.kind != TARGET_MACHINE)
            kernel_read_ahead(&recorder->tracker.kernel);
        if (recorder->file.failure && recorder->child.pid) {
            stop_sampling(recorder);
            warn_format(recorder->warn, "%s can take no more; the command runs on unrecorded",
                        recorder->file.path);
        } else if (!recorder->has_stopped &&
                   data_file_size(&recorder->file) >= recorder->size_limit) {
            finish_at_limit(recorder);
        }
    }
}

static struct error *count_exactly(struct recorder *recorder, bool is_whole)
{
    struct sampled_run sampled = {.command = &recorder->request->command,
                                  .exit_status = recorder->child.exit_status,
                                  .start_count =
                                      recorder->tracker.lost ? 0 : recorder->tracker.execs,
                                  .is_whole = is_whole};
    SCOPED_FREE char *subject = string_format("%s has the samples of %s, but no exact counts",
                                              recorder->file.path, recorder->child.name);
    return error_about(subject, exact_recorder_count(&recorder->exact, &sampled, recorder->signals,
                                                     recorder->warn, &recorder->file));
}

struct error *record(const struct record_request *request, record_warning *warn,
                     struct record_result *result)
{
    SCOPED(recorder_deinit)
    struct recorder recorder = {.request = request, .warn = warn, .signals = -1};
    const char *path = request->output ? request->output : "perf.data";
    TRY(start(&recorder, path));
    run(&recorder);
    bool is_whole = !recorder.has_stopped;
    finish(&recorder);
    bool left_work =
        recorder.still_busy && is_whole && !recorder.child.pid && !recorder.child.fatal_signal;
    if (left_work)
        warn_format(warn,
                    "%s has ended, but process %d, which it started, works on unrecorded; have it "
                    "wait for that",
                    recorder.child.name, recorder.still_busy);
    if (recorder.child.pid)
        warn_format(warn, "%s is still running; end it with `kill -KILL %d`", recorder.child.name,
                    recorder.child.pid);

    // As a shell would, had it been the command's parent.
    int fatal = recorder.child.fatal_signal;
    if (fatal && fatal != SIGINT && fatal != SIGPIPE && !recorder.has_ended_command)
        warn_format(warn, "%s was ended by a signal: %s", recorder.child.name, strsignal(fatal));

    const struct data_file *file = &recorder.file;
    if (request->wants_exact && !file->failure)
        TRY(count_exactly(&recorder, is_whole));
    if (file->failure)
        return error_create("%s: %s; it holds the samples up to then. Make room, or choose "
                            "another place with -o",
                            path, strerror(file->failure));
    bool obeyed =
        recorder.has_ended_command && recorder.child.exit_status == STATUS_OF_SIGNALS + SIGTERM;
    *result = (struct record_result){.path = path,
                                     .samples = recorder.tracker.samples,
                                     .lost = recorder.tracker.lost,
                                     .size = data_file_size(file),
                                     .exit_status = obeyed ? 0 : recorder.child.exit_status,
                                     .left_work = left_work,
                                     .has_started = recorder.usage.started};
    return NULL;
}
