#include "ingest/first_pass.h"

#include <inttypes.h>

struct error *cut_into_chunks(struct input *input, struct cursor *stream, uint64_t position,
                              struct progress *progress, chunk_scanner *scan, void *context)
{
    size_t size = stream->left;
    struct bytes whole = {stream->at, size}, windowed = {whole.data, window_pays(whole) ? size : 0};
    SCOPED(window_close) struct window window = {0};
    for (size_t left = SIZE_MAX; stream->left < left;) {
        left = stream->left;
        progress_show(progress, "Reading", size - left, size);
        if (progress_is_cancelled(progress))
            break;
        window_move(&window, windowed, stream->at);
        struct chunk chunk = {.bytes = {stream->at},
                              .position = position + size - left,
                              .first_time = UINT64_MAX,
                              .windowed = windowed};
        TRY(scan(context, stream, left_after_chunk(size, (size - left) / CHUNK_SIZE), &chunk));
        chunk.bytes.size = left - stream->left;
        if (chunk.first_time <= chunk.last_time)
            vector_push(&input->chunks, chunk);
    }
    return NULL;
}

void note_cut_short(const char *name, struct notes *notes)
{
    notes_add(notes, NOTE_TRUNCATED_FILE, 0,
              "%s is cut short; all its whole records were read. Copy or record it again for the "
              "rest",
              name);
}

void note_corrupt(const char *name, struct notes *notes)
{
    notes_add(notes, NOTE_DAMAGED_FILE, 0,
              "%s is damaged; only the records before the damage were read. Copy or record it "
              "again for the rest",
              name);
}

void note_unreadable(const struct damage *damage, const char *name, struct notes *notes)
{
    if (damage->unreadable_samples || damage->unreadable_records)
        notes_add(notes, NOTE_DAMAGED_FILE, damage->unreadable_samples,
                  "%s has %" PRIu64 " records that are too short or of no known event, and were "
                  "left out; copy or record it again",
                  name, damage->unreadable_samples + damage->unreadable_records);
}

struct error *too_many_events(void)
{
    return error_create("brings the events past the limit of %d; merge fewer recordings",
                        MAX_EVENT_COUNT);
}
