// The process's standard streams: what they can show, and a progress bar for long waits.
#pragma once

#include "base/pace.h"
#include "base/progress.h"
#include "cli/options.h"
#include "render/output.h"

struct output console_output(int descriptor, const struct options *options);

// Prints "hotloop: message" on standard error.
void console_complain(const char *message);

struct progress_bar {
    struct progress progress;
    struct pace pace;
    bool is_drawn;
};

// Gives NULL, and so no bar, unless standard error is a terminal.
struct progress *progress_bar_init(struct progress_bar *bar);
void progress_bar_erase(struct progress_bar *bar);
