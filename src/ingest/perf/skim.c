#include "ingest/perf/skim.h"

#include "base/workers.h"

enum {
    CHUNKS_PER_GUESS = 16,
    FEWEST_CHUNKS_PER_GUESS = 3,
    GUESSES_PER_WORKER = 16, // in one round, between which progress shows
    RECORD_ALIGNMENT = 8,
    TELLING_RECORDS = 4,
    HIGHEST_LIKELY_TYPE = 127
};

static struct skim skim_records(const struct perf_header *header, struct cursor stream,
                                size_t enough)
{
    struct skim skim = {stream.at};
    uint64_t first_time = UINT64_MAX, last_time = 0;
    for (struct perf_record record; stream.left > enough && perf_record_next(&stream, &record);) {
        if (UNLIKELY(record.type != RECORD_SAMPLE)) {
            vector_push(&skim.records, record);
            skim.ends_early = perf_record_describes_samples(&record);
            if (skim.ends_early)
                break;
            continue;
        }
        uint32_t event = perf_event_of_sample(header, &record);
        if (UNLIKELY(event == NO_ID)) {
            skim.unreadable_samples++;
            continue;
        }
        const struct perf_attribute *attribute = &header->events.items[event].attribute;
        uint64_t time = perf_sample_time(&attribute->layout, &record);
        first_time = MINIMUM(first_time, time);
        last_time = MAXIMUM(last_time, time);
        if (UNLIKELY(perf_has_readings(attribute)))
            vector_push(&skim.records, record);
    }
    skim.end = stream.at;
    skim.first_time = first_time;
    skim.last_time = last_time;
    return skim;
}

static bool may_begin_records(struct cursor stream)
{
    struct perf_record record;
    for (int i = 0; i < TELLING_RECORDS; i++) {
        if (stream.left < RECORD_HEADER_SIZE ||
            load_u32(stream.at, stream.swapped) - 1 >= HIGHEST_LIKELY_TYPE ||
            !perf_record_next(&stream, &record) || record.body.size % RECORD_ALIGNMENT)
            return false;
    }
    return true;
}

// No record is longer than 16 bits can say, so one begins within that distance.
static bool guess_start(struct cursor *stream)
{
    for (size_t passed = 0; passed <= UINT16_MAX && stream->left; passed += RECORD_ALIGNMENT) {
        if (may_begin_records(*stream))
            return true;
        cursor_take(stream, RECORD_ALIGNMENT);
    }
    return false;
}

struct round {
    struct skimmer *skimmer;
    struct bytes windowed;
};

// The unused room of a stack copy holds old records, so guesses do go wrong. Such a chain soon
// breaks off, and the next chunk gets a new guess.
static void skim_from_guess(void *context, struct slice slice)
{
    const struct round *round = context;
    const struct skimmer *skimmer = round->skimmer;
    SCOPED(window_close) struct window window = {0};
    struct cursor stream = {0};
    for (size_t i = slice.first; i < slice.end; i++) {
        size_t chunk = skimmer->first_ahead + i;
        struct bytes rest = bytes_from(skimmer->stream, chunk * CHUNK_SIZE);
        window_move(&window, round->windowed, rest.data);
        if (i == slice.first || stream.left > rest.size) {
            stream = cursor_over(rest, skimmer->header->swapped);
            if (!guess_start(&stream))
                return;
        }
        struct skim skim =
            skim_records(skimmer->header, stream, left_after_chunk(skimmer->stream.size, chunk));
        cursor_take(&stream, skim.end - skim.start);
        skimmer->ahead.items[i] = skim;
    }
}

static void forget_ahead(struct skimmer *skimmer)
{
    vector_each(skim, &skimmer->ahead) {
        free(skim->records.items);
        *skim = (struct skim){0};
    }
}

static void skim_ahead(struct skimmer *skimmer, size_t first_chunk, struct bytes windowed)
{
    forget_ahead(skimmer);
    size_t count = MINIMUM((skimmer->stream.size - 1) / CHUNK_SIZE + 1 - first_chunk,
                           (size_t)skimmer->jobs * GUESSES_PER_WORKER * CHUNKS_PER_GUESS);
    skimmer->first_ahead = first_chunk;
    skimmer->ahead.count = 0;
    while (skimmer->ahead.count < count)
        vector_push(&skimmer->ahead, (struct skim){0});
    size_t share = MAXIMUM(count / skimmer->jobs / 2, FEWEST_CHUNKS_PER_GUESS);
    workers_run_slices((struct slicing){.jobs = skimmer->jobs,
                                        .count = count,
                                        .slice_size = MINIMUM(share, CHUNKS_PER_GUESS)},
                       skim_from_guess, &(struct round){skimmer, windowed});
}

struct skim skimmer_take(struct skimmer *skimmer, struct cursor *stream, size_t enough,
                         struct bytes windowed)
{
    size_t chunk = (skimmer->stream.size - stream->left) / CHUNK_SIZE;
    if (skimmer->is_steady && skimmer->jobs > 1 &&
        stream->left > (size_t)2 * FEWEST_CHUNKS_PER_GUESS * CHUNK_SIZE &&
        chunk - skimmer->first_ahead >= skimmer->ahead.count)
        skim_ahead(skimmer, chunk, windowed);

    size_t number = chunk - skimmer->first_ahead;
    struct skim skim;
    if (number < skimmer->ahead.count && skimmer->ahead.items[number].start == stream->at) {
        skim = skimmer->ahead.items[number];
        skimmer->ahead.items[number] = (struct skim){0};
    } else {
        skim = skim_records(skimmer->header, *stream, enough);
    }
    if (skim.ends_early && skimmer->is_steady)
        forget_ahead(skimmer);
    skimmer->is_steady = !skim.ends_early;
    cursor_take(stream, skim.end - skim.start);
    return skim;
}

void skimmer_deinit(struct skimmer *skimmer)
{
    forget_ahead(skimmer);
    vector_deinit(&skimmer->ahead);
}
