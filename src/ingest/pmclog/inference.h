// Where a position-independent program was loaded, which logs before version 10 leave out.
//
// It moved by whole pages, all its samples lie in its code, and a return address follows a call.
// That seldom leaves more than one answer.
#pragma once

#include "code/files/freebsd_file.h"
#include "ingest/input.h"

enum {
    ENOUGH_RETURNS = 24
};

// The user's addresses that fell where one run of a program must be.
struct evidence {
    uint32_t change;                               // the timeline's guess of that range
    runtime_address lowest_sample, highest_sample; // both zero if there is none
    VECTOR(runtime_address) returns;               // distinct ones
};

// Reads all samples against the changes that the timeline has so far.
void evidence_gather(const struct input *input, const struct image_set *images,
                     struct evidence *all, size_t count);

// False unless one bias fits far better than any other.
bool evidence_find_bias(const struct evidence *evidence, struct image *image, uint64_t *bias);
