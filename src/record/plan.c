#include "record/plan.h"

#include "base/file.h"
#include "base/text.h"
#include "format/perf/event_name.h"
#include "record/events/grouping.h"
#include "record/refusal.h"

#include <errno.h>
#include <glob.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PMU_FOLDER "/sys/bus/event_source/devices/"

enum {
    FORMAT_LOST = 1 << 4, // Linux 6.0
    PMU_TYPE_SHIFT = 32
};

// One kind of core of a hybrid processor. Each has counters of its own.
struct core_kind {
    char *name;
    uint32_t type;
    number_list cpus;
};

struct planner {
    struct plan *plan;
    const struct target *target;
    record_warning *warn;
    struct perf_event_attr shared;
    VECTOR(struct core_kind) core_kinds;
    bool times_waits, has_watcher, starts_paused, left_out_kernel;
};

int open_event(const struct perf_event_attr *attribute, int32_t thread, int32_t cpu, int leader)
{
    struct perf_event_attr copy = *attribute; // the kernel may write to it
    return syscall(SYS_perf_event_open, &copy, thread, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

// Only the counters of cores have a file named "cpus"; those of a whole socket have "cpumask".
static void find_core_kinds(struct planner *planner)
{
    SCOPED_BUFFER struct buffer text = {0};
    SCOPED(globfree) glob_t found = {0};
    glob(PMU_FOLDER "*/cpus", 0, NULL, &found);
    for (size_t i = 0; found.gl_pathc > 1 && i < found.gl_pathc; i++) {
        const char *name = found.gl_pathv[i] + strlen(PMU_FOLDER);
        struct core_kind kind = {string_copy(name, strcspn(name, "/"))};
        kind.type = strtoul(read_text(&text, PMU_FOLDER "%s/type", kind.name), NULL, 10);
        add_cpu_list(&kind.cpus, read_text(&text, "%s", found.gl_pathv[i]));
        vector_push(&planner->core_kinds, kind);
    }
}

static void planner_deinit(struct planner *planner)
{
    vector_each(kind, &planner->core_kinds) {
        free(kind->name);
        vector_deinit(&kind->cpus);
    }
    vector_deinit(&planner->core_kinds);
}

// Tries the event on ourselves, dropping what older kernels do not know: counts of lost samples
// before 6.0, build-ids before 5.12, and the kernel's generated code before 5.1.
static bool kernel_accepts(struct perf_event_attr *attribute, int32_t thread, int32_t cpu)
{
    for (int age = 0; age <= 3; age++) {
        attribute->read_format = age < 1 ? FORMAT_LOST : 0;
        attribute->build_id = attribute->mmap && age < 2;
        attribute->ksymbol = attribute->mmap && age < 3;
        SCOPED_CLOSE int descriptor = open_event(attribute, thread, cpu, -1);
        if (descriptor >= 0 || errno != EINVAL)
            return descriptor >= 0;
    }
    return false;
}

// Intel's precise samples and Apple's counters need guests left out, and AMD's precise ones cannot.
static bool hardware_accepts(struct wanted_event *event, int32_t thread, int32_t cpu)
{
    struct perf_event_attr attribute = event->attribute;
    attribute.exclude_callchain_kernel = attribute.exclude_kernel; // or newer kernels refuse it
    for (;; attribute.precise_ip--) {
        for (int excludes_guest = true; excludes_guest >= false; excludes_guest--) {
            attribute.exclude_guest = excludes_guest;
            if (kernel_accepts(&attribute, thread, cpu)) {
                event->attribute = attribute;
                return true;
            }
        }
        if (!event->is_most_precise || !attribute.precise_ip)
            return false;
    }
}

static int32_t trial_thread(const struct planner *planner)
{
    return planner->target->kind == TARGET_MACHINE ? EVERY_THREAD : 0;
}

static bool negotiate(struct planner *planner, struct wanted_event *event, int32_t cpu)
{
    int32_t thread = trial_thread(planner);
    if (hardware_accepts(event, thread, cpu))
        return true;
    if (event->has_chosen_modes || (errno != EACCES && errno != EPERM))
        return false;
    event->attribute.exclude_kernel = event->attribute.exclude_hv = true;
    planner->left_out_kernel = true;
    return hardware_accepts(event, thread, cpu);
}

// A generic event names its kind of core in the upper half of `config`. ARM's driver refuses that
// before Linux 6.6, and goes by the CPU.
static bool negotiate_for_kind(struct planner *planner, struct wanted_event *event,
                               const struct core_kind *kind, int32_t cpu)
{
    if (kind && event->is_for_one_unit) {
        errno = ENOENT;
        return event->attribute.type == kind->type && negotiate(planner, event, cpu);
    }
    if (kind && event->attribute.type == PERF_TYPE_RAW) {
        event->attribute.type = kind->type;
    } else if (kind && event->attribute.type != PERF_TYPE_SOFTWARE) {
        struct wanted_event marked = *event;
        marked.attribute.config |= (uint64_t)kind->type << PMU_TYPE_SHIFT;
        if (negotiate(planner, &marked, cpu)) {
            *event = marked;
            return true;
        }
    }
    return negotiate(planner, event, cpu);
}

// As perf names it: "cycles:upp", or "cpu_atom/cycles/upp".
static char *name_of(const struct wanted_event *event, const struct core_kind *kind)
{
    const struct perf_event_attr *attribute = &event->attribute;
    const char *mode = attribute->exclude_kernel ? "u" : attribute->exclude_user ? "k" : "";
    if (kind)
        return string_format("%s/%s/%s%.*s", kind->name, event->name, mode,
                             (int)attribute->precise_ip, "ppp");
    return string_format("%s%s%s%.*s", event->name, *mode || attribute->precise_ip ? ":" : "", mode,
                         (int)attribute->precise_ip, "ppp");
}

static struct error *negotiate_group(struct planner *planner, struct wanted_group *group,
                                     const struct core_kind *kind, int32_t cpu)
{
    for (struct wanted_event *event = group->events; event < group->events + group->count;
         event++) {
        if (!negotiate_for_kind(planner, event, kind, cpu))
            return explain_refusal(errno, group->count > 1 ? event->name : group->text,
                                   &event->attribute, planner->target->kind, 0);
    }
    return form_group(group, trial_thread(planner), cpu);
}

static struct error *add_variant(struct planner *planner, const struct wanted_group *wanted,
                                 const struct core_kind *kind, bool is_watcher)
{
    const struct target *target = planner->target;
    SCOPED_VECTOR number_list cpus = {0};
    vector_each(cpu, is_watcher ? &target->watched.cpus : &target->sampled.cpus) {
        if (!kind || vector_contains(&kind->cpus, *cpu))
            vector_push(&cpus, *cpu);
    }
    if (!cpus.count)
        return NULL;
    struct wanted_group group = *wanted;
    TRY(negotiate_group(planner, &group, kind, cpus.items[0]));
    for (size_t i = 0; i < group.count; i++) {
        struct planned_event event = {.attribute = group.events[i].attribute,
                                      .name = name_of(&group.events[i], is_watcher ? NULL : kind),
                                      .is_watcher = is_watcher,
                                      .is_member = i > 0,
                                      .is_paused = planner->starts_paused && !is_watcher};
        event.attribute.enable_on_exec &= !event.is_paused;
        vector_each(cpu, &cpus)
            vector_push(&event.cpus, *cpu);
        vector_push(&planner->plan->events, event);
    }
    return NULL;
}

static void report_changes(const struct plan *plan, struct perf_event_attr *attribute)
{
    attribute->mmap = attribute->mmap2 = true;
    // perf's unwinder finds where a binary was loaded by its first mapping, which holds no code.
    attribute->mmap_data = attribute->sample_stack_user && !plan->unwinds_stacks;
    attribute->comm = attribute->comm_exec = attribute->task = true;
}

static struct error *add_watcher(struct planner *planner, const struct core_kind *kind)
{
    SCOPED(wanted_group_deinit) struct wanted_group group;
    TRY(wanted_group_init(&group, "dummy:u", &planner->shared));
    struct perf_event_attr *attribute = &group.events[0].attribute;
    report_changes(planner->plan, attribute);
    attribute->inherit = planner->target->kind != TARGET_MACHINE;
    attribute->sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_STACK;
    attribute->branch_sample_type = 0;
    return add_variant(planner, &group, kind, true);
}

// Kinds of core differ in what they count: Intel's small ones have no L1-dcache-load-misses. Where
// one is left out, what is mapped on its CPUs must still be seen.
static struct error *add_variants(struct planner *planner, const struct wanted_group *group,
                                  bool needs_every_kind)
{
    SCOPED_VECTOR VECTOR(const struct core_kind *) lacking = {0};
    size_t count_before = planner->plan->events.count;
    struct error *error = NULL;
    vector_each(kind, &planner->core_kinds) {
        struct error *refusal = add_variant(planner, group, kind, false);
        if (!refusal)
            continue;
        error_destroy(error);
        error = refusal;
        vector_push(&lacking, kind);
    }
    if (needs_every_kind || planner->plan->events.count == count_before)
        return error;
    error_destroy(error);
    vector_each(kind, &lacking) {
        warn_format(planner->warn,
                    "%s cannot sample %s, so what runs there is missing; keep the program on the "
                    "other cores with `taskset`",
                    (*kind)->name, group->text);
        if (group->events[0].attribute.mmap)
            TRY(add_watcher(planner, *kind));
    }
    return NULL;
}

static struct error *limit_precision(struct wanted_event *event, const char *text)
{
    struct perf_event_attr *attribute = &event->attribute;
    // Arm's driver accepts any precision, and has none.
    bool has_none = machine_is("aarch64") || machine_is("arm");
    // AMD takes precise samples with IBS, which has no branches. Linux says so only since 6.8.
    SCOPED_BUFFER struct buffer type = {0};
    bool loses_branches =
        attribute->branch_sample_type && *read_text(&type, PMU_FOLDER "ibs_op/type");
    if (attribute->type == PERF_TYPE_SOFTWARE || // it is as exact as it can be
        (event->is_most_precise && (has_none || loses_branches)))
        attribute->precise_ip = 0;
    if (attribute->precise_ip && loses_branches)
        return error_create("this machine gives no branch records with %s; leave out the p", text);
    return NULL;
}

static struct error *add_group(struct planner *planner, const char *text, bool needs_every_kind)
{
    struct plan *plan = planner->plan;
    SCOPED(wanted_group_deinit) struct wanted_group group;
    TRY(wanted_group_init(&group, text, &planner->shared));
    // Such counts include the time that readers work out from the switches.
    if (group.leader_reads_rest && planner->times_waits)
        return error_usage("--off-cpu cannot be combined with :S; leave out one of them");
    if (!plan->events.count && !planner->has_watcher)
        report_changes(plan, &group.events[0].attribute);
    group.events[0].attribute.context_switch = planner->times_waits && !plan->events.count;
    bool needs_counters = false;
    for (struct wanted_event *event = group.events; event < group.events + group.count; event++) {
        TRY(limit_precision(event, text));
        if (event->attribute.precise_ip && plan->unwinds_stacks) // see add_default_event
            attributes_follow_frame_pointers(&event->attribute, plan->keeps_registers);
        needs_counters |= event->attribute.type != PERF_TYPE_SOFTWARE;
    }
    TRY(needs_counters && planner->core_kinds.count
            ? add_variants(planner, &group, needs_every_kind)
            : add_variant(planner, &group, NULL, false));
    plan->wanted_count += group.count;
    return NULL;
}

static void drop_events(struct plan *plan)
{
    vector_each(event, &plan->events) {
        free(event->name);
        vector_deinit(&event->cpus);
        vector_deinit(&event->ids);
    }
    plan->events.count = 0;
}

// A precise sample has its address from the moment of the event, but its other registers and its
// stack from the interrupt that follows. No unwinding can start from such a mixture.
static struct error *add_default_event(struct planner *planner)
{
    bool needs_registers = planner->shared.sample_stack_user || planner->plan->keeps_registers;
    const char *cycles = needs_registers ? "cycles" : "cycles:P";
    struct error *error = add_group(planner, cycles, true);
    if (!error)
        return NULL;
    error_destroy(error);
    drop_events(planner->plan);
    return add_group(planner, "cpu-clock", true);
}

// They show where the kernel provides pages, although its time cannot be sampled.
static struct error *add_faults(struct planner *planner)
{
    enum {
        FAULT_FREQUENCY = 1000
    };
    planner->shared.sample_freq = MINIMUM(planner->shared.sample_freq, FAULT_FREQUENCY);
    TRY(add_group(planner, "page-faults:u", false));
    planner->plan->wanted_count--;
    planner->plan->adds_faults = true;
    return NULL;
}

struct error *plan_init(struct plan *plan, const struct record_request *request,
                        const struct target *target, bool starts_paused, record_warning *warn)
{
    *plan = (struct plan){.unwinds_stacks = !request->call_graph && can_copy_stacks(),
                          .keeps_registers = request->wants_registers};
    SCOPED(planner_deinit) struct planner planner = {.plan = plan, .target = target, .warn = warn};
    TRY(attributes_for_request(request, &planner.shared));
    TRY(buffer_pages(request, &planner.shared, &plan->buffer_pages));
    planner.shared.inherit = target->kind == TARGET_COMMAND || target->kind == TARGET_PROCESSES;
    planner.shared.enable_on_exec = target->kind == TARGET_COMMAND;
    planner.times_waits = request->wants_off_cpu;
    if (planner.times_waits && target->sampled.cpus.count < target->watched.cpus.count)
        return error_usage("--off-cpu must follow threads on every CPU; leave out -C");
    // What is mapped during a pause may be hit after it.
    planner.has_watcher = target->watches_more || request->delay || request->control;
    planner.starts_paused = starts_paused;
    find_core_kinds(&planner);

    if (!request->events.count)
        TRY(add_default_event(&planner));
    vector_each(text, &request->events)
        TRY(add_group(&planner, *text, false));
    if (planner.has_watcher)
        TRY(add_watcher(&planner, NULL));
    if (request->is_explained_next && planner.left_out_kernel)
        TRY(add_faults(&planner));
    vector_each(event, &plan->events) {
        plan->samples_kernel |= !event->attribute.exclude_kernel;
        if (plan->events.count > 1)
            event->attribute.sample_type |= PERF_SAMPLE_IDENTIFIER;
    }
    if (planner.left_out_kernel)
        warn_of_user_space_only(warn);
    return NULL;
}

void plan_deinit(struct plan *plan)
{
    drop_events(plan);
    vector_deinit(&plan->events);
}

size_t plan_group_size(const struct plan *plan, const struct planned_event *leader)
{
    size_t size = 1;
    while (leader + size <= vector_last(&plan->events) && leader[size].is_member)
        size++;
    return size;
}

static bool goes_by(const struct planned_event *event, const char *name)
{
    struct bytes bare = event_name_parse(event->name).event;
    return text_equals(event->name, name) ||
           (bare.size == strlen(name) && bytes_start_with(bare, name));
}

bool plan_pause(struct plan *plan, const char *name, bool is_paused)
{
    bool is_found = false;
    struct planned_event *leader = plan->events.items;
    vector_each(event, &plan->events) {
        leader = event->is_member ? leader : event;
        if (event->is_watcher || (*name && !goes_by(event, name)))
            continue;
        leader->is_paused = is_paused;
        is_found = true;
    }
    return is_found;
}

bool plan_is_paused(const struct plan *plan)
{
    vector_each(event, &plan->events) {
        if (!event->is_watcher && !event->is_member && !event->is_paused)
            return false;
    }
    return true;
}
