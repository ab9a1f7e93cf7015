#include "cli/command.h"
#include "cli/session.h"
#include "query/caveats.h"
#include "view/info.h"

static struct error *run_info(const struct options *options)
{
    SCOPED_SESSION struct session session = {0};
    TRY(session_open(&session, options, FUNCTIONS_SUFFICE));
    struct page *page = &session.page;
    view_inputs(page, &session.open.recording, true);
    page->main_table = page->tables.count;
    view_events(page, &session.open.selection, false);
    view_objects(page, &session.open.selection,
                 session_limits(&session, (struct row_limits){0, 20}));
    selection_add_notes(&session.open.selection, &page->notes);
    page->lists_all_notes = true;
    return session_print(&session);
}

const struct command info_command = {
    .name = "info",
    .arguments = "[FILE...]",
    .summary = "what a recording holds, and what is missing to read it well",
    .description = "Shows where and how a recording was made, its events, and for each sampled "
                   "object the file that its symbols came from. Every note is listed.",
    .examples =
        (const struct example[]){
            {"hotloop info", "about perf.data"},
            {"hotloop info -i other.data --symfs /mnt/target", "would that tree give it names?"},
            {0},
        },
    .option_groups = GROUPS_OF_READING,
    .argument_kind = ARGUMENTS_ARE_INPUTS,
    .run = run_info,
};
