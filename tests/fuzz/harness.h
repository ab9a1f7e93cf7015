// What the fuzz targets share. Each defines `fuzz`, which is called with one input after another.
//
// Inputs name files. The harness lets none be opened but those under SCRATCH, where seeds.py puts
// the programs that its recordings are of, and turns debuginfod off.
#pragma once

#include "base/bytes.h"
#include "base/error.h"

void fuzz(struct bytes input);

// The path of a file that holds `input` until the next call.
const char *as_file(struct bytes input);

// These read all that a parser gave out, so that ASan sees where it points. `text` may be NULL.
void touch(struct bytes bytes);
void touch_string(const char *text);

// Destroys the error, if there is one.
bool succeeds(struct error *error);

// Opens and counts a recording in each way that takes another path through its readers.
void count_recording(struct bytes input);
