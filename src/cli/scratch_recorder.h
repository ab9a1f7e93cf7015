// Records commands into a temporary folder, for the commands that go on to read what they recorded.
#pragma once

#include "base/arena.h"
#include "record/recorder.h"

// A zeroed one is ready for use. A process has one at a time.
struct scratch_recorder {
    // The command then reads nothing, and what it prints is kept only to explain a failure.
    bool hides_output;
    bool moves_output; // to standard error, so that ours stays fit for a program to read

    const char *folder; // NULL until the first recording
    string_list paths;
    struct arena arena;
};

// Records into the folder's file `name`, whatever the request's output. The recorder runs in a
// process of its own, so this can be called again. `result->path` lasts as long as the scratch.
MUST_CHECK struct error *scratch_record(struct scratch_recorder *scratch,
                                        struct record_request request, const char *name,
                                        struct record_result *result);

// The same for a recording that stays, where the request says. It needs no folder.
MUST_CHECK struct error *record_to_keep(const struct record_request *request, bool moves_output,
                                        struct record_result *result);

// While the folder exists, SIGINT, SIGTERM and SIGHUP only end the command that is being recorded.
// This gives the last of them that came, or zero.
int scratch_interruption(void);

// With `hides_output`, the last line that the last command wrote to standard error; may be empty.
const char *scratch_last_complaint(struct scratch_recorder *scratch);

// Removes the folder. Call it as soon as the recordings are open: they stay readable.
void scratch_remove(struct scratch_recorder *scratch);

void scratch_deinit(struct scratch_recorder *scratch);
