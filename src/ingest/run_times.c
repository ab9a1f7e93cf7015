#include "ingest/run_times.h"

// A program may wait before its first sample and after its last, so other records count too.
static uint64_t elapsed_in(const struct input *input)
{
    if (input->carried.run.elapsed)
        return input->carried.run.elapsed;
    uint64_t first = input->first_change ? input->first_change : UINT64_MAX;
    uint64_t last = input->last_change;
    input_widen_time_span(input, &first, &last);
    return last - MINIMUM(first, last);
}

static uint64_t threads_in(const struct input *input)
{
    uint64_t count = 0;
    vector_each(thread, &input->timeline.threads)
        count += thread->key > 0;
    return count;
}

struct run_times input_run_times(const struct input *input)
{
    const struct carried *carried = &input->carried;
    return (struct run_times){
        .elapsed = elapsed_in(input),
        .cpu_time = MAXIMUM(carried->run.cpu_time,
                            saturating_add(carried->usage.used, carried->usage.in_kernel)),
        .runnable = carried->run.runnable,
        .threads = threads_in(input)};
}

struct run_times recording_run_times(const struct recording *recording)
{
    struct run_times sum = {0};
    bool all_have_cpu_time = true;
    vector_each(input, &recording->inputs) {
        struct run_times times = input_run_times(*input);
        all_have_cpu_time &= times.cpu_time > 0;
        sum.cpu_time = saturating_add(sum.cpu_time, times.cpu_time);
        sum.runnable = saturating_add(sum.runnable, times.runnable);
        sum.elapsed = saturating_add(sum.elapsed, times.elapsed);
        sum.threads += times.threads;
    }
    if (!all_have_cpu_time)
        sum.cpu_time = 0;
    return sum;
}
