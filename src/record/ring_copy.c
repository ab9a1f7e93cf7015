#include "record/ring_copy.h"

#include <linux/perf_event.h>

enum {
    WORD = 8 // records are aligned to it, so no word wraps around
};

static const uint8_t *at(struct bytes ring, uint64_t position)
{
    return ring.data + position % ring.size;
}

static void copy(struct bytes ring, uint64_t position, size_t size, struct buffer *records)
{
    size_t before_wrap = MINIMUM(size, ring.size - position % ring.size);
    buffer_add(records, at(ring, position), before_wrap);
    buffer_add(records, ring.data, size - before_wrap);
}

// Such a sample ends in the size of the room, the room, and how much of that was filled.
static bool copy_short_stack(struct bytes ring, uint64_t start, struct perf_event_header header,
                             uint32_t copy_size, struct buffer *records)
{
    if (header.type != PERF_RECORD_SAMPLE || header.size < sizeof header + copy_size + WORD + WORD)
        return false;
    uint64_t room_start = start + header.size - WORD - copy_size;
    uint64_t filled = load_u64(at(ring, room_start + copy_size), false);
    if (load_u64(at(ring, room_start - WORD), false) != copy_size || filled >= copy_size)
        return false;
    // Some room stays free, which shows that the copy did not end for lack of it.
    uint64_t room = filled / WORD * WORD + WORD;
    header.size -= copy_size - room;
    buffer_add(records, &header, sizeof header);
    copy(ring, start + sizeof header, room_start - WORD - start - sizeof header, records);
    buffer_add(records, &room, WORD);
    copy(ring, room_start, room, records);
    buffer_add(records, &filled, WORD);
    return true;
}

void ring_copy_records(struct bytes ring, uint64_t tail, uint64_t head, uint32_t copy_size,
                       struct buffer *records)
{
    if (!copy_size)
        return copy(ring, tail, head - tail, records);
    for (struct perf_event_header header; tail < head; tail += header.size) {
        memcpy(&header, at(ring, tail), sizeof header);
        if (!copy_short_stack(ring, tail, header, copy_size, records))
            copy(ring, tail, header.size, records);
    }
}
