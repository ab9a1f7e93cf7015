#include "base/heap.h"
#include "base/text.h"
#include "base/workers.h"
#include "cli/arguments.h"
#include "cli/console.h"
#include "cli/help.h"
#include "cli/signals.h"

#include <locale.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    EXIT_USAGE = 2,
    EXIT_UNDECIDED = 3
};

static const struct command *find_command(const char *name)
{
    for (const struct command *const *command = commands; *command; command++) {
        if (*name && text_equals((*command)->name, name))
            return *command;
    }
    return NULL;
}

// Moves `first` past the command's one or two words.
static const struct command *take_command(int word_count, char **words, int *first)
{
    if (*first + 1 < word_count) {
        SCOPED_FREE char *both = string_format("%s %s", words[*first], words[*first + 1]);
        if (find_command(both)) {
            *first += 2;
            return find_command(both);
        }
    }
    const struct command *command = *first < word_count ? find_command(words[*first]) : NULL;
    *first += command != NULL;
    return command ? command : &overview_command;
}

// `hotloop pgo` lacks its second word, even where a folder is called pgo.
static struct error *check_not_half_a_command(const char *word)
{
    SCOPED_BUFFER struct buffer names = {0};
    for (const struct command *const *command = commands; *command; command++) {
        const char *name = (*command)->name;
        if (text_starts_with(name, word) && name[strlen(word)] == ' ')
            buffer_add_format(&names, "%s`hotloop %s`", names.count ? " or " : "", name);
    }
    struct stat status;
    bool is_file = stat(word, &status) == 0 && !S_ISDIR(status.st_mode);
    return names.count && !is_file ? error_usage("say %s", buffer_string(&names)) : NULL;
}

static struct error *check_not_left_to_perf(const char *word)
{
    static const char *const names[] = {"stat", "top",   "list",  "mem",   "c2c",
                                        "lock", "probe", "sched", "trace", "inject"};
    if (TEXT_FITS_ANY(word, text_equals, names))
        return error_usage("there is no such command here; use `perf %s`", word);
    return NULL;
}

// A word that names no file but is near a command's name was meant as that command:
// "reprot" for report.
static struct error *check_not_misspelt(const char *word)
{
    TRY(check_not_half_a_command(word));
    if (word_is_file(word))
        return NULL;
    TRY(check_not_left_to_perf(word));
    for (const struct command *const *command = commands; *command; command++) {
        const char *name = (*command)->name;
        if (!*name || text_distance(word, name) > 2)
            continue;
        if (text_equals(word, name))
            return error_usage("put the command first, as in `hotloop %s ...`", name);
        return error_usage("\"%s\" is neither a command nor a file; did you mean `hotloop %s`?",
                           word, name);
    }
    return NULL;
}

static struct error *run(const struct command *command, struct options *options)
{
    if (options->wants_help || options->wants_version) {
        struct output output = console_output(STDOUT_FILENO, options);
        if (options->wants_help)
            print_help(&output, command);
        else
            output_text(&output, STYLE_PLAIN, "hotloop " HOTLOOP_VERSION);
        return output_finish(&output);
    }
    if (!*command->name && options->arguments.count)
        TRY(check_not_misspelt(options->arguments.items[0]));
    take_inputs_from_arguments(command->argument_kind, options);
    return command->run(options);
}

int main(int word_count, char **words)
{
    heap_prepare_for_short_run();
    setlocale(LC_CTYPE, "");
    catch_file_signals();

    // `hotloop help report` is `hotloop report --help`.
    struct options options = {.jobs = workers_available(),
                              .wants_help = word_count > 1 && text_equals(words[1], "help")};
    int first = 1 + options.wants_help;
    const struct command *command = take_command(word_count, words, &first);

    struct error *error =
        options_parse(&options, command->option_groups, word_count - first, words + first);
    if (!error)
        error = run(command, &options);
    options_deinit(&options);
    if (!error)
        return EXIT_SUCCESS;

    int status = error->is_usage ? EXIT_USAGE : error->is_undecided ? EXIT_UNDECIDED : EXIT_FAILURE;
    SCOPED_FREE char *hint =
        string_format(" (see `hotloop %s%s--help`)", command->name, *command->name ? " " : "");
    SCOPED_FREE char *message = string_format("%s%s", error->message, error->is_usage ? hint : "");
    console_complain(message);
    error_destroy(error);
    return status;
}
