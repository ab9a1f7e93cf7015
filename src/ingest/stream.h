// A recording's samples one by one, in order of time.
//
// Counting has placed each sample and walked its stack, and has noted the tally that says so.
// Chunks are read again in the order of their first samples, a few at a time, and each is let go
// after its last.
#pragma once

#include "ingest/recording.h"

struct streamed_sample {
    runtime_address address;
    uint64_t period, time;
    const char *thread_name;
    int32_t tid, cpu;
    uint32_t event, tally;
};

struct stream_reader {
    // Called on the calling thread, with many at a time. They last for the call. False ends the
    // stream.
    bool (*take)(struct stream_reader *reader, const struct streamed_sample *const *samples,
                 size_t count);
};

// The recording was last counted BY_SAMPLE, with this filter.
void recording_stream(const struct recording *recording, const struct sample_filter *filter,
                      struct stream_reader *reader);
