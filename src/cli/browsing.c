#include "cli/browsing.h"

#include "analysis/why/report.h"
#include "cli/session.h"
#include "view/listing/loop_subjects.h"

bool browses_by_default(const struct options *options)
{
    if (options->wants_stdio || options->format != FORMAT_TEXT)
        return false;
    struct error *obstacle = browser_check();
    error_destroy(obstacle);
    return !obstacle;
}

// What the first screen needs, so that it is counted only once.
static unsigned first_dimensions(const struct options *options, enum tab tab, bool takes_symbols)
{
    if (tab == TAB_WHY)
        return DIMENSIONS_OF_WHY;
    if (tab == TAB_LOOPS)
        return DIMENSIONS_OF_LOOPS;
    return tab == TAB_CALLS ? BY_STACK_IF_ANY : takes_symbols ? dimensions_of_code(options) : 0;
}

struct error *run_browser(const struct options *options, enum tab tab, bool takes_symbols)
{
    if (options->wants_stdio || options->format != FORMAT_TEXT)
        return error_usage("--tui opens the browser, so it goes with neither --stdio nor --format");
    SCOPED(report_request_deinit) struct report_request report = {0};
    TRY(report_request_init(&report, &options->sort_keys));
    report.has_totals = options->wants_children && !options->wants_no_children;
    TRY(browser_check());
    unsigned dimensions =
        BY_TIME | sort_keys_dimensions(&report.keys) |
        (report.has_totals || selection_request_needs_stacks(&options->selection) ? BY_STACK : 0);
    SCOPED_SESSION struct session session = {0};
    TRY(session_open(&session, options,
                     dimensions | first_dimensions(options, tab, takes_symbols)));

    SCOPED_VECTOR subject_list subjects = {0};
    for (size_t i = 0; takes_symbols && i < options->arguments.count; i++)
        TRY(matching_subjects(&session.open.selection, options->arguments.items[i], &subjects));
    if (takes_symbols && tab == TAB_FUNCTIONS && !subjects.count)
        hottest_subjects(&session.open.selection, (struct row_limits){.most_rows = 1}, &subjects);
    if (options->loop_number)
        TRY(narrow_to_loop(&session.open.selection, options->loop_number, &subjects));
    return browse(
        &session.open,
        &(struct browser_request){

            .least_dimensions = dimensions,
            .code_dimensions = dimensions_of_code(options),
            .terminal = session.output.terminal,
            .report = &report,
            .least_share = options->percent_limit.is_given ? &options->percent_limit.share : NULL,
            .listing = options->listing,
            .view = options->view,
            .tab = tab,
            .is_bottom_up =
                options->wants_bottom_up || (subjects.count && !options->wants_top_down),
            .subjects = subjects,
        });
}
