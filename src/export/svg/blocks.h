// The blocks of a flame graph, with callers above their callees.
#pragma once

#include "base/buffer.h"
#include "query/code_kind.h"

struct flame_blocks {
    struct buffer svg; // with its origin at the top left corner of the root
    uint32_t rows;
    bool has_kind[CODE_KINDS], has_inlined, has_small;
};

// The callees of a frame that each have less than `least_share` of the total become one block.
void flame_blocks_init(struct flame_blocks *blocks, const struct selection *selection,
                       double least_share);
void flame_blocks_deinit(struct flame_blocks *blocks);

// The CSS class of a block.
const char *class_of_kind(enum code_kind kind);
