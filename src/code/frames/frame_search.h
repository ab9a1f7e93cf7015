// Works out the frames in one function from its instructions.
#pragma once

#include "code/frames/inferred_frames.h"

// Keeps a decoder and its room from one search to the next. One thread uses it at a time.
struct frame_searcher;

struct frame_searcher *frame_searcher_create(void);
void frame_searcher_destroy(struct frame_searcher *searcher);

struct found_frame {
    code_address address;
    struct inferred_frame frame;
};

typedef VECTOR(struct found_frame) found_frames;

// The frame at `address`, and those at the other instructions of its function that are met on the
// way. They last until the next search.
const found_frames *frame_search(struct frame_searcher *searcher, struct image *image,
                                 code_address address);
