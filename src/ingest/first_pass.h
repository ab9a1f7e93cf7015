// What the first passes of all adapters share: cutting records into chunks, and telling of damage.
#pragma once

#include "ingest/input.h"

// Reads whole records until no more than `enough` bytes are left or none can be read, and tells the
// chunk the time of each sample.
typedef struct error *chunk_scanner(void *context, struct cursor *stream, size_t enough,
                                    struct chunk *chunk);

static inline void chunk_note_time(struct chunk *chunk, uint64_t time)
{
    chunk->first_time = MINIMUM(chunk->first_time, time);
    chunk->last_time = MAXIMUM(chunk->last_time, time);
}

// A chunk ends with the record that reaches a multiple of CHUNK_SIZE, wherever reading began.
static inline size_t left_after_chunk(size_t stream_size, size_t chunk)
{
    return stream_size - MINIMUM(stream_size, (chunk + 1) * CHUNK_SIZE);
}

// Scans a stream that begins at `position`, and adds the chunks that have samples to the input.
// Leaves in the stream what could not be read.
MUST_CHECK struct error *cut_into_chunks(struct input *input, struct cursor *stream,
                                         uint64_t position, struct progress *progress,
                                         chunk_scanner *scan, void *context);

struct damage {
    uint64_t unreadable_samples, unreadable_records;
    uint64_t unread_bytes;
    bool is_corrupt; // reading stopped at something that is no record, as opposed to half of one
};

static inline bool damage_is_cut(const struct damage *damage)
{
    return damage->unread_bytes && !damage->is_corrupt;
}

// Notes on the file of this name. The last adds none unless records were unreadable.
void note_cut_short(const char *name, struct notes *notes);
void note_corrupt(const char *name, struct notes *notes);
void note_unreadable(const struct damage *damage, const char *name, struct notes *notes);

struct error *too_many_events(void);

static inline const char *catalog_string(struct catalog *catalog, struct bytes text)
{
    return string_pool_add(&catalog->strings, (const char *)text.data, text.size);
}
