// A recording's samples one by one, in order of time, with their stacks.
//
// Chunks are read in the order of their first samples, a few at a time, and each is let go after
// its last. So memory follows how far chunks overlap, and not the length of the recording.
#pragma once

#include "ingest/recording.h"

struct stream_frame {
    uint32_t location;
    bool is_return; // the location is one less than a return address
};

struct streamed_sample {
    runtime_address address;
    uint64_t period, time;
    const char *thread_name;
    int32_t pid, tid, cpu;
    uint32_t event;
    const struct stream_frame *frames; // its own location, then its callers from the innermost
    uint32_t frame_count;
};

struct stream_reader {
    // Called on the calling thread, with many at a time. They last for the call. False ends the
    // stream.
    bool (*take)(struct stream_reader *reader, const struct streamed_sample *const *samples,
                 size_t count);
};

// Locations are those of `profile`, which was counted with this filter. Samples have callers
// only if that has.
void recording_stream(const struct recording *recording, const struct sample_filter *filter,
                      const struct profile *profile, struct stream_reader *reader);
