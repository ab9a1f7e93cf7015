#include "cli/options.h"

#include "base/buffer.h"
#include "base/text.h"
#include "cli/arguments.h"
#include "cli/option_values.h"

#include <getopt.h>

enum {
    FIRST_LONG_CODE = 256 // getopt's code for a long option is this plus its index in the table
};

static const struct option_spec *spec_for_code(int code, unsigned groups)
{
    if (code >= FIRST_LONG_CODE)
        return &option_specs[code - FIRST_LONG_CODE];
    for (size_t i = 0; code && i < option_spec_count; i++) {
        if (option_specs[i].letter == code && (option_specs[i].group & groups))
            return &option_specs[i];
    }
    return NULL;
}

static struct error *unknown_option(const char *word, unsigned groups)
{
    if (optopt && optopt < FIRST_LONG_CODE)
        return error_usage("-%c is no option of this command", optopt);
    if (optopt)
        return error_usage("--%s takes no value", spec_for_code(optopt, groups)->name);
    SCOPED_FREE char *name = string_copy(word + 2, strcspn(word + 2, "="));
    for (size_t i = 0; i < option_spec_count; i++) {
        if ((option_specs[i].group & groups) && text_distance(name, option_specs[i].name) <= 2)
            return error_usage("--%s is no option; did you mean --%s?", name, option_specs[i].name);
    }
    return error_usage("--%s is no option of this command", name);
}

static int argument_of(const struct option_spec *spec)
{
    if (option_value_is_optional(spec))
        return optional_argument;
    return spec->value ? required_argument : no_argument;
}

// Takes what follows "--" from the end of the words.
static struct error *take_command(string_list *command, int *word_count, char **words)
{
    int dashes = 0;
    while (dashes < *word_count && !text_equals(words[dashes], "--"))
        dashes++;
    if (dashes == *word_count - 1)
        return error_usage("put a command after --");
    for (int i = dashes + 1; i < *word_count; i++)
        vector_push(command, words[i]);
    *word_count = dashes;
    return NULL;
}

struct error *options_parse(struct options *options, unsigned groups, int word_count, char **words)
{
    if (groups & GROUP_WHY)
        TRY(take_command(&options->record.command, &word_count, words));
    SCOPED_BUFFER struct buffer letters = {0};
    SCOPED_VECTOR VECTOR(struct option) names = {0};
    // The options of a command that is to be recorded are not ours.
    buffer_add_string(&letters, groups & GROUP_RECORD ? "+:" : ":");
    for (int i = 0; (size_t)i < option_spec_count; i++) {
        const struct option_spec *spec = &option_specs[i];
        if (!(spec->group & groups))
            continue;
        vector_push(&names, (struct option){.name = spec->name,
                                            .has_arg = argument_of(spec),
                                            .flag = NULL,
                                            .val = FIRST_LONG_CODE + i});
        if (spec->letter)
            buffer_add(&letters, (char[]){spec->letter, ':'}, spec->value ? 2 : 1);
    }
    vector_push(&names, (struct option){0});

    // getopt starts at the second word.
    char **all = words - 1;
    for (int code; (code = getopt_long(word_count + 1, all, buffer_string(&letters), names.items,
                                       NULL)) != -1;) {
        if (code == '?')
            return unknown_option(all[optind - 1], groups);
        const struct option_spec *spec = spec_for_code(code == ':' ? optopt : code, groups);
        if (code == ':')
            return error_usage("%s needs a value: %s", all[optind - 1], spec->value);
        void *field = (char *)options + spec->field;
        TRY(spec->read(spec, optarg, field, &options->arena));
        // A shell makes several words of the value in `--old a*.data`.
        while (spec->read == read_recordings && optind <= word_count &&
               word_is_recording(all[optind]))
            TRY(spec->read(spec, all[optind++], field, &options->arena));
    }
    for (int i = optind; i <= word_count; i++)
        vector_push(&options->arguments, all[i]);
    return NULL;
}
