// Exact counts: those of a Callgrind file, or those that `record --exact` put beside the samples.
#pragma once

#include "format/callgrind.h"
#include "ingest/input.h"
#include "profile/counting/counter.h"

struct exact_counts {
    struct callgrind_file file;
    id_list events;        // for each of the file's
    uint32_t branch_event; // the one of the file's that its branches go with, or NO_ID
    MAP(struct {
        const char *key; // an object of the file
        uint32_t image;
    }) images;
    bool is_second_run; // the input's samples are of the first
};

// Gives the input its counts, of which it makes events. Their objects have no images as yet.
MUST_CHECK struct error *exact_counts_read(struct input *input, struct catalog *catalog,
                                           struct bytes text);
void exact_counts_destroy(struct exact_counts *counts); // accepts NULL

// Reads the counts that a recording carries, if it does. Call it before the timeline is replayed.
void exact_counts_read_carried(struct input *input, struct catalog *catalog);

// Makes an image of each object, with the names and lines that the file has for it.
void exact_counts_make_images(struct input *input, struct catalog *catalog);

// The second pass. False if the counter's filter cannot be applied to the counts.
bool exact_counts_add(const struct input *input, const struct image_set *images,
                      struct counter *counter, struct notes *notes);

// The thread of a scope. A file that does not tell threads apart has one, with the process's id.
static inline struct sample exact_counts_thread(const struct callgrind_scope *scope)
{
    int32_t pid = scope->pid ? scope->pid : UNKNOWN_TASK;
    return (struct sample){
        .pid = pid, .tid = scope->thread ? scope->thread : pid, .cpu = UNKNOWN_CPU};
}
