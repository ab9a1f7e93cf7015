#include "cli/command.h"
#include "cli/console.h"
#include "cli/recording.h"

#include <stdlib.h>

static void print_result(const struct record_result *result, const struct record_request *request)
{
    SCOPED_BUFFER struct buffer line = {0};
    if (result->lost) {
        buffer_add_count(&line, result->lost, "sample");
        buffer_add_format(&line,
                          " %s lost; record with a larger buffer (-m) or a lower frequency (-F)",
                          result->lost == 1 ? "was" : "were");
        console_complain(buffer_string(&line));
        line.count = 0;
    }
    buffer_add_count(&line, result->samples, "sample");
    if (request->wants_off_cpu && result->has_started)
        buffer_add_string(&line, " and the waits");
    bool is_small = result->size < 1000000;
    buffer_add_format(&line, " in %s (%.1f %s); ", result->path,
                      (double)result->size / (is_small ? 1e3 : 1e6), is_small ? "kB" : "MB");
    if (!result->has_started) {
        buffer_add_string(&line, "it ended before -D or --control started the sampling");
    } else if (result->samples || request->wants_off_cpu) {
        buffer_add_format(&line, "see them with `hotloop%s", request->output ? " -i " : "");
        if (request->output)
            buffer_add_shell_word(&line, result->path);
        buffer_add_char(&line, '`');
    } else {
        buffer_add_string(&line, NO_SAMPLES_REMEDY);
    }
    console_complain(buffer_string(&line));
}

static struct error *run_record(const struct options *options)
{
    struct record_request request = options->record;
    request.command = options->arguments;
    struct record_result result;
    TRY(record_on_console(&request, options->is_quiet, &result));
    if (!options->is_quiet)
        print_result(&result, &request);
    if (result.exit_status)
        exit(result.exit_status);
    return NULL;
}

const struct command record_command = {
    .name = "record",
    .arguments = "[--] [COMMAND...]",
    .summary = "profile a command, a running process or the machine",
    .description = "Samples a command with its children, or else running processes or the whole "
                   "machine, for as long as the command runs or until Ctrl-C. Writes a standard "
                   "perf.data that also carries generated code, the JITs' files and the kernel's "
                   "symbols. Exits with the command's status.",
    .examples =
        (const struct example[]){
            {"hotloop record ./program", "make perf.data, with call stacks"},
            {"hotloop record node app.js", "with the names of JavaScript functions"},
            {"hotloop record --off-cpu ./server", "time its waits too"},
            {"hotloop record -p 4242 --duration 10", "ten seconds of a running process"},
            {"hotloop record -a", "the whole machine, until Ctrl-C"},
            {0},
        },
    .option_groups = GROUP_RECORD | GROUP_HELP,
    .run = run_record,
};
