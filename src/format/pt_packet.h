// The everyday packets of Intel PT: those of user code that is traced without a hitch, as Intel's
// manual lays them out (volume 3, "Intel Processor Trace").
#pragma once

#include "base/bytes.h"

enum plain_packet {
    PACKET_OUTCOMES, // TNT: the low bits of the value, oldest first, below a bit that is set
    PACKET_TARGET,   // TIP
    PACKET_ENABLE,   // TIP.PGE
    PACKET_DISABLE,  // TIP.PGD without an address
    PACKET_SOURCE,   // FUP: where something broke in
    PACKET_STATUS,   // FUP within a sync point: where the thread is
    PACKET_END,
    PACKET_OTHER, // anything that is not everyday
};

// Set the first four and zero the rest.
struct packet_reader {
    struct cursor cursor;
    uint32_t numerator, denominator; // of time stamps to ticks of the crystal
    uint8_t tick_shift;              // an MTC packet counts 1 << this many ticks

    uint64_t counter; // the time stamp so far
    runtime_address last_address;
    bool is_in_sync_point, has_ticks;
    uint64_t base_counter, ticks; // the last TSC packet's, and how many have passed since
    uint32_t last_tick;
};

enum plain_packet packet_read_rest(struct packet_reader *reader, uint64_t *value);

// The next packet that bears on the flow. Those of time only move the counter.
static ALWAYS_INLINE enum plain_packet packet_read(struct packet_reader *reader, uint64_t *value)
{
    struct cursor *cursor = &reader->cursor;
    if (UNLIKELY(!cursor->left || (*cursor->at & 1) || *cursor->at <= 2))
        return packet_read_rest(reader, value);
    *value = *cursor->at++ >> 1;
    cursor->left--;
    return PACKET_OUTCOMES;
}
