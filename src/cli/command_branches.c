#include "cli/command.h"
#include "cli/session.h"
#include "query/match.h"
#include "view/branches.h"

static struct error *run_branches(const struct options *options)
{
    SCOPED_SESSION struct session session = {0};
    TRY(session_open(&session, options, BY_BRANCH));
    SCOPED_VECTOR id_list functions = {0};
    vector_each(pattern, &options->arguments) {
        if (match_functions(&session.open.selection, *pattern, &functions) == MATCH_NONE)
            return match_error(&session.open.selection, *pattern);
    }
    describe_selection(&session.page, &session.open.selection);
    view_branches(
        &session.page, &session.open.selection, functions.count ? &functions : NULL,
        session_limits(&session, (struct row_limits){0, session_rows_that_fit(&session)}));
    return session_print(&session);
}

const struct command branches_command = {
    .name = "branches",
    .arguments = "[SYMBOL...]",
    .summary = "which branches were taken, how often, and how often mispredicted",
    .description = "Ranks the taken branches of a recording with branch stacks or a trace: all of "
                   "them, or those that begin or end in the functions named. Cycles is the mean "
                   "time since the taken branch before.",
    .examples =
        (const struct example[]){
            {"hotloop record -b ./program", "samples that carry the last branches"},
            {"perf record -e intel_pt//u ./program", "every branch"},
            {"hotloop branches", "the commonest"},
            {"hotloop branches parse", "within, into and out of one function"},
            {0},
        },
    .option_groups = GROUPS_OF_READING,
    .argument_kind = ARGUMENTS_ARE_SYMBOLS,
    .run = run_branches,
};
