#include "cli/browsing.h"
#include "cli/command.h"
#include "cli/session.h"
#include "view/report.h"

static struct error *run_report(const struct options *options)
{
    if (options->wants_tui)
        return run_browser(options, TAB_FUNCTIONS, false);
    SCOPED(report_request_deinit) struct report_request request = {0};
    TRY(report_request_init(&request, &options->sort_keys));
    request.has_totals = options->wants_children && !options->wants_no_children;
    SCOPED_SESSION struct session session = {0};
    unsigned dimensions = sort_keys_dimensions(&request.keys) | (request.has_totals ? BY_STACK : 0);
    if (sort_keys_meaning(&request.keys) != ROWS_ARE_WITHIN_FUNCTIONS)
        dimensions |= FUNCTIONS_SUFFICE;
    TRY(session_open(&session, options, dimensions));
    request.limits =
        session_limits(&session, (struct row_limits){0, session_rows_that_fit(&session)});
    describe_selection(&session.page, &session.open.selection);
    view_report(&session.page, &session.open.selection, &request);
    return session_print(&session);
}

const struct command report_command = {
    .name = "report",
    .arguments = "[FILE...]",
    .summary = "where the cost goes: by function, line, object, thread, CPU or time",
    .description = "Ranks the cost by the keys of --sort. Shares are of the period of all samples "
                   "that pass the filters. A terminal gets the rows that fit on it; a pipe, or "
                   "--percent-limit 0, gets all.",
    .examples =
        (const struct example[]){
            {"hotloop report", "the hottest functions"},
            {"hotloop report --children", "each function with all that it calls"},
            {"hotloop report -s srcline,sym", "the hottest source lines"},
            {"hotloop report -s comm,dso", "which library costs each program most"},
            {"hotloop report -s time", "when it was busy, and with what"},
            {"hotloop report --show @own", "only your functions, with what libraries did for them"},
            {"hotloop report -d libc.so.6 --time 50%,", "within libc, in the second half"},
            {"hotloop report -e cycles,cache-misses", "two events side by side"},
            {0},
        },
    .option_groups = GROUP_REPORT | GROUP_BROWSER | GROUPS_OF_READING,
    .argument_kind = ARGUMENTS_ARE_INPUTS,
    .run = run_report,
};
