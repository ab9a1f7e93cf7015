// The commands. Each describes itself, and help is made from that.
#pragma once

#include "cli/options.h"

struct example {
    const char *command, *meaning;
};

enum argument_kind {
    ARGUMENTS_OTHER,
    ARGUMENTS_ARE_INPUTS,
    ARGUMENTS_ARE_SYMBOLS, // but for those that can only be recordings
};

struct command {
    const char *name;      // one word or two; "" for the one that runs when none is named
    const char *arguments; // as help shows them
    const char *summary;   // one line
    const char *description;
    const struct example *examples; // up to a zeroed one
    unsigned option_groups;
    enum argument_kind argument_kind;
    struct error *(*run)(const struct options *options);
};

extern const struct command overview_command, why_command, record_command, info_command,
    report_command, loops_command, branches_command, annotate_command, calls_command, diff_command,
    script_command, export_command, archive_command, cache_command, cache_prune_command,
    pgo_show_command, pgo_merge_command;

// Up to a NULL, in the order of help.
extern const struct command *const commands[];
