// Stands between a command and its standard input and output, so that every run of it reads the
// same and what the runs wrote can be compared.
#pragma once

#include "record/child.h"

#include <pthread.h>

// A thread that copies from one descriptor to another.
struct relay_thread {
    pthread_t thread;
    int from, to; // `to` is negative if the bytes go nowhere
    int pipe_end; // the one of those two that the thread closes
    int copy;     // also gets the bytes, unless negative
    int stop;     // becomes readable when the command has ended
    uint64_t checksum;
    bool is_running, has_failed;
};

// It starts zeroed.
struct relay {
    bool has_run;
    int kept_input;   // what the first run was given, unless that was a file or a terminal
    off_t file_start; // where the first run began to read a file; else negative
    int stop_ends[2];
    struct relay_thread input, output;
    struct child_streams streams;
};

// Makes `streams` for the next run. Only the output of the first run is passed on.
MUST_CHECK struct error *relay_prepare(struct relay *relay);

// Call it once the command has been forked, and the signals are blocked.
void relay_start(struct relay *relay);

// Call it when the command has ended. Gives a checksum of its output.
uint64_t relay_finish(struct relay *relay);

void relay_deinit(struct relay *relay);
