#include "cli/browsing.h"
#include "cli/command.h"
#include "cli/session.h"
#include "query/match.h"
#include "query/stack_notes.h"
#include "view/calls.h"

static const struct row_limits tree_for_readers = {.least_share = 0.01};
static const struct row_limits sites_for_readers = {.most_rows = 20};

static struct error *find_routines(const struct session *session, id_list *routines)
{
    SCOPED_MAP MAP(struct { uint32_t key; }) found = {0};
    vector_each(pattern, &session->options->arguments) {
        SCOPED_VECTOR id_list matches = {0};
        if (match_routines(&session->open.selection, *pattern, &matches) == MATCH_NONE)
            return match_error(&session->open.selection, *pattern);
        vector_each(routine, &matches)
            map_entry(&found, *routine);
    }
    vector_each(routine, &found)
        vector_push(routines, routine->key);
    return NULL;
}

static void show_tree(struct session *session, const id_list *tops)
{
    SCOPED(call_tree_deinit) struct call_tree tree;
    call_tree_init(&tree, &session->open.selection,
                   session->options->wants_bottom_up ? CALLS_BOTTOM_UP : CALLS_TOP_DOWN, tops);
    struct row_limits for_readers = tree_for_readers;
    for_readers.least_share *= call_tree_top_share(&tree);
    view_call_tree(&session->page, &tree, session_limits(session, for_readers).least_share);
}

static struct error *run_calls(const struct options *options)
{
    if (options->wants_top_down && options->wants_bottom_up)
        return error_usage("choose one of --top-down and --bottom-up");
    if (options->wants_tui)
        return run_browser(options, TAB_CALLS, true);
    SCOPED_SESSION struct session session = {0};
    TRY(session_open(&session, options, BY_STACK));
    const struct series *series = &session.open.selection.series.items[0];
    const struct note *undecoded = notes_find(&session.open.profile.notes, NOTE_UNDECODED_TRACE);
    if (!event_has_stacks(series->event) && undecoded)
        return error_create("%s", undecoded->message);
    if (!event_has_stacks(series->event))
        return error_create("%s: its %s samples have no call stacks; %s",
                            input_name(session.open.recording.inputs.items[0]), series->name,
                            how_to_get_stacks(series->event));
    SCOPED_VECTOR id_list routines = {0};
    TRY(find_routines(&session, &routines));
    describe_selection(&session.page, &session.open.selection);
    if (!routines.count || options->wants_top_down || options->wants_bottom_up)
        show_tree(&session, routines.count ? &routines : NULL);
    else
        view_call_sites(&session.page, &session.open.selection, &routines,
                        session_limits(&session, sites_for_readers),
                        options->format == FORMAT_TEXT);
    return session_print(&session);
}

const struct command calls_command = {
    .name = "calls",
    .arguments = "[SYMBOL...]",
    .summary = "who calls a function and what it calls; or the whole call tree",
    .description =
        "With a SYMBOL, its callers and callees and the lines of those calls. With none, "
        "the tree of all calls down to 1%, in which an only child stands straight "
        "beneath its parent. Needs stacks, which `hotloop record` takes by default.",
    .examples =
        (const struct example[]){
            {"hotloop calls", "the call tree, from the outermost functions"},
            {"hotloop calls --bottom-up", "from the hottest functions to their callers"},
            {"hotloop calls malloc", "from which lines malloc is called"},
            {"hotloop calls parse --top-down", "the tree beneath one function"},
            {0},
        },
    .option_groups = GROUP_CALLS | GROUP_BROWSER | GROUPS_OF_READING,
    .argument_kind = ARGUMENTS_ARE_SYMBOLS,
    .run = run_calls,
};
