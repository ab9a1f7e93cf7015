// --help, made from the tables of commands and options.
#pragma once

#include "cli/command.h"
#include "render/output.h"

void print_help(struct output *output, const struct command *command);
