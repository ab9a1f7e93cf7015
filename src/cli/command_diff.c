#include "base/text.h"
#include "cli/command.h"
#include "cli/session.h"
#include "query/caveats.h"
#include "query/focus.h"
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

struct diffing {
    const struct options *options;
    VECTOR(struct diffed_run) runs;
    size_t old_count;
    const char *symbol; // or NULL
    struct counterparts counterparts;
    struct comparison comparison;
    struct page page;
};

static void diffing_deinit(struct diffing *diffing)
{
    page_deinit(&diffing->page);
    comparison_deinit(&diffing->comparison);
    counterparts_deinit(&diffing->counterparts);
    vector_each(run, &diffing->runs)
        session_close(&run->session);
    vector_deinit(&diffing->runs);
}

// Recording twice leaves these two.
static void list_default_runs(struct diffing *diffing)
{
    vector_push(&diffing->runs, (struct diffed_run){DEFAULT_RECORDING ".old"});
    vector_push(&diffing->runs, (struct diffed_run){DEFAULT_RECORDING});
    diffing->old_count = 1;
}

// A side that no option gives takes the next argument.
static struct error *list_runs(struct diffing *diffing)
{
    const struct options *options = diffing->options;
    const string_list *sides[] = {&options->old_inputs, &options->new_inputs};
    const char *only = options->arguments.count == 1 ? options->arguments.items[0] : NULL;
    bool is_symbol = only && access(only, F_OK) != 0 && access(DEFAULT_RECORDING ".old", F_OK) == 0;
    if ((!options->arguments.count || is_symbol) && !sides[0]->count && !sides[1]->count) {
        diffing->symbol = only;
        list_default_runs(diffing);
        return NULL;
    }
    size_t next = 0;
    for (size_t side = 0; side < ARRAY_LENGTH(sides); side++) {
        diffing->old_count = diffing->runs.count;
        vector_each(path, sides[side])
            vector_push(&diffing->runs, (struct diffed_run){*path});
        if (sides[side]->count)
            continue;
        if (next == options->arguments.count)
            return error_usage("diff needs an old and a new recording");
        vector_push(&diffing->runs, (struct diffed_run){options->arguments.items[next++]});
    }
    if (options->arguments.count > next + 1)
        return error_usage(
            "diff takes two recordings and a symbol; give more with --old and --new");
    diffing->symbol = next < options->arguments.count ? options->arguments.items[next] : NULL;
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

// Whether the event's modifiers, which follow a colon after its name, have this one.
static bool has_modifier(const struct event *event, char modifier)
{
    const char *colon = strrchr(event->family, ':');
    return colon && (size_t)(colon - event->family) >= strlen(event->bare_name) &&
           strchr(colon, modifier);
}

// Whether two events count the same thing in the same modes, however precisely.
static bool are_comparable(const struct event *a, const struct event *b)
{
    return text_equals(a->bare_name, b->bare_name) &&
           has_modifier(a, 'u') == has_modifier(b, 'u') &&
           has_modifier(a, 'k') == has_modifier(b, 'k');
}

static struct error *open_run(struct diffing *diffing, struct diffed_run *run)
{
    struct selection_request selection = diffing->options->selection;
    selection.may_miss_focus = true;
    struct error *error = session_open_inputs(&run->session, diffing->options,
                                              (string_list){&run->path, 1}, selection, 0);
    if (error)
        return text_starts_with(error->message, run->path) ? error : error_about(run->path, error);
    const struct diffed_run *first = diffing->runs.items;
    const struct series *wanted = first->session.open.selection.series.items;
    const struct series *own = run->session.open.selection.series.items;
    if (!are_comparable(wanted->event, own->event))
        return error_create("%s counts %s and %s counts %s, which cannot be compared; record both "
                            "with the same event, or choose one that they share with -e",
                            first->path, wanted->name, run->path, own->name);
    if (diffing->options->fail_above.is_given && !own->total.samples)
        return error_create("%s has no samples to compare, so --fail-above cannot judge; check the "
                            "recording and the filters with `hotloop report -s comm,dso`",
                            run->path);
    counterparts_add_run(&diffing->counterparts, &run->session.open.selection,
                         vector_index(&diffing->runs, run) >= diffing->old_count);
    return NULL;
}

// A change may well add or remove the focused function, but some run must have it.
static struct error *check_focus(const struct diffing *diffing)
{
    const struct selection *last = &vector_last(&diffing->runs)->session.open.selection;
    vector_each(run, &diffing->runs) {
        if (run->session.open.selection.missed_focus != last->missed_focus)
            return NULL;
    }
    return selection_check_focus(last);
}

static bool is_about_one_run(const struct note *note)
{
    return text_equals(note->code, NOTE_NO_MATCH) || text_equals(note->code, NOTE_NO_SAMPLES) ||
           text_equals(note->code, NOTE_LOST_SAMPLES) || text_equals(note->code, NOTE_THROTTLED);
}

// Most notes hold for every run, and are given once. Those that make a run seem cheaper name it.
static void add_notes(struct diffing *diffing)
{
    struct notes *all = &diffing->page.notes;
    vector_each(run, &diffing->runs) {
        SCOPED_NOTES struct notes notes = {0};
        diffing->page.samples += selection_total(&run->session.open.selection).samples;
        selection_add_notes(&run->session.open.selection, &notes);
        vector_each(note, &notes) {
            if (is_about_one_run(note) && !text_starts_with(note->message, run->path))
                notes_add(all, note->code, note->samples, "%s: %s", run->path, note->message);
            else
                notes_merge(all, 0, note->code, note->samples, note->message);
        }
    }
}

// Marks the counterparts that fit the symbol best in any run.
static struct error *find_symbol(const struct diffing *diffing, bool *wanted)
{
    enum match best = MATCH_NONE;
    vector_each(run, &diffing->counterparts.runs) {
        SCOPED_VECTOR id_list functions = {0};
        enum match match = match_functions(run->selection, diffing->symbol, &functions);
        if (match > best)
            memset(wanted, false, diffing->counterparts.functions.count);
        best = MAXIMUM(best, match);
        for (size_t i = 0; match == best && i < functions.count; i++)
            wanted[run->counterpart_of[functions.items[i]]] = true;
    }
    if (!best && access(diffing->symbol, F_OK) == 0)
        return error_usage("%s is a file, and no sampled function; give several recordings a side "
                           "with --old and --new",
                           diffing->symbol);
    return best ? NULL
                : match_error(vector_last(&diffing->counterparts.runs)->selection, diffing->symbol);
}

static struct error *build_page(struct diffing *diffing)
{
    const struct options *options = diffing->options;
    struct counterparts *counterparts = &diffing->counterparts;
    bool for_readers = options->format == FORMAT_TEXT;
    SCOPED_FREE bool *wanted =
        diffing->symbol ? allocate(counterparts->functions.count, sizeof *wanted) : NULL;
    if (wanted)
        TRY(find_symbol(diffing, wanted));
    comparison_init(&diffing->comparison, counterparts, options->comparison_unit, wanted);
    view_comparison(
        &diffing->page, counterparts, &diffing->comparison,
        session_limits(&diffing->runs.items->session, (struct row_limits){0, UNCHANGED_ROWS_SHOWN}),
        for_readers);
    add_notes(diffing);
    if (!wanted)
        return NULL;
    struct table *functions = add_aligned_table(&diffing->page, for_readers);
    for (uint32_t id = 0; id < counterparts->functions.count; id++) {
        if (wanted[id])
            view_aligned_listings(&diffing->page, functions, counterparts, id, options->listing);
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
    SCOPED(diffing_deinit) struct diffing diffing = {options};
    if (options->selection.events.count > 1)
        return error_usage("diff compares one event at a time; give -e only one");
    TRY(list_runs(&diffing));
    TRY(check_runs_differ(diffing.runs.items, diffing.old_count));
    TRY(check_runs_differ(diffing.runs.items + diffing.old_count,
                          diffing.runs.count - diffing.old_count));
    vector_each(run, &diffing.runs)
        TRY(open_run(&diffing, run));
    TRY(check_focus(&diffing));
    counterparts_finish(&diffing.counterparts);
    TRY(build_page(&diffing));
    struct output output = console_output(STDOUT_FILENO, options);
    TRY(print_page(&output, options, &diffing.page));
    return options->fail_above.is_given
               ? check_growth(&diffing.comparison.total, options->fail_above.share)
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
