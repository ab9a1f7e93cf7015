// The command that the recorder runs. It is forked first and held before its exec, so that events
// can be attached to it and start with its very first instruction.
#pragma once

#include "base/error.h"
#include "base/vector.h"

enum {
    STATUS_OF_SIGNALS = 128 // a shell adds the number of the signal that ended a command
};

struct child {
    int32_t pid; // zero if there is none, or no longer
    int channel; // carries the go-ahead one way and exec's errno the other
    bool is_held;
    const char *name;
    int exit_status;  // as a shell gives it
    int fatal_signal; // or zero
};

// Zero for a stream that it shares with us.
struct child_streams {
    int input, output, errors;
    // It leads a session of its own, dies with us, and has none of the signals that we catch
    // blocked.
    bool is_detached;
};

MUST_CHECK struct error *child_init(struct child *child, const string_list *command,
                                    const struct child_streams *streams);

// Lets it exec, and returns when it has.
MUST_CHECK struct error *child_release(struct child *child);

// Collects its status if it has ended.
void child_check(struct child *child);

void child_signal(const struct child *child, int signal_number);

// One that is still held ends without having run; one that runs is left running.
void child_deinit(struct child *child);
