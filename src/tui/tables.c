#include "tui/tables.h"

#include "query/match.h"
#include "tui/state.h"
#include "tui/why_screen.h"
#include "view/calls.h"
#include "view/intervals.h"
#include "view/loops.h"

static const double least_loop_share = 0.001, least_call_share = 0.001;

static struct row_limits limits_of(const struct table_request *wanted, double least_share)
{
    const double *given = wanted->request->least_share;
    return (struct row_limits){given ? *given : least_share};
}

static struct table *build_functions(const struct table_request *wanted)
{
    struct report_request request = *wanted->request->report;
    request.limits = limits_of(wanted, 0);
    return view_report(wanted->page, wanted->selection, &request);
}

static struct table *build_report(const struct table_request *wanted, string_list keys)
{
    SCOPED(report_request_deinit) struct report_request request = {0};
    error_destroy(report_request_init(&request, &keys));
    return view_report(wanted->page, wanted->selection, &request);
}

static struct table *build_threads(const struct table_request *wanted)
{
    const char *keys[] = {"comm", "pid", "tid"};
    return build_report(wanted, (string_list){keys, ARRAY_LENGTH(keys)});
}

static struct table *build_objects(const struct table_request *wanted)
{
    const char *key = "dso";
    return build_report(wanted, (string_list){&key, 1});
}

static struct table *build_time(const struct table_request *wanted)
{
    if (wanted->selection->profile->intervals.span.last &&
        !wanted->selection->series.items->event->is_traced)
        return view_intervals(wanted->page, wanted->selection);
    struct table *table = page_add_table(wanted->page, "rows", NULL);
    table->footer = "These samples have no time of their own.";
    return table;
}

static struct table *build_loops(const struct table_request *wanted)
{
    SCOPED_VECTOR subject_list subjects = {0};
    for (size_t i = 0; wanted->functions && i < wanted->functions->count; i++)
        vector_push(&subjects, (struct listing_subject){wanted->functions->items[i]});
    struct loops_request request = {
        .subjects = subjects,
        .has_totals = wanted->request->report->has_totals,
        .limits = limits_of(wanted, wanted->functions ? 0 : least_loop_share),
    };
    return view_loops(wanted->page, wanted->selection, &request);
}

static struct table *build_calls(const struct table_request *wanted)
{
    const struct selection *selection = wanted->selection;
    if (!event_has_stacks(selection->series.items[0].event)) {
        struct table *table = page_add_table(wanted->page, "nodes", NULL);
        table->footer = "No call stacks; record with -g or --call-graph dwarf.";
        return table;
    }
    SCOPED_VECTOR id_list routines = {0};
    if (wanted->inlined)
        match_routines(selection, wanted->inlined, &routines);
    SCOPED(call_tree_deinit) struct call_tree tree;
    call_tree_init(&tree, selection, wanted->is_bottom_up ? CALLS_BOTTOM_UP : CALLS_TOP_DOWN,
                   wanted->inlined ? &routines : wanted->functions);
    return view_call_tree(
        wanted->page, &tree,
        limits_of(wanted, least_call_share * call_tree_top_share(&tree)).least_share);
}

static const struct {
    const char *title;
    struct table_source source;
} tabs[TAB_COUNT] = {
    [TAB_FUNCTIONS] = {"Functions", {build_functions}},
    [TAB_LOOPS] = {"Loops",
                   {.build = build_loops,
                    .dimensions = 0,
                    .meaning = ROWS_ARE_WITHIN_FUNCTIONS,
                    .activity = "Finding loops"}},
    [TAB_CALLS] = {"Calls",
                   {.build = build_calls,
                    .dimensions = BY_STACK_IF_ANY,
                    .meaning = ROWS_ARE_CALLS,
                    .least_open_share = 0.1,
                    .activity = "Following calls"}},
    [TAB_THREADS] = {"Threads",
                     {.build = build_threads,
                      .dimensions = BY_THREAD_NAME | BY_PROCESS | BY_THREAD,
                      .meaning = ROWS_ARE_THREADS}},
    [TAB_OBJECTS] = {"Objects",
                     {.build = build_objects, .dimensions = 0, .meaning = ROWS_ARE_OBJECTS}},
    [TAB_WHY] = {"Why"},
    [TAB_TIME] = {"Time",
                  {.build = build_time, .dimensions = BY_INTERVAL, .meaning = ROWS_ARE_THREADS}},
};

const char *tab_title(enum tab tab)
{
    return tabs[tab].title;
}

struct screen *table_screen_of(struct browser *browser, enum tab tab, const subject_list *subjects,
                               bool is_bottom_up)
{
    if (tab == TAB_WHY)
        return why_screen_create(browser, subjects);
    struct table_source source = tabs[tab].source;
    source.is_bottom_up = is_bottom_up;
    if (tab == TAB_LOOPS) {
        source.dimensions =
            browser->request->code_dimensions & ~(BY_STACK_IF_ANY | BY_CAUSE_IF_ASKED);
        source.can_do_without = true;
    } else if (tab == TAB_FUNCTIONS) {
        source.dimensions = sort_keys_dimensions(&browser->request->report->keys);
        source.meaning = sort_keys_meaning(&browser->request->report->keys);
    }
    return table_screen_create(browser, source, subjects);
}
