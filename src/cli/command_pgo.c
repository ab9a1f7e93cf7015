#include "base/file.h"
#include "base/new_file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/session.h"
#include "format/llvm/raw.h"
#include "pgo/output.h"
#include "pgo/show.h"

#include <float.h>
#include <unistd.h>

// The hottest of what ran at all.
static const struct row_limits limits_for_readers = {.least_share = DBL_MIN, .most_rows = 20};

static struct error *gather_inputs(const struct options *options, struct pgo_inputs *inputs)
{
    vector_each(path, &options->arguments)
        TRY(pgo_inputs_add(inputs, *path, 1));
    vector_each(text, &options->pgo.weighted_inputs)
        TRY(pgo_inputs_add_weighted(inputs, *text));
    vector_each(path, &options->pgo.lists)
        TRY(pgo_inputs_add_list(inputs, *path));
    return inputs->count ? NULL : error_usage("name a profile, or a folder of them");
}

static struct error *read_profiles(const struct options *options, struct pgo_inputs *inputs,
                                   struct merged *merged)
{
    TRY(gather_inputs(options, inputs));
    return merged_read(merged, inputs, options->jobs);
}

static struct error *run_show(const struct options *options)
{
    SCOPED(pgo_inputs_deinit) struct pgo_inputs inputs = {0};
    SCOPED(merged_deinit) struct merged merged = {0};
    TRY(read_profiles(options, &inputs, &merged));
    SCOPED(site_positions_deinit) struct site_positions positions = {0};
    vector_each(binary, &options->pgo.binaries)
        TRY(site_positions_read(&positions, &merged, *binary, &options->paths));

    SCOPED_PAGE struct page page = {0};
    view_merged(&page, &merged, &positions, limits_of_options(options, limits_for_readers));
    struct output output = console_output(STDOUT_FILENO, options);
    return print_page(&output, options, &page);
}

static struct error *write_file(const char *path, struct output *output)
{
    if (text_equals(path, "-"))
        return output_finish(output);
    SCOPED_NEW_FILE struct new_file file = {0};
    TRY(new_file_open(&file, path));
    output->descriptor = file.descriptor;
    TRY(error_about(path, output_finish(output)));
    return new_file_commit(&file);
}

static struct error *check_merge_options(const struct options *options)
{
    unsigned version = options->pgo.indexed_version;
    if (!options->output_path)
        return error_usage("say with -o where to write the merged profile");
    if (text_equals(options->output_path, "-") && isatty(STDOUT_FILENO))
        return error_usage("a merged profile is not text; give -o a file");
    // Adding to an indexed profile in place is usual, but "-o *.profraw" would lose a run.
    SCOPED(file_unmap) struct mapped_file old = {0};
    if (file_map(options->output_path, &old) && llvm_is_raw(old.bytes))
        return error_usage("%s is a raw profile; give -o another name", options->output_path);
    if (version && (version < LLVM_OLDEST_INDEXED || version > LLVM_NEWEST_INDEXED))
        return error_usage("--indexed-version takes %d to %d, not %u", LLVM_OLDEST_INDEXED,
                           LLVM_NEWEST_INDEXED, version);
    return NULL;
}

static struct error *run_merge(const struct options *options)
{
    TRY(check_merge_options(options));
    SCOPED(pgo_inputs_deinit) struct pgo_inputs inputs = {0};
    SCOPED(merged_deinit) struct merged merged = {0};
    TRY(read_profiles(options, &inputs, &merged));
    if (options->pgo.is_sparse)
        merged_drop_unused(&merged);

    struct output output = console_output(STDOUT_FILENO, options);
    TRY(merged_write(&merged, &inputs, options->pgo.indexed_version, &output.buffer));
    struct error *error = write_file(options->output_path, &output);
    buffer_deinit(&output.buffer);
    return error ? error
                 : print_notes(&output, options,
                               &(struct page){.notes = merged.notes, .lists_all_notes = true});
}

const struct command pgo_show_command = {
    .name = "pgo show",
    .arguments = "FILE...",
    .summary = "hot functions and indirect calls in LLVM's instrumentation profiles",
    .description =
        "Adds up raw and indexed profiles from clang or rustc, or folders of them. Ranks functions "
        "by the sum of their counters, and indirect call sites by their calls, each with its "
        "targets. A target with 80% of a site's calls is dominant. Text stops at 20 rows "
        "unless --percent-limit says otherwise.",
    .examples =
        (const struct example[]){
            {"hotloop pgo show default.profraw", "one profile"},
            {"hotloop pgo show profiles --binary ./program", "with the line of each site"},
            {0},
        },
    .option_groups = GROUP_PGO_SHOW | GROUP_HELP,
    .run = run_show,
};

const struct command pgo_merge_command = {
    .name = "pgo merge",
    .arguments = "-o OUTPUT FILE...",
    .summary = "LLVM's instrumentation profiles as one, for -fprofile-use",
    .description =
        "Adds up raw and indexed profiles, or folders of them, into an indexed profile of the "
        "version that the compiler behind them reads. Calls into another shared object get their "
        "targets from that object's raw profile.",
    .examples =
        (const struct example[]){
            {"hotloop pgo merge -o app.profdata profiles", "every raw profile in a folder"},
            {"hotloop pgo merge -o app.profdata a.profraw -w 3,b.profraw", "b counts three times"},
            {0},
        },
    .option_groups = GROUP_PGO_MERGE | GROUP_HELP,
    .run = run_merge,
};
