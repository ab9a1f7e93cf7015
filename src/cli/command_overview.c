#include "cli/browsing.h"
#include "cli/command.h"
#include "cli/session.h"
#include "view/overview.h"

enum {
    WAITS_SHOWN = 7,
    FUNCTIONS_SHOWN = 8,
    LOOPS_SHOWN = 7
};

static const double least_share = 0.01;

static struct error *run_overview(const struct options *options)
{
    if (options->wants_tui || browses_by_default(options))
        return run_browser(options, TAB_FUNCTIONS, false);
    SCOPED_SESSION struct session session = {0};
    TRY(session_open(&session, options,
                     BY_WAITER | (options->format == FORMAT_TEXT ? BY_CAUSE_IF_ASKED : 0)));
    struct overview_request request = {
        .waits = session_limits(&session, (struct row_limits){least_share, WAITS_SHOWN}),
        .functions = session_limits(&session, (struct row_limits){0, FUNCTIONS_SHOWN}),
        .loops = session_limits(&session, (struct row_limits){least_share, LOOPS_SHOWN}),
        .is_for_readers = options->format == FORMAT_TEXT,
    };
    view_overview(&session.page, &session.open, &request);
    return session_print(&session);
}

const struct command overview_command = {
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
    .run = run_overview,
};
