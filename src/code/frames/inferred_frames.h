// The frame layout at each instruction of code that has no unwind entries.
#pragma once

#include "code/frames/frame_layout.h"
#include "code/image/image.h"

struct inferred_frame {
    struct frame_layout layout; // says nothing unless the code reaches a return
    bool may_be_data;
    bool follows_prologue; // earlier in its function, the frame pointer was pointed at the stack
};

// What has been worked out so far, of any number of images. Threads may share it.
struct inferred_frames;

struct inferred_frames *inferred_frames_create(void);
void inferred_frames_destroy(struct inferred_frames *known);

// The image is loaded, and of an architecture that has a calling convention. The answer does not
// depend on what was asked before.
struct inferred_frame inferred_frame_at(struct inferred_frames *known, struct image *image,
                                        code_address address);
