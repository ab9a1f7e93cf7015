#include "cli/browsing.h"
#include "cli/command.h"
#include "cli/session.h"
#include "view/loops.h"

static const double least_share_for_readers = 0.001;

static struct error *run_loops(const struct options *options)
{
    if (options->wants_tui)
        return run_browser(options, TAB_LOOPS, true);
    SCOPED_SESSION struct session session = {0};
    bool has_totals = options->wants_children && !options->wants_no_children;
    TRY(session_open(&session, options, DIMENSIONS_OF_LOOPS | (has_totals ? BY_STACK : 0)));
    SCOPED_VECTOR subject_list subjects = {0};
    vector_each(pattern, &options->arguments)
        TRY(matching_subjects(&session.open.selection, *pattern, &subjects));

    describe_selection(&session.page, &session.open.selection);
    struct row_limits for_readers = {least_share_for_readers, session_rows_that_fit(&session)};
    struct row_limits limits = subjects.count ? (struct row_limits){0} : for_readers;
    view_loops(&session.page, &session.open.selection,
               &(struct loops_request){.subjects = subjects,
                                       .has_totals = has_totals,
                                       .limits = session_limits(&session, limits)});
    return session_print(&session);
}

const struct command loops_command = {
    .name = "loops",
    .arguments = "[SYMBOL...]",
    .summary = "which loops are hot, across the whole program",
    .description =
        "Ranks the loops of all sampled functions, or of those named, with inner loops below their "
        "outer ones. Share includes inner loops and Self does not; with --children, Total "
        "adds callees. Size counts instructions. Body is what ran in a loop, outside its inner "
        "loops. Text stops at 0.1% unless --percent-limit "
        "says otherwise.",
    .examples =
        (const struct example[]){
            {"hotloop loops", "the hottest loops"},
            {"hotloop loops --children", "each loop with all that it calls"},
            {"hotloop loops multiply", "every loop of one function"},
            {"hotloop record -e cycles,instructions ./program", "gives each loop its IPC"},
            {0},
        },
    .option_groups = GROUP_LOOPS | GROUP_BROWSER | GROUPS_OF_READING,
    .argument_kind = ARGUMENTS_ARE_SYMBOLS,
    .run = run_loops,
};
