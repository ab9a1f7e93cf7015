// Going on after an error.
//
// libipt can only begin at a sync point, and the next may be thousands of branches away. So one is
// made up, in the worker's copy of the piece, over the packets that were passed.
#pragma once

#include "ingest/pt/memory.h"

#ifdef HAVE_LIBIPT

enum {
    RECOVERY_ROOM = 64 // that a copy must have before the piece
};

// Reads a piece's packets from its start, only as far as errors make that necessary.
struct recovery {
    const struct ipt *ipt;
    const struct pt_config *config;
    struct pt_packet_decoder *packets;
    runtime_address last_address;
    uint8_t mode; // the payload of the last MODE.Exec
};

void recovery_deinit(struct recovery *recovery);

struct restart {
    uint64_t offset;  // of a sync point
    uint64_t counter; // the last time stamp that was passed, or zero
};

// Finds the first packet from `offset` on that leads to known code, or that starts tracing and so
// may be another thread's. False if the piece has none.
bool recovery_find(struct recovery *recovery, struct traced_memory *memory, uint64_t offset,
                   struct restart *restart);

#endif
