#include "cli/arguments.h"

#include "base/text.h"
#include "query/open_profile.h"

#include <unistd.h>

enum word_kind classify_word(const char *word)
{
    bool exists = access(word, F_OK) == 0;
    const char *name = path_base_name(word);
    if (strstr(name, ".data") || strstr(name, "grind.out") || text_ends_with(name, ".tar.zst"))
        return exists ? WORD_RECORDING : WORD_MISSING_RECORDING;
    return exists ? WORD_FILE : WORD_NAME;
}

bool word_is_recording(const char *word)
{
    SCOPED(file_unmap) struct mapped_file file = {0};
    return classify_word(word) == WORD_RECORDING ||
           (file_map(word, &file) && file.bytes.size && input_is_known_format(file.bytes));
}

// `annotate old.data main` reads old.data, and lists main even if a file has that name.
// `annotate pref.data` looks for such a symbol in perf.data. If there is no perf.data either, it is
// pref.data that is reported missing, and a recording of any name is read.
void take_inputs_from_arguments(enum argument_kind kind, struct options *options)
{
    if (kind == ARGUMENTS_OTHER)
        return;
    const char *missing = NULL;
    bool needs_input = !options->inputs.count && !word_is_file(DEFAULT_RECORDING);
    size_t kept = 0;
    vector_each(argument, &options->arguments) {
        enum word_kind word = classify_word(*argument);
        if (kind == ARGUMENTS_ARE_INPUTS || word == WORD_RECORDING ||
            (needs_input && !options->inputs.count && word_is_recording(*argument)))
            vector_push(&options->inputs, *argument);
        else
            options->arguments.items[kept++] = *argument;
        if (word == WORD_MISSING_RECORDING && !missing)
            missing = *argument;
    }
    options->arguments.count = kept;
    if (missing && needs_input && !options->inputs.count)
        vector_push(&options->inputs, missing);
}
