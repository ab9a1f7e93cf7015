#include "cli/browsing.h"
#include "cli/command.h"
#include "cli/scratch_recorder.h"
#include "cli/session.h"
#include "query/waits.h"
#include "render/why_layout.h"
#include "view/waiting.h"

#include <unistd.h>

static const struct row_limits for_readers = {.least_share = 0.02, .most_rows = 8};

// Analysing every cold function would take long and tell nothing.
static const double least_share_for_programs = 0.001;

static struct why_request request_of(const struct session *session, const id_list *functions)
{
    struct row_limits limits = session_limits(session, for_readers);
    if (!session->options->percent_limit.is_given && (functions->count || !limits.least_share))
        limits.least_share = functions->count ? 0 : least_share_for_programs;
    return (struct why_request){
        .functions = functions, .least_share = limits.least_share, .most_spots = limits.most_rows};
}

static struct error *explain(const struct options *options)
{
    if (options->wants_tui)
        return run_browser(options, TAB_WHY, true);
    SCOPED_SESSION struct session session = {0};
    TRY(session_open(&session, options, DIMENSIONS_OF_WHY));
    SCOPED_VECTOR subject_list subjects = {0};
    vector_each(pattern, &options->arguments)
        TRY(matching_subjects(&session.open.selection, *pattern, &subjects));
    SCOPED_VECTOR id_list functions = {0};
    vector_each(subject, &subjects) {
        if (!vector_contains(&functions, subject->function))
            vector_push(&functions, subject->function);
    }

    struct page *page = &session.page;
    describe_selection(page, &session.open.selection);
    describe_times(page, &session.open);
    struct why_request request = request_of(&session, &functions);
    SCOPED(why_view_deinit) struct why_view view;
    why_view_init(&view, page, &session.open, &request);
    if (options->format != FORMAT_TEXT)
        return session_print(&session);

    struct output *output = &session.output;
    output_text(output, STYLE_TITLE, page->opening ? page->opening : page->heading);
    if (page->verdict)
        output_text(output, STYLE_NOTE, page->verdict);
    if (page->verdict && !selection_wait_series(&session.open.selection, OFF_CPU_EVENT))
        output_text(output, STYLE_FAINT, page->advice);
    buffer_add_char(&output->buffer, '\n');
    render_why(output, &view);
    TRY(output_finish(output));
    return session_print_notes(&session);
}

// A command that failed is explained too, since it may have run for long before that.
static struct error *record_and_explain(const struct options *options)
{
    if (options->inputs.count)
        return error_usage("give either a recording or a command after --, and not both");
    struct record_request request = options->record;
    request.wants_registers = request.wants_off_cpu = request.is_explained_next = true;
    struct record_result result;
    TRY(record_to_keep(&request, options->format != FORMAT_TEXT, &result));
    if (result.exit_status) {
        SCOPED_FREE char *message =
            string_format("%s ended with status %d", request.command.items[0], result.exit_status);
        console_complain(message);
    }
    struct options reading = *options;
    reading.inputs = (string_list){&result.path, 1};
    TRY(explain(&reading));
    if (result.exit_status)
        exit(result.exit_status);
    return NULL;
}

static struct error *run_why(const struct options *options)
{
    if (shape_hides_frames(&options->selection.shape))
        return error_usage("why needs all frames, so it takes neither --hide nor --show; name the "
                           "functions to explain, or use --focus");
    if (options->record.command.count)
        return record_and_explain(options);
    if (options->record.output || options->record.frequency || options->record.duration)
        return error_usage("-o, -F and --duration are for recording; put a command after --");
    vector_each(word, &options->arguments) {
        if (strchr(*word, '/') && access(*word, X_OK) == 0)
            return error_usage("%s is a program; to record and explain it, put -- before it",
                               *word);
    }
    return explain(options);
}

const struct command why_command = {
    .name = "why",
    .arguments = "[SYMBOL...] [-- COMMAND...]",
    .summary = "why the hot spots are slow, and what to try",
    .description =
        "Explains the costliest loops, functions and waits, or those of the functions named: the "
        "cause, its evidence and a remedy. With a COMMAND, it first records that with registers "
        "and waits, keeps the recording, and at last exits with the command's status. Text stops "
        "at 2% and other formats at 0.1%, unless --percent-limit says otherwise.",
    .examples =
        (const struct example[]){
            {"hotloop why -- ./program", "record it, then explain"},
            {"hotloop why", "explain perf.data"},
            {"hotloop why multiply", "every loop of one function"},
            {"hotloop record --registers -p 4242", "for a process that is already running"},
            {0},
        },
    .option_groups = GROUP_WHY | GROUP_BROWSER | GROUPS_OF_READING,
    .argument_kind = ARGUMENTS_ARE_SYMBOLS,
    .run = run_why,
};
