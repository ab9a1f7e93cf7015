// Telling recordings from symbols among the words that are left after the options.
#pragma once

#include "cli/command.h"

enum word_kind {
    WORD_NAME,              // no file has it: "multiply"
    WORD_FILE,              // a file has it, perhaps by chance: "main", "run1"
    WORD_RECORDING,         // a file that is named as recordings are: "perf.data.1", "a.tar.zst"
    WORD_MISSING_RECORDING, // named so, but no file: "pref.data", or Go's "main.(*T).data"
};

enum word_kind classify_word(const char *word);

static inline bool word_is_file(const char *word)
{
    enum word_kind kind = classify_word(word);
    return kind == WORD_FILE || kind == WORD_RECORDING;
}

// Whether it is named as recordings are, or is a file that begins as they do.
bool word_is_recording(const char *word);

// Makes inputs of the arguments that stand for recordings.
void take_inputs_from_arguments(enum argument_kind kind, struct options *options);
