#include "cli/command.h"
#include "cli/diff_experiment.h"
#include "cli/diff_gate.h"

#include <unistd.h>

static struct error *compare_recordings(struct diff_session *diff, const struct options *options)
{
    if (options->time_limit || options->record.frequency)
        return error_usage("--time-limit and -F are for the recordings that --run makes");
    SCOPED(diff_runs_deinit) struct diff_runs runs = {0};
    TRY(diff_runs_from_arguments(&runs, options));
    return diff_session_open(diff, options, &runs, (struct design){.risk = WHOLE_RISK});
}

static struct error *run_diff(const struct options *options)
{
    static const char *const verdict_names[] = {
        [GATE_PASSED] = "passed", [GATE_GREW] = "grew", [GATE_UNDECIDED] = "undecided"};
    if (options->selection.events.count > 1)
        return error_usage("diff compares one event at a time; give -e only one");
    SCOPED(diff_session_close) struct diff_session diff = {0};
    TRY(options->runs_commands ? run_experiment(&diff, options)
                               : compare_recordings(&diff, options));
    diff_session_view(&diff);
    struct diff_verdict verdict = {GATE_PASSED};
    if (options->fail_above.is_given)
        verdict = diff_judge(&diff);
    page_add_fact(&diff.page, "gate", CELL_TEXT,
                  options->fail_above.is_given ? verdict_names[verdict.verdict] : NULL);
    struct output output = console_output(STDOUT_FILENO, options);
    TRY(print_page(&output, options, &diff.page));
    if (verdict.verdict == GATE_PASSED)
        return NULL;
    struct error *error = error_create("%s", verdict.message);
    error->is_undecided = verdict.verdict == GATE_UNDECIDED;
    return error;
}

const struct command diff_command = {
    .name = "diff",
    .arguments = "[OLD NEW] [SYMBOL]",
    .summary = "did my change help, and where?",
    .description =
        "Compares absolute cost, so both sides must have done the same work. With --run, OLD and "
        "NEW are commands, which are recorded in turns until the answer is clear. Each change has "
        "an error, and those within it are set apart. With several runs a side the error is the "
        "spread between them; with one it is sampling error alone. A SYMBOL limits the comparison "
        "to that function, and shows its two listings side by side.",
    .examples =
        (const struct example[]){
            {"hotloop diff --run './old input' './new input'", "measure a change"},
            {"hotloop diff --run ./old ./new --fail-above 5", "in a CI job"},
            {"hotloop diff", "the last two recordings: perf.data.old and perf.data"},
            {"hotloop diff a.data b.data multiply", "what changed in one function's code"},
            {"hotloop diff --old a*.data --new b*.data --by loop", "several runs, loop by loop"},
            {0},
        },
    .option_groups = GROUP_DIFF | (GROUPS_OF_READING & ~GROUP_INPUT_FILES),
    .run = run_diff,
};
