#include "cli/diff_session.h"

#include "base/text.h"
#include "cli/arguments.h"
#include "cli/diff_builds.h"
#include "ingest/run_times.h"
#include "query/match.h"
#include "view/diff.h"
#include "view/listing/aligned.h"

enum {
    UNCHANGED_ROWS_SHOWN = 8
};

static struct error *check_event(const struct open_build *build, const struct open_build *first)
{
    const struct series *wanted = first->session.open.selection.series.items;
    const struct series *own = build->session.open.selection.series.items;
    if (events_are_comparable(wanted->event, own->event))
        return NULL;
    return error_create("%s counts %s and %s counts %s, which cannot be compared; record both "
                        "with the same event, or choose one that they share with -e",
                        first->paths.items[0], wanted->name, build->paths.items[0], own->name);
}

static struct error *open_build(struct diff_session *diff, struct open_build *build)
{
    const struct options *options = diff->options;
    struct selection_request selection = options->selection;
    selection.may_miss_focus = true;
    unsigned dimensions = (build->paths.count > 1 ? BY_INPUT : 0) |
                          (options->wants_children ? BY_STACK : 0) |
                          (selection.events.count ? BY_WAITER : 0); // the default has no waits
    const char *path = build->paths.items[0];
    struct error *error =
        session_open_inputs(&build->session, options, build->paths, selection, dimensions);
    if (error)
        return text_starts_with(error->message, path) ? error : error_about(path, error);
    const struct event *event = build->session.open.selection.series.items->event;
    if (options->wants_children && (!event_has_stacks(event) || event->lacks_some_stacks))
        return error_create("%s%s has no call stacks, which --children needs; record with -g",
                            build->paths.count > 1 ? "a run like " : "", path);
    return check_event(build, diff->builds.items);
}

// Inputs are read in an order of their own, and those of an archive are all one run.
static void find_runs_of_inputs(struct diff_session *diff, struct open_build *build,
                                const id_list *runs)
{
    assert(runs->count);
    vector_each(input, &build->session.open.recording.inputs) {
        size_t given = 0;
        while (given + 1 < runs->count && !text_equals(build->paths.items[given], (*input)->path))
            given++;
        uint32_t run = *vector_push(&build->runs, runs->items[given]);
        struct run_times times = input_run_times(*input);
        cost_add(&diff->elapsed[run], (struct cost){times.elapsed, times.elapsed});
        cost_add(&diff->cpu_times[run], (struct cost){times.cpu_time, times.cpu_time});
    }
}

static struct error *open_builds(struct diff_session *diff, const struct diff_runs *runs,
                                 struct design *design)
{
    SCOPED_FREE uint32_t *build_of = diff_find_builds(runs, diff->options);
    for (size_t run = 0; run < runs->paths.count; run++) {
        if (build_of[run] == diff->builds.count)
            vector_push(&diff->builds, (struct open_build){0});
        vector_push(&diff->builds.items[build_of[run]].paths, runs->paths.items[run]);
    }
    vector_each(build, &diff->builds) {
        SCOPED_VECTOR id_list own_runs = {0};
        for (uint32_t run = 0; run < runs->paths.count; run++) {
            if (build_of[run] == vector_index(&diff->builds, build))
                vector_push(&own_runs, run);
        }
        TRY(open_build(diff, build));
        find_runs_of_inputs(diff, build, &own_runs);
        const struct selection *selection = &build->session.open.selection;
        bool is_new = build->runs.items[0] >= runs->old_count;
        counterparts_add_build(&diff->counterparts,
                               (struct build){.selection = selection,
                                              .runs = build->runs.items,
                                              .run_count = build->paths.count},
                               is_new);
        design->is_counted = selection->series.count && selection->series.items->event->is_counted;
        *(is_new ? &design->new_samples : &design->old_samples) +=
            (double)selection_total(selection).samples /
            (double)(is_new ? design->new_count : design->old_count);
    }
    return NULL;
}

static struct error *choose_symbol(struct diff_session *diff, const char *symbol)
{
    bool joins_copies =
        diff->options->wants_children || diff->options->comparison_unit == COMPARE_INLINED;
    choose_diff_subjects(&diff->counterparts, symbol, joins_copies, &diff->subjects);
    if (diff->subjects.count)
        return NULL;
    if (word_is_recording(symbol))
        return error_usage("%s is a file, and no sampled function; give several recordings a side "
                           "with --old and --new",
                           symbol);
    return match_error(vector_last(&diff->counterparts.builds)->selection, symbol);
}

// An empty run would pass for a gain.
static struct error *check_samples(struct diff_session *diff, const struct diff_runs *runs)
{
    for (size_t run = 0; run < runs->paths.count; run++) {
        if (diff->comparison.whole_costs[run].samples)
            continue;
        if (diff->options->fail_above.is_given)
            return error_create("%s has no samples to compare, so --fail-above cannot judge; check "
                                "the recording and the filters with `hotloop report -s comm,dso`",
                                runs->paths.items[run]);
        notes_add(&diff->page.notes, NOTE_NO_SAMPLES, 0,
                  "%s: no sample is there or passes the filters, so the run counts as costing "
                  "nothing; check it with `hotloop report -s comm,dso`",
                  runs->paths.items[run]);
    }
    return NULL;
}

struct error *diff_session_open(struct diff_session *diff, const struct options *options,
                                const struct diff_runs *runs, struct design design)
{
    design.old_count = runs->old_count;
    design.new_count = runs->paths.count - runs->old_count;
    diff->options = options;
    diff->elapsed = allocate(runs->paths.count, sizeof *diff->elapsed);
    diff->cpu_times = allocate(runs->paths.count, sizeof *diff->cpu_times);
    TRY(open_builds(diff, runs, &design));
    TRY(counterparts_check_focus(&diff->counterparts));
    counterparts_finish(&diff->counterparts);
    if (runs->symbol)
        TRY(choose_symbol(diff, runs->symbol));
    comparison_init(&diff->comparison, &diff->counterparts,
                    (struct comparison_request){.unit = options->comparison_unit,
                                                .with_callees = options->wants_children,
                                                .design = design});
    return check_samples(diff, runs);
}

void diff_session_close(struct diff_session *diff)
{
    page_deinit(&diff->page);
    comparison_deinit(&diff->comparison);
    vector_deinit(&diff->subjects);
    counterparts_deinit(&diff->counterparts);
    vector_each(build, &diff->builds) {
        session_close(&build->session);
        vector_deinit(&build->paths);
        vector_deinit(&build->runs);
    }
    vector_deinit(&diff->builds);
    free(diff->elapsed);
    free(diff->cpu_times);
    *diff = (struct diff_session){0};
}

void diff_session_view(struct diff_session *diff)
{
    const struct options *options = diff->options;
    const struct design *design = &diff->comparison.request.design;
    bool for_readers = options->format == FORMAT_TEXT;
    struct compared elapsed = compare_totals(diff->elapsed, design);
    elapsed.error = design_run_count(design) > 2 ? elapsed.error : 0;
    view_comparison(&diff->page, &diff->counterparts, &diff->comparison,
                    (struct diff_manner){.limits = limits_of_options(
                                             options, (struct row_limits){0, UNCHANGED_ROWS_SHOWN}),
                                         .for_readers = for_readers,
                                         .chosen_count = count_diff_functions(&diff->subjects),
                                         .elapsed = &elapsed});
    vector_each(build, &diff->builds)
        describe_build(&diff->page, &build->session.open.selection, build->paths.items[0]);
    if (diff->subjects.count)
        view_aligned_listings(&diff->page, &diff->counterparts, &diff->subjects,
                              (struct aligning){.settings = options->listing,
                                                .for_readers = for_readers,
                                                .with_callees = options->wants_children});
}
