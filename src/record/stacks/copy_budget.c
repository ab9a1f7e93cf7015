#include "record/stacks/copy_budget.h"

#include "record/refusal.h"

enum {
    // How long a buffer must last, since the recorder may have to wait that long for a CPU.
    BUFFER_SPAN = 30 * MILLISECOND,
    // Full copies a second that one thread can take from the buffers and unwind, with time to
    // spare.
    MAX_TOTAL_RATE = 64000,
    LEAST_RATE = 250,
    LEAST_STACK_COPY = 2 << 10,

    // About the most of an event that one CPU can have in a second.
    MOST_HARDWARE_EVENTS = 2000000000,
    MOST_SOFTWARE_EVENTS = 1000000
};

// The rate gives way first: fewer whole stacks tell more than many cut ones.
struct copy_budget copy_budget_for(uint64_t rate, bool is_rate_chosen, size_t buffer_size,
                                   size_t cpu_count)
{
    uint64_t for_buffer = (uint64_t)buffer_size * SECOND / BUFFER_SPAN;
    uint64_t for_cpus = (uint64_t)MAX_TOTAL_RATE * FULL_STACK_COPY / cpu_count;
    uint64_t bytes_a_second = MINIMUM(for_buffer, for_cpus);
    struct copy_budget budget = {
        .rate = rate, .copy_size = FULL_STACK_COPY, .is_for_cpus = for_cpus < for_buffer};
    while (!is_rate_chosen && budget.rate * budget.copy_size > bytes_a_second &&
           budget.rate / 2 >= LEAST_RATE)
        budget.rate /= 2;
    while (budget.rate * budget.copy_size > bytes_a_second)
        budget.copy_size /= 2;
    return budget.copy_size >= LEAST_STACK_COPY
               ? budget
               : (struct copy_budget){.rate = rate, .is_for_cpus = budget.is_for_cpus};
}

static uint64_t rate_of(const struct perf_event_attr *attribute)
{
    if (attribute->freq || !attribute->sample_period) // a member that only counts has none
        return attribute->sample_freq;
    bool is_clock = attribute->config == PERF_COUNT_SW_CPU_CLOCK ||
                    attribute->config == PERF_COUNT_SW_TASK_CLOCK;
    uint64_t events = attribute->type != PERF_TYPE_SOFTWARE ? MOST_HARDWARE_EVENTS
                      : is_clock                            ? SECOND
                                                            : MOST_SOFTWARE_EVENTS;
    return events / attribute->sample_period;
}

static bool takes_copies(const struct planned_event *event)
{
    return !event->is_watcher && event->attribute.sample_stack_user;
}

// The events of different kinds of core never share a CPU.
static uint64_t rate_on_one_cpu(const struct plan *plan)
{
    const struct planned_event *first = NULL;
    uint64_t rate = 0;
    vector_each(event, &plan->events) {
        // Samples of faults take the place of the clock's that fall in the kernel.
        if (!takes_copies(event) || (plan->adds_faults && event == vector_last(&plan->events)))
            continue;
        first = first ? first : event;
        if (vector_contains(&event->cpus, first->cpus.items[0]))
            rate += rate_of(&event->attribute);
    }
    return rate;
}

static void warn_of_cost(struct copy_budget budget, uint64_t frequency, size_t buffer_size,
                         size_t cpu_count, record_warning *warn)
{
    SCOPED_BUFFER struct buffer text = {0};
    if (budget.is_for_cpus)
        buffer_add_format(&text, "to keep up with %zu CPUs, ", cpu_count);
    else
        buffer_add_format(&text, "to fit buffers of %zu KiB, ", buffer_size >> 10);
    if (frequency)
        buffer_add_format(&text, "the rate is %d Hz%s", (int)frequency,
                          budget.copy_size < FULL_STACK_COPY ? " and " : "");
    if (!budget.copy_size)
        buffer_add_string(&text, "stacks are found by frame pointers alone");
    else if (budget.copy_size < FULL_STACK_COPY)
        buffer_add_format(&text, "stacks deeper than %u KiB need frame pointers",
                          budget.copy_size >> 10);
    warn_format(warn, "%s; %s, or %s", buffer_string(&text),
                budget.is_for_cpus ? "choose fewer CPUs with -C"
                                   : "raise -m, and `ulimit -l` with it",
                frequency ? "do without stacks with --call-graph none" : "take fewer samples");
}

bool plan_fit_copies(struct plan *plan, const struct record_request *request, size_t buffer_size,
                     size_t cpu_count, record_warning *warn)
{
    uint64_t rate = plan->unwinds_stacks ? rate_on_one_cpu(plan) : 0, frequency = 0;
    struct copy_budget budget =
        copy_budget_for(rate, request->frequency || request->period, buffer_size, cpu_count);
    if (budget.rate == rate && budget.copy_size == FULL_STACK_COPY)
        return false;
    vector_each(event, &plan->events) {
        struct perf_event_attr *attribute = &event->attribute;
        if (!takes_copies(event))
            continue;
        if (budget.rate < rate && attribute->freq) {
            attribute->sample_freq = attribute->sample_freq * budget.rate / rate;
            frequency = MAXIMUM(frequency, attribute->sample_freq);
        }
        attribute->sample_stack_user = budget.copy_size;
        if (!budget.copy_size)
            attributes_follow_frame_pointers(attribute, plan->keeps_registers);
    }
    warn_of_cost(budget, frequency, buffer_size, cpu_count, warn);
    return true;
}
