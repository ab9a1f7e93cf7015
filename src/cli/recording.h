// Recording, for the commands that go on to read what they recorded.
#pragma once

#include "record/recorder.h"

struct recording_manner {
    bool is_quiet;           // the recorder's warnings are not printed
    bool keeps_output_clear; // what the command prints goes to standard error
};

// As `record`, but afterwards signals act as they did before, so it can be called again.
MUST_CHECK struct error *record_and_return(const struct record_request *request,
                                           struct recording_manner manner,
                                           struct record_result *result);

// As `record` with warnings on standard error. It fails on systems that have no recorder.
MUST_CHECK struct error *record_on_console(const struct record_request *request, bool is_quiet,
                                           struct record_result *result);
