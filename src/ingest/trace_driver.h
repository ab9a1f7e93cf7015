// Decodes the pieces of a trace in parallel, and has one trace counter take their slices in time
// order. Only a few pieces are held at a time.
#pragma once

#include "ingest/recording.h"
#include "profile/traces/trace_counter.h"

// Whether trace_count also counts the input's samples, so as to give them stacks.
static inline bool trace_takes_samples(const struct input *input,
                                       const struct count_request *request)
{
    return input->trace && input->trace->lends_stacks &&
           (request->dimensions & (BY_STACK | BY_SAMPLE)) == BY_STACK;
}

// Counts an input's trace into `counter`. Destroy the trace counter after asking it for its notes.
struct trace_counter *trace_count(const struct recording *recording, const struct input *input,
                                  const struct count_request *request, struct counter *counter);
