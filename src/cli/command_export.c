#include "base/new_file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/session.h"
#include "export/export.h"
#include "query/caveats.h"

#include <unistd.h>

static struct error *run_export(const struct options *options)
{
    const char *path = options->output_path && !text_equals(options->output_path, "-")
                           ? options->output_path
                           : NULL;
    const struct export_format *format = NULL;
    TRY(export_format_find(options->export_format, path, &format));
    if (format->is_binary && !path && isatty(STDOUT_FILENO))
        return error_usage("%s is a binary format; write it to a file with -o", format->name);

    SCOPED_SESSION struct session session = {0};
    TRY(session_open(&session, options, format->dimensions));
    selection_add_notes(&session.open.selection, &session.page.notes);
    SCOPED_NEW_FILE struct new_file file = {0};
    if (path) {
        TRY(session_check_output(&session, path));
        TRY(new_file_open(&file, path));
        session.output = console_output(file.descriptor, options);
    }
    const struct optional_share *limit = &options->percent_limit;
    struct export_source source = {.open = &session.open,
                                   .selection = &session.open.selection,
                                   .weight = options->weight,
                                   .notes = &session.page.notes,
                                   .paths = &options->paths,
                                   .listing = options->listing,
                                   .least_share = limit->is_given ? &limit->share : NULL,
                                   .omits_source = options->omits_source,
                                   .shows_arguments = options->keeps_private_data};
    TRY(format->write(&session.output, &source));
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
    .summary = "the profile as a web page, or in another tool's format",
    .description = "Writes to standard output, or with -o to a file that appears whole or not at "
                   "all. folded has a line for each stack, outermost frame first, as flame graph "
                   "tools read it. html is one page that needs no network or server.",
    .examples =
        (const struct example[]){
            {"hotloop export -o profile.html", "a page to send to a colleague"},
            {"hotloop export --to folded | flamegraph.pl > flames.svg", "a flame graph"},
            {"hotloop export --to folded --focus parse -o parse.txt", "only stacks through parse"},
            {"hotloop export --to pprof -o cpu.pb.gz", "for go tool pprof, Parca or Pyroscope"},
            {"hotloop export --to llvm-sample -o app.prof", "for clang -fprofile-sample-use"},
            {0},
        },
    .option_groups = GROUP_EXPORT | GROUPS_OF_READING,
    .argument_kind = ARGUMENTS_ARE_INPUTS,
    .run = run_export,
};
