// The frame layout at each instruction of code that has no unwind entries.
#pragma once

#include "base/map.h"
#include "code/frames/frame_layout.h"
#include "code/image/image.h"
#include "isa/moves.h"

struct inferred_frame {
    struct frame_layout layout; // says nothing unless the code reaches a return
    bool may_be_data;
    bool follows_prologue; // earlier in its function, the frame pointer was pointed at the stack
};

// What has been worked out so far. Zeroed, it is empty. One thread uses it at a time.
struct inferred_frames {
    MAP(struct {
        struct inferred_key {
            const struct image *image;
            code_address address;
        } key;
        struct inferred_frame frame;
    }) known;

    // For the architecture that was last asked about.
    const struct calling_convention *convention;
    struct decoder *decoder;
    MAP(struct {
        uint64_t key; // an instruction's bytes, and then their number
        struct moves moves;
    }) moves;
};

void inferred_frames_deinit(struct inferred_frames *frames);

// The image is loaded, and of an architecture that has a calling convention. The answer does not
// depend on what was asked before.
struct inferred_frame inferred_frame_at(struct inferred_frames *frames, struct image *image,
                                        code_address address);
