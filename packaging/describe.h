// The manual page and shell completions, made from the tables of commands and options.
#pragma once

#include "cli/command.h"

void print_manual(void);
void print_bash_completion(void);
void print_zsh_completion(void);

// Goes through a command's options: `for (spec = NULL; next_option(command, &spec);)`.
static inline bool next_option(const struct command *command, const struct option_spec **spec)
{
    for (*spec = *spec ? *spec + 1 : option_specs; *spec < option_specs + option_spec_count;
         ++*spec) {
        if ((*spec)->group & command->option_groups)
            return true;
    }
    return false;
}
