#include "base/text.h"
#include "cli/arguments.h"
#include "cli/command.h"
#include "cli/session.h"
#include "query/match.h"
#include "view/diff.h"
#include "view/listing/aligned.h"

#include <unistd.h>

enum {
    UNCHANGED_ROWS_SHOWN = 8
};

// Each recording is read as a command would read it alone.
struct diffed_run {
    const char *path;
    struct session session;
};

struct diff {
    const struct options *options;
    VECTOR(struct diffed_run) runs;
    size_t old_count;
    const char *symbol; // or NULL
    struct counterparts counterparts;
    struct comparison comparison;
    struct page page;
};

static void diff_deinit(struct diff *diff)
{
    page_deinit(&diff->page);
    comparison_deinit(&diff->comparison);
    counterparts_deinit(&diff->counterparts);
    vector_each(run, &diff->runs)
        session_close(&run->session);
    vector_deinit(&diff->runs);
}

// Recording twice leaves these two.
static void list_default_runs(struct diff *diff)
{
    vector_push(&diff->runs, (struct diffed_run){DEFAULT_RECORDING ".old"});
    vector_push(&diff->runs, (struct diffed_run){DEFAULT_RECORDING});
    diff->old_count = 1;
}

// A side that no option gives takes the next argument. A lone argument, as in `diff multiply`, is a
// symbol of the default recordings.
static struct error *list_runs(struct diff *diff)
{
    const struct options *options = diff->options;
    const string_list *sides[] = {&options->old_inputs, &options->new_inputs};
    const char *only = options->arguments.count == 1 ? options->arguments.items[0] : NULL;
    bool is_symbol = only && !word_is_file(only) && word_is_file(DEFAULT_RECORDING ".old");
    if ((!options->arguments.count || is_symbol) && !sides[0]->count && !sides[1]->count) {
        diff->symbol = only;
        list_default_runs(diff);
        return NULL;
    }
    size_t next = 0;
    for (size_t side = 0; side < ARRAY_LENGTH(sides); side++) {
        diff->old_count = diff->runs.count;
        vector_each(path, sides[side])
            vector_push(&diff->runs, (struct diffed_run){*path});
        if (sides[side]->count)
            continue;
        if (next == options->arguments.count)
            return error_usage("diff needs an old and a new recording");
        vector_push(&diff->runs, (struct diffed_run){options->arguments.items[next++]});
    }
    if (options->arguments.count > next + 1)
        return error_usage(
            "diff takes two recordings and a symbol; give more with --old and --new");
    diff->symbol = next < options->arguments.count ? options->arguments.items[next] : NULL;
    return NULL;
}

// A copy of a run would pass for a second one that agrees with it.
static struct error *check_runs_differ(const struct diffed_run *runs, size_t count)
{
    SCOPED(string_pool_deinit) struct string_pool paths = {0};
    for (size_t i = 0; i < count; i++) {
        SCOPED_FREE char *resolved = realpath(runs[i].path, NULL);
        string_pool_add_string(&paths, resolved ? resolved : runs[i].path);
        if (paths.strings.count <= i)
            return error_usage("%s is given twice on one side; each must be a run of its own",
                               runs[i].path);
    }
    return NULL;
}

static struct error *open_run(struct diff *diff, struct diffed_run *run)
{
    struct selection_request selection = diff->options->selection;
    selection.may_miss_focus = true;
    unsigned dimensions = selection.events.count ? BY_WAITER : 0; // the default event has no waits
    struct error *error = session_open_inputs(&run->session, diff->options,
                                              (string_list){&run->path, 1}, selection, dimensions);
    if (error)
        return text_starts_with(error->message, run->path) ? error : error_about(run->path, error);
    const struct diffed_run *first = diff->runs.items;
    const struct series *wanted = first->session.open.selection.series.items;
    const struct series *own = run->session.open.selection.series.items;
    if (!events_are_comparable(wanted->event, own->event))
        return error_create("%s counts %s and %s counts %s, which cannot be compared; record both "
                            "with the same event, or choose one that they share with -e",
                            first->path, wanted->name, run->path, own->name);
    if (diff->options->fail_above.is_given && !own->total.samples)
        return error_create("%s has no samples to compare, so --fail-above cannot judge; check the "
                            "recording and the filters with `hotloop report -s comm,dso`",
                            run->path);
    counterparts_add_run(&diff->counterparts, &run->session.open.selection,
                         vector_index(&diff->runs, run) >= diff->old_count);
    return NULL;
}

static struct error *find_symbol(const struct diff *diff, bool *wanted)
{
    if (counterparts_match(&diff->counterparts, diff->symbol, wanted))
        return NULL;
    if (word_is_file(diff->symbol))
        return error_usage("%s is a file, and no sampled function; give several recordings a side "
                           "with --old and --new",
                           diff->symbol);
    return match_error(vector_last(&diff->counterparts.runs)->selection, diff->symbol);
}

static struct error *build_page(struct diff *diff)
{
    const struct options *options = diff->options;
    struct counterparts *counterparts = &diff->counterparts;
    bool for_readers = options->format == FORMAT_TEXT;
    SCOPED_FREE bool *wanted =
        diff->symbol ? allocate(counterparts->functions.count, sizeof *wanted) : NULL;
    if (wanted)
        TRY(find_symbol(diff, wanted));
    comparison_init(&diff->comparison, counterparts, options->comparison_unit, wanted);
    view_comparison(
        &diff->page, counterparts, &diff->comparison,
        session_limits(&diff->runs.items->session, (struct row_limits){0, UNCHANGED_ROWS_SHOWN}),
        for_readers);
    vector_each(run, &diff->runs)
        describe_run(&diff->page, &run->session.open.selection, run->path);
    if (!wanted)
        return NULL;
    struct table *functions = add_aligned_table(&diff->page, for_readers);
    for (uint32_t id = 0; id < counterparts->functions.count; id++) {
        if (wanted[id])
            view_aligned_listings(&diff->page, functions, counterparts, id, options->listing);
    }
    return NULL;
}

static struct error *check_growth(const struct compared *total, double allowed)
{
    double old = total->difference.old, growth = total->difference.new - old;
    if (!total->is_significant || growth <= allowed * old)
        return NULL;
    if (old == 0)
        return error_create("the cost grew from nothing, and --fail-above allows %g%%",
                            100 * allowed);
    return error_create("the cost grew by %.1f%%, and --fail-above allows %g%%", 100 * growth / old,
                        100 * allowed);
}

static struct error *run_diff(const struct options *options)
{
    SCOPED(diff_deinit) struct diff diff = {options};
    if (options->selection.events.count > 1)
        return error_usage("diff compares one event at a time; give -e only one");
    TRY(list_runs(&diff));
    TRY(check_runs_differ(diff.runs.items, diff.old_count));
    TRY(check_runs_differ(diff.runs.items + diff.old_count, diff.runs.count - diff.old_count));
    vector_each(run, &diff.runs)
        TRY(open_run(&diff, run));
    TRY(counterparts_check_focus(&diff.counterparts));
    counterparts_finish(&diff.counterparts);
    TRY(build_page(&diff));
    struct output output = console_output(STDOUT_FILENO, options);
    TRY(print_page(&output, options, &diff.page));
    return options->fail_above.is_given
               ? check_growth(&diff.comparison.total, options->fail_above.share)
               : NULL;
}

const struct command diff_command = {
    .name = "diff",
    .arguments = "[OLD NEW] [SYMBOL]",
    .summary = "did my change help, and where?",
    .description =
        "Compares absolute cost, so both sides must have done the same work. Each change has an "
        "error, and those within it are set apart. With several recordings a side the error is the "
        "spread between runs; with one it is sampling error alone. A SYMBOL limits the comparison "
        "to that function, and shows its two listings side by side.",
    .examples =
        (const struct example[]){
            {"hotloop diff", "the last two recordings: perf.data.old and perf.data"},
            {"hotloop diff a.data b.data multiply", "what changed in one function's code"},
            {"hotloop diff a.data b.data --by loop", "loop by loop"},
            {"hotloop diff --old={a1,a2,a3} --new={b1,b2,b3} --fail-above 5", "in a CI job"},
            {0},
        },
    .option_groups = GROUP_DIFF | (GROUPS_OF_READING & ~GROUP_INPUT_FILES),
    .run = run_diff,
};
