#include "record/exact/exact.h"

#include "base/clock.h"

#define SAME_WORK "have it do the same work each time"

enum {
    UNUSUAL_SLOWDOWN = 300,
    LEAST_SLOWDOWN = 4,
    VALGRIND_START = 100 * MILLISECOND,
    SHORTEST_JUDGED_RUN = 20 * MILLISECOND,
    MOST_DIFFERENT_PERCENT = 1
};

struct error *exact_recorder_init(struct exact_recorder *exact,
                                  const struct record_request *request)
{
    if (!request->command.count || request->pids.count || request->tids.count ||
        request->cpus.count || request->is_machine_wide)
        return error_usage("--exact runs a command twice, so give it one, and no -p, -t, -C or -a");
    if (request->delay || request->duration || request->control)
        return error_usage("--exact counts a whole run, so give it no -D, --duration or --control");
    TRY(valgrind_check_installed());
    clock_gettime(CLOCK_REALTIME, &exact->started);
    exact->time_before = children_user_time();
    return relay_prepare(&exact->relay);
}

static void counted_run_deinit(struct counted_run *run)
{
    run_counts_deinit(&run->counts);
}

// Most code is tens of times slower under Callgrind. A command that is not either waits for memory,
// or works until a time is up and so has done less.
static bool was_too_quick(struct run_outcome sampled, const struct counted_run *counted)
{
    return sampled.user_time >= SHORTEST_JUDGED_RUN &&
           counted->outcome.user_time <
               LEAST_SLOWDOWN * sampled.user_time + VALGRIND_START * counted->counts.start_count;
}

// A third run, at yet another speed, settles a doubt. By the three outputs:
//
//     "took 0.1 s", "took 3 s", "took 8 s"      the same work, if the two counts agree
//     "built", "cached", "cached"               the sampled run was the odd one
static struct error *check_by_repeating(struct valgrind_request request, struct run_outcome sampled,
                                        const struct counted_run *counted)
{
    request.is_slowed = true;
    SCOPED(counted_run_deinit) struct counted_run again = {0};
    TRY(valgrind_run(&request, &again));
    if (counted->outcome.output != sampled.output &&
        counted->outcome.output == again.outcome.output)
        return error_create(
            "it printed something else the first time than under Valgrind; " SAME_WORK);
    double percent = 100 * (double)run_counts_distance(&counted->counts, &again.counts) /
                     (double)MAXIMUM(counted->counts.total, again.counts.total);
    if (percent > MOST_DIFFERENT_PERCENT)
        return error_create("the counts of two runs differ by %.0f%%; " SAME_WORK
                            ", without time limits or random seeds",
                            MINIMUM(percent, 100));
    return NULL;
}

struct error *exact_recorder_count(struct exact_recorder *exact, const struct sampled_run *sampled,
                                   int signals, record_warning *warn, struct data_file *file)
{
    struct run_outcome outcome = {.exit_status = sampled->exit_status,
                                  .output = relay_finish(&exact->relay),
                                  .user_time = children_user_time() - exact->time_before};
    if (!sampled->is_whole)
        return error_create("the command was not sampled to its end; let it finish");
    warn("running it again under Valgrind, which is some tens of times slower");
    struct valgrind_request request = {.command = sampled->command,
                                       .relay = &exact->relay,
                                       .signals = signals,
                                       .expected_status = sampled->exit_status,
                                       .patience = (uint64_t)30 * SECOND +
                                                   UNUSUAL_SLOWDOWN * outcome.user_time,
                                       .warn = warn};
    SCOPED(counted_run_deinit) struct counted_run counted = {0};
    TRY(valgrind_run(&request, &counted));
    // This also shows a fork that Callgrind missed for lack of symbols, and so counted twice.
    if (sampled->start_count && sampled->start_count != counted.counts.start_count)
        return error_create("it started %ju programs, and %ju were counted; " SAME_WORK
                            ", and keep the symbols of a static program that forks",
                            (uintmax_t)sampled->start_count, (uintmax_t)counted.counts.start_count);
    bool is_output_different = counted.outcome.output != outcome.output;
    if (is_output_different || was_too_quick(outcome, &counted)) {
        warn(is_output_different ? "its output differed; running it once more to compare the work"
                                 : "that was quick; running it once more to compare the work");
        TRY(check_by_repeating(request, outcome, &counted));
    }

    SCOPED_BUFFER struct buffer text = {0};
    run_counts_write(&counted.counts, exact->started, &text);
    uint32_t number = carried_write_file(
        &file->carried, &(struct carried_file){.kind = CARRIED_COUNTS, .pid = CARRIED_ANY_PID});
    carried_write_content(&file->carried, number, bytes_of_buffer(&text));
    data_file_flush(file);
    return NULL;
}
