// One file of a recording, and the adapter that makes sense of its format.
//
// An adapter reads in two passes. The first runs through the file once and leaves everything but
// the samples: events, a timeline, notes, and chunks that can each be read alone. The second turns
// a chunk into samples, on any thread and as often as the recording is counted.
#pragma once

#include "base/file.h"
#include "base/notes.h"
#include "base/progress.h"
#include "base/spool.h"
#include "base/window.h"
#include "format/carried.h"
#include "format/sample.h"
#include "ingest/trace_source.h"
#include "profile/events.h"
#include "profile/spaces/timeline.h"

// What all inputs of a recording add to.
struct catalog {
    struct event_list events;
    struct image_set images;
    struct string_pool strings;
    struct notes notes;
};

enum {
    CHUNK_SIZE = 256 << 10
};

struct chunk {
    struct bytes bytes;
    uint64_t position;              // of its start, among all records of its input
    uint64_t first_time, last_time; // the least and the greatest of its samples
    struct bytes windowed; // the mapped records around it, if they are read through windows
};

struct sample_sink {
    // The samples are in file order, and last only for the call.
    void (*take)(struct sample_sink *sink, const struct sample *samples, size_t count);
    bool wants_details;
};

struct sample_clock {
    bool orders_records; // so that moments are times
    bool is_monotonic;
    uint64_t date_of_zero; // in nanoseconds since 1970; zero if unknown
};

struct input {
    const char *path;
    uint32_t number;
    struct mapped_file file; // of a folder, its file "data"
    const char *folder;      // where the files that belong with it are, if it has any
    struct finder *finder;
    unsigned jobs;
    const struct adapter *adapter;

    // What the first pass leaves. Strings are NULL where the file does not say.
    void *reader; // the adapter's own
    id_list events;
    bool has_cpus;
    struct timeline timeline;
    VECTOR(struct chunk) chunks;
    const struct trace_source *trace; // NULL if it has none
    struct exact_counts *counts;      // likewise
    struct host host;
    const char *format, *variant, *recorder, *command, *processor;
    struct machine machine;
    struct sample_clock clock;
    uint64_t first_change, last_change; // the times of forks, mappings and exits; zero if unknown
    struct carried carried;

    VECTOR(struct jit_source *) jit_sources;
    VECTOR(struct mapped_file) jit_files;
};

struct adapter {
    bool (*recognises)(struct bytes start);
    struct error *(*index)(struct input *input, struct catalog *catalog, struct progress *progress);
    void (*read_chunk)(const struct input *input, size_t chunk, struct sample_sink *sink);
    void (*close)(struct input *input); // also after a failed first pass

    // Writes a copy of the input without stack memory, registers and command arguments, or nothing
    // if it has none of these. NULL for a format that never has them.
    struct error *(*redact)(const struct input *input, const struct image_set *images,
                            struct progress *progress, struct spool *copy);
};

// Whether a file that starts so is a recording, or may be an archive.
bool input_is_known_format(struct bytes start);

// Maps the file, folder or "-" at its path, which may turn out to be an archive.
MUST_CHECK struct error *input_map(struct input *input, struct progress *progress);

// Runs the first pass over its file. Destroy the input even after an error.
MUST_CHECK struct error *input_open(struct input *input, struct catalog *catalog,
                                    struct progress *progress);
void input_destroy(struct input *input);

// The second pass over one chunk, through the window of the calling thread.
static inline void input_read_chunk(const struct input *input, size_t number,
                                    struct sample_sink *sink, struct window *window)
{
    const struct chunk *chunk = &input->chunks.items[number];
    window_move(window, chunk->windowed, chunk->bytes.data);
    input->adapter->read_chunk(input, number, sink);
    // A file that was cut since the first pass seems to end in zeros. This makes it fault instead.
    if (chunk->bytes.size)
        (void)*(const volatile uint8_t *)&chunk->bytes.data[chunk->bytes.size - 1];
}

// What messages call it.
const char *input_name(const struct input *input);

// Its command line without the arguments, which may be secrets, as in "perf record ... ./server
// ...". NULL if it has none. Free it.
char *input_public_command(const struct input *input);

// Widens a span to take in the times of all its samples.
void input_widen_time_span(const struct input *input, uint64_t *first, uint64_t *last);
