#include "record/target.h"

#include "base/map.h"
#include "record/refusal.h"

#include <inttypes.h>

static struct error *choose_cpus(struct target *target, const range_list *wanted)
{
    SCOPED_BUFFER struct buffer text = {0};
    const char *online = read_online_cpus(&text);
    add_cpu_list(&target->online_cpus, online);
    add_cpu_list(&target->watched.cpus, online);
    if (!target->watched.cpus.count)
        return error_create("/sys/devices/system/cpu/online cannot be read; mount /sys");
    if (!wanted->count)
        add_cpu_list(&target->sampled.cpus, online);
    vector_each(range, wanted) {
        for (int64_t cpu = range->first; cpu <= range->last; cpu++) {
            if (!vector_contains(&target->watched.cpus, cpu))
                return error_create("CPU %" PRId64 " is not online; give -C some of %.*s", cpu,
                                    (int)strcspn(online, "\n"), online);
            if (!vector_contains(&target->sampled.cpus, cpu))
                vector_push(&target->sampled.cpus, cpu);
        }
    }
    return NULL;
}

static struct error *add_task(struct target *target, int32_t task)
{
    SCOPED_BUFFER struct buffer text = {0};
    int32_t pid = strtol(find_field(read_text(&text, "/proc/%d/status", task), "Tgid"), NULL, 10);
    bool is_thread = target->kind == TARGET_THREADS;
    if (!pid)
        return error_create("there is no %s %d; find its number with `ps -e%s`",
                            is_thread ? "thread" : "process", task, is_thread ? "L" : "");
    if (is_thread && !vector_contains(&target->sampled.threads, task))
        vector_push(&target->sampled.threads, task);
    if (!vector_contains(&target->processes, pid))
        vector_push(&target->processes, pid);
    return NULL;
}

// Servers such as PostgreSQL and nginx do their work in children that were forked long ago.
bool target_list_threads(struct target *target)
{
    if (target->kind != TARGET_PROCESSES && target->kind != TARGET_THREADS)
        return false;
    SCOPED_MAP MAP(struct { int32_t key; }) known = {0};
    number_list *threads = &target->watched.threads;
    vector_each(thread, threads)
        map_entry(&known, *thread);
    target_list_processes(target);
    threads->count = 0;
    for (size_t i = 0; i < target->processes.count; i++) {
        list_threads(target->processes.items[i], threads);
        target->named_threads =
            i < target->named_processes ? threads->count : target->named_threads;
    }
    if (target->kind == TARGET_THREADS)
        return false;
    bool has_new = false;
    target->sampled.threads.count = 0;
    vector_each(thread, threads)
        has_new |= !map_find(&known, *vector_push(&target->sampled.threads, *thread));
    return has_new;
}

static struct error *choose_kind(struct target *target, const struct record_request *request)
{
    if (request->is_machine_wide + (request->pids.count > 0) + (request->tids.count > 0) > 1)
        return error_usage("give only one of -a, -p and -t");
    if (request->pids.count)
        target->kind = TARGET_PROCESSES;
    else if (request->tids.count)
        target->kind = TARGET_THREADS;
    else if (request->is_machine_wide || request->cpus.count)
        target->kind = TARGET_MACHINE;
    else if (!request->command.count)
        return error_usage("say what to record: a command, -p PID, -t TID or -a");
    return NULL;
}

static void set_only_thread(struct target *target, int32_t thread)
{
    vector_push(&target->sampled.threads, thread);
    vector_push(&target->watched.threads, thread);
}

struct error *target_init(struct target *target, const struct record_request *request)
{
    *target = (struct target){TARGET_COMMAND};
    TRY(choose_kind(target, request));
    TRY(choose_cpus(target, &request->cpus));
    vector_each(range, request->pids.count ? &request->pids : &request->tids) {
        for (int64_t task = range->first; task <= range->last; task++)
            TRY(add_task(target, task));
    }
    if (target->kind == TARGET_MACHINE)
        set_only_thread(target, EVERY_THREAD);
    target->named_processes = target->processes.count;
    target_list_threads(target);
    target->watches_more =
        target->kind == TARGET_THREADS || target->sampled.cpus.count < target->watched.cpus.count;
    return NULL;
}

void target_set_command(struct target *target, int32_t pid)
{
    if (target->kind == TARGET_COMMAND)
        set_only_thread(target, pid);
}

void target_list_processes(struct target *target)
{
    target->processes.count = target->named_processes;
    if (target->kind == TARGET_MACHINE)
        list_processes(&target->processes);
    else if (target->kind == TARGET_PROCESSES)
        add_descendants(&target->processes);
}

// The events of a task outlast a CPU's time offline. Those of the whole CPU end with it.
void target_check_cpus(struct target *target, record_warning *warn)
{
    SCOPED_BUFFER struct buffer text = {0};
    SCOPED_VECTOR number_list before = target->online_cpus;
    target->online_cpus = (number_list){0};
    add_cpu_list(&target->online_cpus, read_online_cpus(&text));
    vector_each(cpu, &target->online_cpus) {
        if (!vector_contains(&before, *cpu) &&
            (target->kind == TARGET_MACHINE || !vector_contains(&target->watched.cpus, *cpu)))
            warn_format(warn,
                        "CPU %d has come online, and what runs there is not sampled; record again "
                        "to include it",
                        *cpu);
    }
}

void target_deinit(struct target *target)
{
    vector_deinit(&target->online_cpus);
    vector_deinit(&target->processes);
    vector_deinit(&target->sampled.threads);
    vector_deinit(&target->sampled.cpus);
    vector_deinit(&target->watched.threads);
    vector_deinit(&target->watched.cpus);
}
