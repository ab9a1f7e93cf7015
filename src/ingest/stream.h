// A recording's samples one by one, in order of time.
//
// Chunks are read again in the order of their first samples, a few at a time, and each is let go
// after its last. A stack is not unwound again: counting has noted which tally has it.
#pragma once

#include "ingest/recording.h"

struct streamed_sample {
    runtime_address address;
    uint64_t period, time;
    const char *thread_name;
    int32_t pid, tid, cpu;
    uint32_t event, location, callers;
};

struct stream_reader {
    // Called on the calling thread, with many at a time. They last for the call. False ends the
    // stream.
    bool (*take)(struct stream_reader *reader, const struct streamed_sample *const *samples,
                 size_t count);
};

// `profile` is the recording's last count, which was BY_SAMPLE and with this filter.
void recording_stream(const struct recording *recording, const struct sample_filter *filter,
                      const struct profile *profile, struct stream_reader *reader);
