// An output file that appears whole or not at all.
//
// It is written under another name and takes its own at the end. A device or a pipe, which cannot
// be replaced, is written directly. The other name is removed also if the program exits,
// is interrupted or is terminated. A program writes one such file at a time.
#pragma once

#include "base/error.h"

// A zeroed one can be deinitialised.
struct new_file {
    int descriptor;
    bool is_open;
    char *path, *temporary_path; // the second is NULL where it is written directly
};

MUST_CHECK struct error *new_file_open(struct new_file *file, const char *path);

// The same with mode 0600, whatever that of a file that it replaces.
MUST_CHECK struct error *new_file_open_private(struct new_file *file, const char *path);

// Closes the file and puts it in place.
MUST_CHECK struct error *new_file_commit(struct new_file *file);

// For a signal handler that ends the program: removes the file that is being written, if any.
void new_file_abandon(void);

// Removes what was not committed.
void new_file_deinit(struct new_file *file);
#define SCOPED_NEW_FILE SCOPED(new_file_deinit)
