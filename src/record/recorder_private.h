// Shared by recorder.c, which moves the records into the file, and switching.c, which turns
// sampling on and off.
#pragma once

#include "base/sort.h"
#include "record/child.h"
#include "record/control/channel.h"
#include "record/control/sampling_schedule.h"
#include "record/drainer.h"
#include "record/exact/exact.h"
#include "record/tracker.h"
#include "record/usage.h"
#include "record/waits/wait_sampler.h"

struct recorder {
    const struct record_request *request;
    record_warning *warn;
    struct target target;
    struct plan plan;
    struct runtimes runtimes;
    struct child child;
    struct exact_recorder exact;
    struct sampler sampler;
    struct drainer drainer;
    struct data_file file;
    struct tracker tracker;
    struct usage usage;
    struct wait_sampler waits;
    struct sampling_schedule schedule;
    struct control_channel channel;
    uint64_t size_limit;
    int signals;

    struct buffer drained, held_back;
    VECTOR(struct sort_item) order;
    uint64_t eager_until, next_flush, next_catch_up;

    uint64_t started, stopped;
    bool has_just_switched;
    bool has_stopped;       // sampling, for good
    bool has_finished;      // the file
    bool has_ended_command; // as the request said, so that is no failure of the command
    unsigned stop_requests;
    uint64_t patience_ends;
    int32_t still_busy; // one of the command's processes when the recording ended, or zero
};

// Passes on, in order, the records up to `time`. A later one may depend on one that another CPU
// wrote after its buffer was emptied, so it waits for the next round.
void take_round(struct recorder *recorder, uint64_t time);

// Starts the accounts of waits and CPU time, as far as the events are on.
void after_switching(struct recorder *recorder);

// Acts on signals, on the commands of --control, and on the times of -D and --duration.
void switch_as_asked(struct recorder *recorder);

// For good.
void stop_sampling(struct recorder *recorder);
