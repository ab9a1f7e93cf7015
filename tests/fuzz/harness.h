// What the fuzz targets share. Each defines `fuzz`, which is called with one input after another.
//
// Inputs name files. The harness lets none be opened but those under SCRATCH, where seeds.py puts
// the programs that its recordings are of, and its own. It turns debuginfod off.
#pragma once

#include "base/bytes.h"
#include "cli/command.h"

void fuzz(struct bytes input);

// The path of a file that holds `input` until the next call.
const char *as_file(struct bytes input);

// The same for an input of up to three parts, divided by PART_DIVIDER. The path is the first's.
// The second stands for any separate debug file, and the third for any source file.
#define PART_DIVIDER "<next part>"
const char *as_files(struct bytes input);
const char *second_part_path(void);

// From now on, `input` is also what any file of /proc or /sys holds.
void as_system_files(struct bytes input);

// Splits `line` at its spaces, and reads the words as options.
bool parse_line(char *line, unsigned groups, struct options *options);

// Runs a command with the words that `format` makes, and gives whether it succeeded.
bool run_command(const struct command *command, const char *format, ...) PRINTF_LIKE(2);

// These read all that a parser gave out, so that ASan sees where it points. `text` may be NULL.
void touch(struct bytes bytes);
void touch_string(const char *text);

// Destroys the error, if there is one.
bool succeeds(struct error *error);

// Opens and counts a recording in each way that takes another path through its readers.
void count_recording(struct bytes input);
