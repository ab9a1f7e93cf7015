#include "analysis/why/report.h"
#include "base/new_file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/session.h"
#include "export/export.h"
#include "export/html/html.h"
#include "query/caveats.h"
#include "query/waits.h"

#include <unistd.h>

enum export_format {
    EXPORT_FOLDED,
    EXPORT_SVG,
    EXPORT_HTML,
    EXPORT_FIREFOX,
    EXPORT_PPROF,
    EXPORT_TRACE,
    EXPORT_LLVM_SAMPLE
};

static const struct {
    const char *name;
    const char
        *suffixes[2];    // not .json, which could be any, nor .prof, which Go and clang both use
    unsigned dimensions; // what the count must tell apart
    bool is_binary;      // and so not for a terminal
} formats[] = {
    [EXPORT_FOLDED] = {.name = "folded", .suffixes = {".folded"}, .dimensions = BY_STACK},
    [EXPORT_SVG] = {.name = "svg", .suffixes = {".svg"}, .dimensions = BY_STACK},
    [EXPORT_HTML] = {.name = "html",
                     .suffixes = {".html", ".htm"},
                     .dimensions = BY_SAMPLE | DIMENSIONS_OF_LOOPS | DIMENSIONS_OF_WHY},
    [EXPORT_FIREFOX] = {.name = "firefox",
                        .suffixes = {".json.gz"},
                        .dimensions = BY_STACK_IF_ANY | BY_SAMPLE},
    [EXPORT_PPROF] = {.name = "pprof",
                      .suffixes = {".pprof", ".pb.gz"},
                      .dimensions = BY_STACK_IF_ANY | BY_THREAD_NAME | BY_PROCESS | BY_THREAD,
                      .is_binary = true},
    [EXPORT_TRACE] = {.name = "trace"},
    [EXPORT_LLVM_SAMPLE] = {.name = "llvm-sample", .dimensions = BY_BRANCH},
};

static bool has_suffix_of(enum export_format format, const char *path)
{
    const char *const *suffixes = formats[format].suffixes;
    for (size_t i = 0; i < ARRAY_LENGTH(formats->suffixes) && suffixes[i]; i++) {
        if (text_ends_with(path, suffixes[i]))
            return true;
    }
    return false;
}

// By its name or, if that is NULL, by the suffix of the output's path, which may be NULL too.
static struct error *find_format(const char *name, const char *path, enum export_format *format)
{
    SCOPED_BUFFER struct buffer known = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(formats); i++) {
        *format = i;
        if (name ? text_equals(name, formats[i].name) : path && has_suffix_of(i, path))
            return NULL;
        buffer_add_format(&known, "%s%s", i ? ", " : "", formats[i].name);
    }
    if (!name)
        return error_usage(
            "say which format with --to (%s), or name a file such as profile.html with -o",
            buffer_string(&known));
    return error_usage("\"%s\" is no format to export; choose from %s", name,
                       buffer_string(&known));
}

static struct html_request html_request_of(const struct options *options)
{
    const struct optional_share *limit = &options->percent_limit;
    return (struct html_request){.paths = &options->paths,
                                 .listing = options->listing,
                                 .least_share = limit->is_given ? &limit->share : NULL,
                                 .omits_source = options->omits_source,
                                 .shows_arguments = options->keeps_private_data};
}

static struct export_request request_of(const struct options *options)
{
    const struct optional_share *limit = &options->percent_limit;
    return (struct export_request){.weight = options->weight,
                                   .least_share = limit->is_given ? &limit->share : NULL,
                                   .shows_arguments = options->keeps_private_data};
}

static struct error *write_firefox(struct session *session, const struct export_request *request)
{
    const char *path = session->options->output_path;
    if (!path || !text_ends_with(path, ".gz"))
        return export_firefox(&session->output, &session->open, request, &session->page.notes);
    struct output plain = {.descriptor = -1};
    struct error *error = export_firefox(&plain, &session->open, request, &session->page.notes);
    error = error ? error : export_gzipped(&session->output, &plain.buffer);
    buffer_deinit(&plain.buffer);
    return error;
}

// A timeline has room for both running and waiting.
static void choose_wall_time(struct session *session)
{
    struct open_profile *open = &session->open;
    if (open->selection.asked_count || !selection_wait_series(&open->selection, WALL_EVENT))
        return;
    open_profile_choose_event(open, WALL_EVENT);
    session->page.samples = selection_total(&open->selection).samples;
}

static struct error *write_format(struct session *session, enum export_format format)
{
    struct output *output = &session->output;
    struct open_profile *open = &session->open;
    struct notes *notes = &session->page.notes;
    struct html_request html = html_request_of(session->options);
    struct export_request request = request_of(session->options);
    switch (format) {
    case EXPORT_FOLDED: export_folded(output, &open->selection, request.weight); break;
    case EXPORT_SVG: export_svg(output, open, &request, notes); break;
    case EXPORT_HTML: export_html(output, open, &html, notes); break;
    case EXPORT_FIREFOX: return write_firefox(session, &request);
    case EXPORT_PPROF: return export_pprof(output, open, notes);
    case EXPORT_TRACE: return export_call_timeline(output, open, notes);
    case EXPORT_LLVM_SAMPLE: return export_llvm_sample(output, open, notes);
    }
    return NULL;
}

static struct error *run_export(const struct options *options)
{
    const char *path = options->output_path && !text_equals(options->output_path, "-")
                           ? options->output_path
                           : NULL;
    enum export_format format = 0;
    TRY(find_format(options->export_format, path, &format));
    bool takes_shape = format != EXPORT_LLVM_SAMPLE && format != EXPORT_TRACE;
    if (!takes_shape && shape_changes_stacks(&options->selection.shape))
        return error_usage("%s is written as recorded, so it takes none of --hide, --show, --root "
                           "and --fold-recursion",
                           formats[format].name);
    if (formats[format].is_binary && !path && isatty(STDOUT_FILENO))
        return error_usage("%s is a binary format; write it to a file with -o",
                           formats[format].name);

    SCOPED_SESSION struct session session = {0};
    TRY(session_open(&session, options, formats[format].dimensions));
    if (format == EXPORT_FIREFOX)
        choose_wall_time(&session);
    if (format == EXPORT_HTML)
        html_keep_traced_stacks(&session.open);
    selection_add_notes(&session.open.selection, &session.page.notes);
    SCOPED_NEW_FILE struct new_file file = {0};
    if (path) {
        TRY(session_check_output(&session, path));
        TRY(new_file_open(&file, path));
        session.output = console_output(file.descriptor, options);
    }
    TRY(write_format(&session, format));
    struct error *error = output_finish(&session.output);
    if (error)
        return path ? error_about(path, error) : error;
    if (path)
        TRY(new_file_commit(&file));
    return session_print_notes(&session);
}

const struct command export_command = {
    .name = "export",
    .arguments = "[--to FORMAT] [FILE...]",
    .summary = "the profile as a web page, a flame graph, or in another tool's format",
    .description =
        "Writes to standard output, or with -o to a file that appears whole or not at "
        "all. folded has a line for each stack, outermost frame first, as flame graph "
        "tools read it. svg is a flame graph, and html one page that needs no network or server.",
    .examples =
        (const struct example[]){
            {"hotloop export -o profile.html", "a page to send to a colleague"},
            {"hotloop export -o flames.svg", "a flame graph"},
            {"hotloop export --to firefox -o profile.json.gz", "for profiler.firefox.com"},
            {"hotloop export --to folded --focus parse -o parse.txt", "only stacks through parse"},
            {"hotloop export --to pprof -o cpu.pb.gz", "for go tool pprof, Parca or Pyroscope"},
            {"hotloop export --to llvm-sample -o app.prof", "for clang -fprofile-sample-use"},
            {0},
        },
    .option_groups = GROUP_EXPORT | GROUPS_OF_READING,
    .argument_kind = ARGUMENTS_ARE_INPUTS,
    .run = run_export,
};
