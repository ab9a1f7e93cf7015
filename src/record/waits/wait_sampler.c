#include "record/waits/wait_sampler.h"

#include "format/perf/off_cpu.h"
#include "record/refusal.h"
#include "record/waits/blocked_thread.h"

#include <unistd.h>

// Ordinary rounds see every long wait. While short ones take a noticeable time, rounds come often
// enough to sample them, as far as a budget of CPU time allows.
enum {
    SHORT_WAIT = 12 * MILLISECOND,
    EAGER_INTERVAL = MILLISECOND,
    COUNTING_SPAN = 200 * MILLISECOND,
    NOTICEABLE_TIME = 4 * MILLISECOND,
    REST_PER_WORK = 9,
    LONGEST_REST = 20 * MILLISECOND
};

void wait_sampler_init(struct wait_sampler *sampler, struct tracker *tracker, record_warning *warn)
{
    *sampler = (struct wait_sampler){
        .tracker = tracker, .warn = warn, .seen = allocate(1, sizeof *sampler->seen)};
}

void wait_sampler_deinit(struct wait_sampler *sampler)
{
    free(sampler->seen);
    map_deinit(&sampler->threads);
    vector_deinit(&sampler->listed);
}

static void list_thread(struct wait_sampler *sampler, struct watched_thread *thread, int32_t pid)
{
    thread->is_refused &= thread->pid == pid;
    thread->pid = pid;
    if (thread->is_listed || thread->is_refused || pid == getpid())
        return;
    thread->is_listed = true;
    vector_push(&sampler->listed, vector_index(&sampler->threads, thread));
}

static void set_timing(struct wait_sampler *sampler, bool is_on)
{
    if (!sampler->tracker || sampler->is_on == is_on)
        return;
    sampler->is_on = is_on;
    carried_write_timing(&sampler->tracker->file->carried,
                         (struct carried_timing){monotonic_time(), is_on});
}

// A thread that is blocked already has no switch record to say so.
void wait_sampler_start(struct wait_sampler *sampler, const struct target *target)
{
    set_timing(sampler, true);
    if (!sampler->is_on)
        return;
    vector_each(process, &sampler->tracker->processes) {
        SCOPED_VECTOR number_list tids = {0};
        if (process->thread_count)
            list_threads(process->key, &tids);
        vector_each(tid, &tids) {
            if (target->kind != TARGET_THREADS || vector_contains(&target->sampled.threads, *tid))
                list_thread(sampler, map_entry(&sampler->threads, *tid), process->key);
        }
    }
}

void wait_sampler_stop(struct wait_sampler *sampler)
{
    set_timing(sampler, false);
}

void wait_sampler_add_record(struct wait_sampler *sampler, const struct perf_record *record,
                             uint64_t time)
{
    struct perf_thread_switch change;
    if (!sampler->is_on ||
        !perf_parse_thread_switch(&sampler->tracker->file->events, record, &change) ||
        change.tid <= 0)
        return;
    struct watched_thread *thread = map_entry(&sampler->threads, change.tid);
    if (thread->blocked_at && time - thread->blocked_at < SHORT_WAIT && !thread->is_refused)
        sampler->short_wait_time += time - thread->blocked_at;
    thread->blocked_at = change.is_out && !change.is_preempted ? time : 0;
    if (thread->blocked_at > thread->looked_at)
        list_thread(sampler, thread, change.pid);
}

// Linux numbers the registers of a sample. /proc gives only these two.
#if defined(__x86_64__) || defined(__i386__)
#define STACK_POINTER_AND_PC (1ULL << 7 | 1ULL << 8)
#elif defined(__aarch64__)
#define STACK_POINTER_AND_PC (1ULL << 31 | 1ULL << 32)
#else
#define STACK_POINTER_AND_PC 0
#endif

static void carry_sighting(struct wait_sampler *sampler, const struct watched_thread *thread)
{
    const struct blocked_thread *seen = sampler->seen;
    const uint64_t registers[] = {seen->stack_pointer, seen->address};
    struct sample_details details = {.register_mask = STACK_POINTER_AND_PC,
                                     .registers = {(const uint8_t *)registers, sizeof registers},
                                     .stack = {seen->stack, seen->stack_size},
                                     .has_stack_copy = true};
    const unwound_chain *chain =
        tracker_unwind(sampler->tracker, &(struct sample){.address = seen->address,
                                                          .time = seen->from,
                                                          .pid = thread->pid,
                                                          .tid = thread->key,
                                                          .mode = MODE_USER,
                                                          .details = &details});
    carried_write_sighting(
        &sampler->tracker->file->carried,
        &(struct carried_sighting){
            .pid = thread->pid,
            .tid = thread->key,
            .from = seen->from,
            .until = seen->until,
            .kind = seen->kind,
            .chain = {(const uint8_t *)chain->items, chain->count * sizeof *chain->items}});
}

// Gives whether to look again: a thread can say that it blocks a moment before it does.
static bool look(struct wait_sampler *sampler, struct watched_thread *thread)
{
    enum look_result result = look_at_thread(thread->pid, thread->key, sampler->seen);
    if (result == LOOK_BLOCKED) {
        thread->looked_at = sampler->seen->from;
        carry_sighting(sampler, thread);
    }
    thread->is_refused = result == LOOK_REFUSED;
    if (thread->is_refused && !sampler->has_warned) {
        sampler->has_warned = true;
        warn_format(sampler->warn,
                    "the waits of process %d are timed but have no stacks, since the kernel does "
                    "not let us read it; run `sudo hotloop record`, or, unless the program is "
                    "setuid, start it with `hotloop record`",
                    thread->pid);
    }
    thread->is_listed = result == LOOK_RUNNABLE && thread->blocked_at;
    return thread->is_listed;
}

void wait_sampler_look(struct wait_sampler *sampler)
{
    uint64_t now = monotonic_time();
    if (!sampler->is_on || now < sampler->next_look)
        return;
    sampler->is_eager |= sampler->short_wait_time >= NOTICEABLE_TIME;
    if (now - sampler->counted_since >= COUNTING_SPAN) {
        sampler->is_eager = sampler->short_wait_time >= NOTICEABLE_TIME;
        sampler->short_wait_time = 0;
        sampler->counted_since = now;
        // If the recorder is killed, this is how long the open waits are known to have lasted.
        carried_write_timing(&sampler->tracker->file->carried, (struct carried_timing){now, true});
    }
    uint64_t used = clock_now(CLOCK_THREAD_CPUTIME_ID);
    vector_keep_if(id, &sampler->listed, look(sampler, &sampler->threads.items[*id]));
    used = clock_now(CLOCK_THREAD_CPUTIME_ID) - used;
    sampler->next_look = now + MINIMUM(used * REST_PER_WORK, LONGEST_REST);
}

uint64_t wait_sampler_interval(const struct wait_sampler *sampler)
{
    return sampler->is_on && sampler->is_eager ? EAGER_INTERVAL : UINT64_MAX;
}
