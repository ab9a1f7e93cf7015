// The recorder, as commands use it.
#pragma once

#include "record/recorder.h"

// As `record` with warnings on standard error. It fails on systems that have no recorder.
MUST_CHECK struct error *record_on_console(const struct record_request *request, bool is_quiet,
                                           struct record_result *result);
