// Opening the browser from a command.
#pragma once

#include "cli/options.h"
#include "tui/browser.h"

// Whether the command that has no name opens the browser.
bool browses_by_default(const struct options *options);

// With `takes_symbols`, the command's arguments name functions: on the first tab those to annotate,
// of which the hottest is the default.
MUST_CHECK struct error *run_browser(const struct options *options, enum tab tab,
                                     bool takes_symbols);
