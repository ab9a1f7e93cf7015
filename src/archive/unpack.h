// Reads an archive. Its members are copied, one after another, into a single file that has no
// name, so nothing in it can choose where anything is written.
#pragma once

#include "archive/contents.h"
#include "base/progress.h"

// By the first bytes of a stream, and by a whole file.
bool archive_may_begin(struct bytes start);
bool archive_recognises(struct bytes file);

// Adds to `contents`, numbering the archive's inputs after `earlier_inputs` others.
MUST_CHECK struct error *archive_unpack(struct bytes file, size_t earlier_inputs,
                                        struct progress *progress,
                                        struct archive_contents *contents);
