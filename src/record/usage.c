#include "record/usage.h"

#include <sys/resource.h>

static void add_task(struct cpu_time *sum, int32_t task, bool is_thread)
{
    SCOPED_BUFFER struct buffer text = {0};
    const char *stat = is_thread ? read_text(&text, "/proc/%d/task/%d/stat", task, task)
                                 : read_text(&text, "/proc/%d/stat", task);
    sum->user += stat_time(stat, STAT_USER_TIME);
    sum->system += stat_time(stat, STAT_SYSTEM_TIME);
    if (is_thread)
        return;
    sum->user += stat_time(stat, STAT_CHILDREN_USER_TIME);
    sum->system += stat_time(stat, STAT_CHILDREN_SYSTEM_TIME);
}

static uint64_t nanoseconds_in(struct timeval time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * 1000;
}

static struct cpu_time time_of_ended_children(void)
{
    struct rusage ended = {0};
    getrusage(RUSAGE_CHILDREN, &ended);
    return (struct cpu_time){nanoseconds_in(ended.ru_utime), nanoseconds_in(ended.ru_stime)};
}

// Parents come before their children. Without those, all that a child used during a pause would
// seem to be used at the moment when its parent waits for it.
static void list_tasks(const struct target *target, int32_t command, number_list *tasks)
{
    if (target->kind == TARGET_THREADS) {
        vector_each(thread, &target->sampled.threads)
            vector_push(tasks, *thread);
        return;
    }
    if (target->kind == TARGET_COMMAND && command)
        vector_push(tasks, command);
    for (size_t i = 0; i < target->named_processes; i++)
        vector_push(tasks, target->processes.items[i]);
    if (tasks->count)
        add_descendants(tasks);
}

// A child's time passes to its parent when that waits for it, which may happen between our readings
// of the two. Reading children first at the start and last at the stop can only understate the use.
static struct cpu_time time_of(const struct target *target, int32_t command, bool is_start)
{
    struct cpu_time sum = {0};
    if (target->kind == TARGET_MACHINE || target->sampled.cpus.count < target->watched.cpus.count)
        return sum;
    if (target->kind == TARGET_COMMAND)
        sum = time_of_ended_children();
    SCOPED_VECTOR number_list tasks = {0};
    list_tasks(target, command, &tasks);
    for (size_t i = 0; i < tasks.count; i++)
        add_task(&sum, tasks.items[is_start ? tasks.count - 1 - i : i],
                 target->kind == TARGET_THREADS);
    return sum;
}

// A process that ended unseen takes its time with it.
static uint64_t growth(uint64_t from, uint64_t to)
{
    return to - MINIMUM(from, to);
}

void usage_switch(struct usage *usage, bool is_on, const struct target *target, int32_t command)
{
    if (usage->is_on == is_on)
        return;
    struct cpu_time now = time_of(target, command, is_on);
    if (is_on) {
        usage->at_start = now;
        usage->started = monotonic_time();
        vector_each(delay, &usage->delays)
            delay->last = 0;
    } else {
        usage->used.user += growth(usage->at_start.user, now.user);
        usage->used.system += growth(usage->at_start.system, now.system);
        usage->elapsed = usage_elapsed(usage);
    }
    usage->is_on = is_on;
}

void usage_watch_thread(struct usage *usage, int32_t tid)
{
    if (!usage->is_on || tid <= 0)
        return;
    // The time on a CPU comes first, and then the time in the queue for one.
    SCOPED_BUFFER struct buffer text = {0};
    const char *rest = read_text(&text, "/proc/%d/task/%d/schedstat", tid, tid);
    rest += strspn(rest, "0123456789");
    uint64_t now = strtoull(rest, NULL, 10);
    struct watched_delay *delay = map_entry(&usage->delays, tid);
    delay->sum += delay->last ? growth(delay->last, now) : 0;
    delay->last = now;
}

void usage_deinit(struct usage *usage)
{
    map_deinit(&usage->delays);
}

uint64_t usage_elapsed(const struct usage *usage)
{
    return usage->elapsed + (usage->is_on ? monotonic_time() - usage->started : 0);
}

// The CPU time between two samples, or zero if that is unknown.
static uint64_t sampling_interval(const struct perf_event_attr *event)
{
    bool is_clock =
        event->type == PERF_TYPE_SOFTWARE &&
        (event->config == PERF_COUNT_SW_CPU_CLOCK || event->config == PERF_COUNT_SW_TASK_CLOCK);
    bool is_cycles =
        event->type == PERF_TYPE_HARDWARE && (uint32_t)event->config == PERF_COUNT_HW_CPU_CYCLES;
    if (event->freq)
        return is_clock || is_cycles ? SECOND / event->sample_freq : 0;
    return is_clock ? event->sample_period : 0;
}

struct carried_run usage_of_run(const struct usage *usage)
{
    struct carried_run run = {.elapsed = usage->elapsed,
                              .cpu_time = usage->used.user + usage->used.system};
    vector_each(delay, &usage->delays)
        run.runnable = MAXIMUM(run.runnable, delay->sum);
    return run;
}

struct carried_usage usage_beside_samples(const struct usage *usage,
                                          const struct perf_event_attr *event, uint64_t samples)
{
    uint64_t interval = sampling_interval(event);
    uint64_t user = usage->used.user, system = usage->used.system;
    if (!interval)
        return (struct carried_usage){0};
    return (struct carried_usage){
        .used = (event->exclude_user ? 0 : user) + (event->exclude_kernel ? 0 : system),
        .sampled = samples * interval,
        .at_exits = usage->ended_threads * interval,
        .in_kernel = event->exclude_kernel ? system : 0,
    };
}
