#include "cli/browsing.h"
#include "cli/command.h"
#include "cli/session.h"
#include "render/listing_layout.h"
#include "view/listing/listing_table.h"
#include "view/listing/loop_subjects.h"

// With no symbol, readers get the functions that they would most likely ask for.
static const struct row_limits hottest_for_readers = {.least_share = 0.02, .most_rows = 10};

static struct error *choose_subjects(struct session *session, subject_list *subjects,
                                     size_t *left_out)
{
    const struct options *options = session->options;
    vector_each(pattern, &options->arguments)
        TRY(matching_subjects(&session->open.selection, *pattern, subjects));
    if (!options->arguments.count && options->loop_number)
        hottest_subjects(&session->open.selection, (struct row_limits){.most_rows = 1}, subjects);
    if (options->loop_number)
        return narrow_to_loop(&session->open.selection, options->loop_number, subjects);
    if (options->arguments.count)
        return NULL;
    *left_out = hottest_subjects(&session->open.selection,
                                 session_limits(session, hottest_for_readers), subjects);
    if (!subjects->count && *left_out && !options->percent_limit.is_given) {
        subjects->count++;
        --*left_out;
    }
    return NULL;
}

static void print_listings(struct session *session, struct listing_series *series, size_t left_out)
{
    const char *gap = "";
    while (!session->output.failure && listing_series_advance(series)) {
        vector_each(listing, &series->listings) {
            listing_arrange(*listing, session->options->view);
            buffer_add_string(&session->output.buffer, gap);
            render_listing(&session->output, *listing);
            gap = "\n\n";
        }
    }
    if (!left_out)
        return;
    struct page *page = &session->page;
    buffer_add_char(&session->output.buffer, '\n');
    output_text(&session->output, STYLE_FAINT,
                arena_format(&page->arena, "⋯ and %s; name one, or lower --percent-limit",
                             page_count(page, left_out, "colder function")));
}

static struct error *run_annotate(const struct options *options)
{
    if (options->wants_tui)
        return run_browser(options, TAB_FUNCTIONS, true);
    SCOPED_SESSION struct session session = {0};
    TRY(session_open(&session, options, dimensions_of_code(options)));
    SCOPED_VECTOR subject_list subjects = {0};
    size_t left_out = 0;
    TRY(choose_subjects(&session, &subjects, &left_out));
    TRY(check_overlap(session.open.selection.profile, &subjects));

    struct page *page = &session.page;
    describe_selection(page, &session.open.selection);
    page->heading = NULL;
    SCOPED(listing_series_deinit) struct listing_series series;
    listing_series_init(&series, &session.open.selection, options->listing, &subjects,
                        &page->notes);
    series.annotator.analyser.names_cold_data = options->arguments.count;
    if (options->format == FORMAT_TEXT) {
        print_listings(&session, &series, left_out);
        return session_print(&session);
    }
    SCOPED(listing_table_deinit) struct listing_table table;
    listing_table_init(&table, page, &series);
    return session_print(&session);
}

const struct command annotate_command = {
    .name = "annotate",
    .arguments = "[SYMBOL|FILE:LINE...]",
    .summary = "which instructions and source lines the cost is in",
    .description =
        "Lists functions with their loops and the cost of each instruction; with no SYMBOL, the "
        "hottest. A SYMBOL is a raw or demangled name, its last components, a part of it, an "
        "address such as 0x4970, or the name of an inlined function. FILE:LINE lists only the loop "
        "at that line. A branch to 1b goes to the "
        "nearest 1: above, and one to 1f to the nearest below.",
    .examples =
        (const struct example[]){
            {"hotloop annotate", "the hottest functions"},
            {"hotloop annotate multiply --view source", "cost beside each source line"},
            {"hotloop annotate matrix.c:42 --unit ms", "one loop, with its costs as time"},
            {"hotloop annotate memcpy --all --arrows all", "nothing folded, every branch drawn"},
            {"hotloop annotate -M intel --labels address", "to compare with a debugger"},
            {0},
        },
    .option_groups = GROUP_LISTING | GROUP_BROWSER | GROUPS_OF_READING,
    .argument_kind = ARGUMENTS_ARE_SYMBOLS,
    .run = run_annotate,
};
