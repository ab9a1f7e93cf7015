#include "base/text.h"
#include "cli/browsing.h"
#include "cli/command.h"
#include "cli/session.h"
#include "query/stack_notes.h"
#include "view/info.h"
#include "view/loops.h"
#include "view/report.h"

#include <fnmatch.h>

enum {
    FUNCTIONS_SHOWN = 8,
    LOOPS_SHOWN = 7
};

static const double least_loop_share = 0.01;

// A shared object right in one of the loader's folders. Programs and their own modules lie deeper,
// as /usr/lib/postgresql/15/bin/postgres does.
static bool is_system_library(const char *path)
{
    static const char *const patterns[] = {"/lib/*.so*", "/lib[0-9][0-9]/*.so*",
                                           "/lib/*-linux-*/*.so*"};
    const char *in_root = text_starts_with(path, "/usr/") ? path + strlen("/usr") : path;
    for (size_t i = 0; i < ARRAY_LENGTH(patterns); i++) {
        if (fnmatch(patterns[i], in_root, FNM_PATHNAME) == 0)
            return true;
    }
    return false;
}

static bool is_systems(const struct image_origin *origin)
{
    return origin->kind == IMAGE_KERNEL || origin->kind == IMAGE_MODULE ||
           origin->kind == IMAGE_VDSO || is_system_library(origin->path);
}

// Cost in malloc, memcpy or the kernel is mended in their callers, which this screen does not show.
static void point_to_callers(struct page *page, const struct selection *selection)
{
    const double least_share = 0.4;
    const struct profile *profile = selection->profile;
    struct cost cost = {0};
    SCOPED_FREE bool *counts = allocate(profile->images->images.count, sizeof *counts);
    for (uint32_t image = 0; image < profile->images->images.count; image++)
        counts[image] = is_systems(image_set_origin(profile->images, image));
    vector_each(tally, &profile->tallies) {
        if (selection_series_of(selection, tally) == 0 &&
            counts[profile->locations.items[tally->location].image])
            cost_add(&cost, tally->cost);
    }
    double share = cost_share(cost, selection_total(selection));
    if (cost.samples && share >= least_share)
        page_add_table(page, "advice", NULL)->footer = arena_format(
            &page->arena,
            "%.0f%% is in the kernel and system libraries. To see what calls them, %s", 100 * share,
            event_has_stacks(selection->series.items->event)
                ? "use `hotloop loops --children` or `hotloop calls`"
                : HOW_TO_RECORD_STACKS);
}

static struct error *run_summary(const struct options *options)
{
    if (options->wants_tui || browses_by_default(options))
        return run_browser(options, TAB_FUNCTIONS, false);
    SCOPED(report_request_deinit) struct report_request functions = {0};
    TRY(report_request_init(&functions, &(string_list){0}));
    SCOPED_SESSION struct session session = {0};
    TRY(session_open(&session, options, 0));
    struct page *page = &session.page;
    describe_selection(page, &session.open.selection);
    if (session.open.selection.series.count > 1 || options->format != FORMAT_TEXT)
        view_events(page, &session.open.selection, true);

    page->main_table = page->tables.count;
    functions.limits = session_limits(&session, (struct row_limits){0, FUNCTIONS_SHOWN});
    view_report(page, &session.open.selection, &functions);
    struct row_limits for_loops = {least_loop_share, LOOPS_SHOWN};
    view_loops(page, &session.open.selection,
               &(struct loops_request){.limits = session_limits(&session, for_loops)});
    if (options->format == FORMAT_TEXT)
        point_to_callers(page, &session.open.selection);
    return session_print(&session);
}

const struct command summary_command = {
    .name = "",
    .arguments = "[FILE...]",
    .summary = "on a terminal the browser; else events, the hottest functions and loops",
    .description = "Finds the hot code in a profile.",
    .examples =
        (const struct example[]){
            {"hotloop record ./program", "make perf.data"},
            {"hotloop", "what is hot in it?"},
            {"hotloop loops", "which loops?"},
            {"hotloop annotate", "which instructions?"},
            {"hotloop report -i other.data --format json", "for a script"},
            {0},
        },
    .option_groups = GROUP_BROWSER | GROUPS_OF_READING,
    .argument_kind = ARGUMENTS_ARE_INPUTS,
    .run = run_summary,
};
