#include "cli/session.h"

#include "base/heap.h"
#include "cli/time_range.h"
#include "query/times.h"
#include "render/csv.h"
#include "render/json.h"
#include "render/text.h"
#include "view/units.h"

#include <unistd.h>

struct error *session_open_inputs(struct session *session, const struct options *options,
                                  string_list inputs, struct selection_request selection,
                                  unsigned dimensions)
{
    session->options = options;
    session->output = console_output(STDOUT_FILENO, options);
    struct input_request request = {.inputs = inputs,
                                    .event_names = options->event_names,
                                    .paths = &options->paths,
                                    .jobs = options->jobs,
                                    .progress = progress_bar_init(&session->bar)};
    TRY(open_profile_read(&session->open, &request, session->archive));

    struct count_request count = {.dimensions = dimensions,
                                  .filter = options->filter,
                                  .intervals.length = options->time_quantum};
    struct time_span span = recording_time_span(&session->open.recording);
    if (options->time_range)
        TRY(parse_time_range(options->time_range, span,
                             recording_date_of_zero(&session->open.recording), &count.filter));
    selection.hides_inlining = options->listing.hides_inlining;
    TRY(open_profile_count(&session->open, count, selection));
    progress_bar_erase(&session->bar);
    TRY(check_unit(&session->open.selection, options->listing.unit));
    session->page.samples = selection_total(&session->open.selection).samples;
    return NULL;
}

struct error *session_open(struct session *session, const struct options *options,
                           unsigned dimensions)
{
    return session_open_inputs(session, options, options->inputs, options->selection, dimensions);
}

struct error *session_check_output(const struct session *session, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    vector_each(input, &session->open.recording.inputs) {
        if (file_is_same(&(*input)->file.status, &status))
            return error_usage("%s is the recording itself; give -o another name", path);
    }
    return NULL;
}

void session_close(struct session *session)
{
    if (!session->options)
        return;
    progress_bar_erase(&session->bar);
    // Freeing everything piece by piece would take up to a twentieth of the run.
    if (session->has_answered && !heap_is_checked_for_leaks())
        return;
    buffer_deinit(&session->output.buffer);
    page_deinit(&session->page);
    open_profile_deinit(&session->open);
}

struct row_limits limits_of_options(const struct options *options, struct row_limits for_readers)
{
    if (options->percent_limit.is_given)
        return (struct row_limits){options->percent_limit.share};
    return options->format == FORMAT_TEXT ? for_readers : (struct row_limits){0};
}

size_t session_rows_that_fit(const struct session *session)
{
    enum {
        OTHER_LINES = 10,
        FEWEST_ROWS = 15
    };
    size_t height = session->output.terminal.height;
    return height ? MAXIMUM(height, FEWEST_ROWS + OTHER_LINES) - OTHER_LINES : 0;
}

struct error *print_notes(const struct output *output, const struct options *options,
                          const struct page *page)
{
    struct output errors = console_output(STDERR_FILENO, options);
    if (page->notes.count && errors.terminal.height && output->terminal.height)
        buffer_add_char(&errors.buffer, '\n');
    // An export has no JSON to hold them, yet readers are told that this format lists them all.
    render_notes(&errors, page, page->lists_all_notes || options->format == FORMAT_JSON);
    return output_finish(&errors);
}

struct error *print_page(struct output *output, const struct options *options,
                         const struct page *page)
{
    if (options->format == FORMAT_JSON) {
        render_json(output, page);
        return output_finish(output);
    }
    if (options->format == FORMAT_CSV)
        render_csv(output, page);
    else
        render_text(output, page);
    TRY(output_finish(output));
    return print_notes(output, options, page);
}

struct error *session_print(struct session *session)
{
    session->has_answered = true;
    if (session->options->format == FORMAT_TEXT)
        page_use_unit(&session->page, &session->open.selection, session->options->listing.unit);
    return print_page(&session->output, session->options, &session->page);
}

struct error *session_print_notes(struct session *session)
{
    session->has_answered = true;
    return print_notes(&session->output, session->options, &session->page);
}
