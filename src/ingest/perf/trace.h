// The trace in a perf.data file: Intel PT or BTS in AUXTRACE records, or a sample for each branch.
#pragma once

#include "format/perf/auxtrace.h"
#include "ingest/perf/reader.h"
#include "ingest/trace_source.h"

// The content of one AUXTRACE record, less what the one before it in its buffer also holds.
struct trace_span {
    struct perf_trace_data data;
    uint64_t position; // of the record
    uint64_t moment;   // that stands in for times
    bool continues;    // the span before it, without a break
};

// Some bytes that begin in a span and may go on through those that continue it.
struct trace_piece {
    size_t span, offset, size;
    bool ends_in_gap;
    bool is_continued;             // by the next piece
    runtime_address first_address; // of Intel PT: where it begins, or zero if tracing was paused
};

struct cpu_turn {
    uint64_t since;
    int32_t pid, tid;
};

struct perf_trace {
    struct trace_source source; // first, so that its functions find the rest
    const struct input *input;
    const struct image_set *images;
    struct perf_trace_info info;
    uint64_t config; // of the event that made it
    bool has_times;

    VECTOR(struct trace_span) spans; // by buffer
    VECTOR(struct trace_piece) pieces;
    MAP(struct { int32_t key, pid; }) processes; // of each thread
    MAP(struct cpu_history {
        int64_t key;
        VECTOR(struct cpu_turn) turns;
    }) cpus;
};

// The last step of the first pass that needs the side records. Where there is a trace that can be
// read, sets the input's and adds its events; notes one that cannot.
MUST_CHECK struct error *perf_index_trace(struct input *input, struct catalog *catalog);
void perf_trace_destroy(struct perf_trace *trace);

// Who made a span's trace at a time, and until when that holds at least.
struct cpu_turn perf_trace_thread(const struct perf_trace *trace, const struct trace_span *span,
                                  uint64_t time, uint64_t *until);

// Each cuts the trace into pieces and says how to decode them.
void perf_index_bts(struct perf_trace *trace);
void perf_index_branch_samples(struct perf_trace *trace);
MUST_CHECK struct error *perf_index_pt(struct perf_trace *trace);
