// Decodes the everyday pieces, several times as fast as libipt: those of user code that is all to
// be had, with nothing but everyday packets. At anything else it gives up, and libipt starts
// afresh.
//
// It is fast because each basic block is read once and then linked to the two that can follow.
#pragma once

#include "ingest/pt/decoding.h"

#ifdef HAVE_LIBIPT

// The instructions from an address up to the first that may branch.
struct traced_block {
    struct traced_block_key {
        runtime_address start;
        uint64_t view;
    } key;
    runtime_address last, target;
    uint32_t next[2]; // the blocks after it and at its latest target, or NO_ID
    uint8_t length, kind;
};

typedef MAP(struct traced_block) traced_block_map;

// False if it gave up.
bool decode_by_shortcut(struct decoding *decoding, traced_block_map *blocks,
                        const struct pt_config *config, size_t piece);

#endif
