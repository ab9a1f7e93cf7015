#include "analysis/needs.h"
#include "archive/pack.h"
#include "base/new_file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/session.h"
#include "view/archive.h"

#define DEFAULT_OUTPUT "perf.data.tar.zst"

static struct error *write_archive(const struct recording *recording,
                                   struct archive_contents *contents, const char *path,
                                   uint64_t *size)
{
    SCOPED_NEW_FILE struct new_file file = {0};
    TRY(new_file_open_private(&file, path));
    TRY(error_about(
        path, archive_pack(contents, file.descriptor, recording->jobs, recording->progress, size)));
    return new_file_commit(&file);
}

static struct error *run_archive(const struct options *options)
{
    const char *path = options->output_path ? options->output_path : DEFAULT_OUTPUT;
    if (text_equals(path, "-") || text_equals(path, "/dev/stdout"))
        return error_usage("standard output is for the list of what went in; give -o a file");
    SCOPED(archive_contents_deinit) struct archive_contents contents = {0};
    SCOPED_SESSION struct session session = {.archive = &contents};
    TRY(session_open(&session, options, BY_STACK_IF_ANY | BY_BRANCH));
    TRY(session_check_output(&session, path));

    progress_show(session.open.recording.progress, "Finding source", 0, 0);
    SCOPED(analyser_deinit) struct analyser analyser;
    analyser_init(&analyser, &session.open.selection, false);
    note_needs(&analyser, !options->omits_source);
    if (!options->keeps_private_data)
        TRY(recording_redact(&session.open.recording));

    uint64_t size = 0;
    TRY(write_archive(&session.open.recording, &contents, path, &size));
    progress_bar_erase(&session.bar);
    view_archive(&session.page, &contents.list, path, size, options->format == FORMAT_TEXT);
    return session_print(&session);
}

const struct command archive_command = {
    .name = "archive",
    .arguments = "[FILE...]",
    .summary = "one file that gives the same answers on any machine",
    .description = "Packs the recording with the binaries, debug information, JIT files, kernel "
                   "symbols and source that it needs, and lists what went in and what was left "
                   "out. Stack memory, registers and the command's arguments stay behind. Every "
                   "command reads an archive as it reads a recording.",
    .examples =
        (const struct example[]){
            {"hotloop archive -o slow.tar.zst", "pack perf.data"},
            {"hotloop annotate -i slow.tar.zst", "read it, here or anywhere"},
            {"hotloop archive --no-source -o slow.tar.zst", "for someone who is not to see source"},
            {0},
        },
    .option_groups = GROUP_ARCHIVE | (GROUPS_OF_READING & ~GROUP_FILTERS),
    .argument_kind = ARGUMENTS_ARE_INPUTS,
    .run = run_archive,
};
