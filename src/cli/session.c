#include "cli/session.h"

#include "base/text.h"
#include "cli/option_values.h"
#include "render/csv.h"
#include "render/json.h"
#include "render/text.h"

#include <unistd.h>

static struct error *open_inputs(struct session *session)
{
    const struct options *options = session->options;
    if (!options->inputs.count)
        return recording_add(&session->recording, DEFAULT_RECORDING);
    // Ids follow from the order of reading, and ties are broken by ids.
    SCOPED_VECTOR string_list paths = {0};
    vector_each(path, &options->inputs)
        vector_push(&paths, *path);
    vector_sort(&paths, compare_strings);
    vector_each(path, &paths)
        TRY(recording_add(&session->recording, *path));
    return NULL;
}

// An event's own name may hold an equals sign, as in cpu/event=0x3c/.
static struct error *rename_event(struct recording *recording, const char *renaming)
{
    const char *equals = strrchr(renaming, '=');
    if (!equals || !equals[1])
        return error_usage("--event-name needs two names, as in pmc-0x6a=cycles");
    SCOPED_FREE char *old_name = string_copy(renaming, equals - renaming);
    if (recording_rename_event(recording, old_name, equals + 1))
        return NULL;
    return error_create("no event \"%s\" was recorded; `hotloop info` lists them", old_name);
}

// An input that a filter cannot be applied to would pass whole or not at all, and unnoticed.
static struct error *check_filter(const struct input *input, const struct options *options)
{
    if (options->filter.cpus.count && !input->has_cpus)
        return error_create("its samples have no CPU to filter by; record with --sample-cpu");
    uint64_t first = UINT64_MAX, last = 0;
    input_widen_time_span(input, &first, &last);
    if (options->time_range && !last)
        return error_create("its samples have no time to filter by; record with -T");
    return NULL;
}

static struct error *prepare_filter(struct session *session)
{
    struct sample_filter *filter = &session->request.filter;
    *filter = session->options->filter;
    struct time_span span = recording_time_span(&session->recording);
    if (session->options->time_range)
        TRY(parse_time_range(session->options->time_range, span.first, span.last, filter));
    vector_each(input, &session->recording.inputs)
        TRY(error_about(input_name(*input), check_filter(*input, session->options)));
    return NULL;
}

static bool has_first_series(const struct input *input, const struct selection *selection)
{
    vector_each(event, &input->events) {
        if (selection->series_of_event[*event] == 0)
            return true;
    }
    return false;
}

static void explain_input(const struct session *session, const struct input *input,
                          struct notes *notes)
{
    if ((session->request.dimensions & BY_CPU) && !input->has_cpus)
        notes_add(notes, NOTE_MISSING_FIELD, 0,
                  "%s: its samples have no CPU; record with --sample-cpu", input_name(input));
    if (input->events.count && !has_first_series(input, &session->selection)) {
        const char *shown = session->selection.series.items[0].name;
        const char *own = session->profile.events->items[input->events.items[0]].name;
        notes_add(notes, NOTE_UNUSED_INPUT, 0,
                  "%s: it has no event %s, so it does not count here; choose its %s with -e",
                  input_name(input), shown, own);
    }
}

static void explain_gaps(struct session *session)
{
    struct notes *notes = &session->profile.notes;
    const struct selection_request *selection = &session->options->selection;
    vector_each(input, &session->recording.inputs)
        explain_input(session, *input, notes);
    if (selection_total(&session->selection).samples || notes_find(notes, NOTE_UNDECODED_TRACE))
        return;
    if (!filter_is_empty(&session->request.filter) || selection->objects.count ||
        selection->events.count || selection_request_needs_stacks(selection))
        notes_add(notes, NOTE_NO_SAMPLES, 0,
                  "no sample passes the filters; `hotloop info` and `hotloop report -s "
                  "comm,pid,dso` show what there is");
    else
        notes_add(notes, NOTE_NO_SAMPLES, 0,
                  "the recording has no samples; record for longer, or at a higher frequency (-F)");
}

struct error *session_open(struct session *session, const struct options *options,
                           unsigned dimensions)
{
    session->options = options;
    session->output = console_output(STDOUT_FILENO, options);
    struct selection_request selection = options->selection;
    selection.hides_inlining = options->listing.hides_inlining;
    session->request.dimensions =
        dimensions | (selection_request_needs_stacks(&selection) ? BY_STACK : 0);
    recording_init(&session->recording, &options->paths, options->jobs,
                   progress_bar_init(&session->bar));
    TRY(open_inputs(session));
    recording_rename_as_archived(&session->recording);
    vector_each(renaming, &options->event_names)
        TRY(rename_event(&session->recording, *renaming));
    TRY(prepare_filter(session));
    TRY(recording_count(&session->recording, &session->request, &session->profile));
    progress_bar_erase(&session->bar);
    TRY(selection_init(&session->selection, &session->profile, &selection));
    session->page.samples = selection_total(&session->selection).samples;
    explain_gaps(session);
    return NULL;
}

struct error *session_check_output(const struct session *session, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    vector_each(input, &session->recording.inputs) {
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
    buffer_deinit(&session->output.buffer);
    page_deinit(&session->page);
    selection_deinit(&session->selection);
    profile_deinit(&session->profile);
    recording_deinit(&session->recording);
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
    return print_page(&session->output, session->options, &session->page);
}

struct error *session_print_notes(struct session *session)
{
    return print_notes(&session->output, session->options, &session->page);
}
