// libipt, which is loaded only for a recording that needs it. Its header is missing on most
// machines other than x86, and then so is all else in this folder.
#pragma once

#if __has_include(<intel-pt.h>)
#define HAVE_LIBIPT 1

#include "ingest/perf/trace.h"

#include <intel-pt.h>

#define IPT_FUNCTIONS(X)                                                                           \
    X(blk_alloc_decoder)                                                                           \
    X(blk_event)                                                                                   \
    X(blk_free_decoder)                                                                            \
    X(blk_get_offset)                                                                              \
    X(blk_next)                                                                                    \
    X(blk_set_image)                                                                               \
    X(blk_sync_set)                                                                                \
    X(blk_time)                                                                                    \
    X(cpu_errata)                                                                                  \
    X(image_add_cached)                                                                            \
    X(image_alloc)                                                                                 \
    X(image_free)                                                                                  \
    X(image_set_callback)                                                                          \
    X(iscache_add_file)                                                                            \
    X(iscache_alloc)                                                                               \
    X(iscache_free)                                                                                \
    X(iscache_set_limit)                                                                           \
    X(pkt_alloc_decoder)                                                                           \
    X(pkt_free_decoder)                                                                            \
    X(pkt_get_offset)                                                                              \
    X(pkt_next)                                                                                    \
    X(pkt_sync_forward)                                                                            \
    X(pkt_sync_set)

struct ipt {
#define DECLARE(name) __typeof__(pt_##name) *name; // NOLINT(bugprone-macro-parentheses)
    IPT_FUNCTIONS(DECLARE)
#undef DECLARE
};

// False if the library is not installed.
bool ipt_load(struct ipt *ipt);

// For decoding some bytes of a trace.
struct pt_config ipt_config(const struct ipt *ipt, const struct perf_trace *trace,
                            struct bytes bytes);

// The recording's time for a value of the time stamp counter, of which a trace has 56 bits.
static inline uint64_t ipt_time(const struct perf_trace *trace, const struct trace_span *span,
                                uint64_t counter)
{
    if (!trace->has_times)
        return 0;
    return perf_trace_time(&trace->info, counter | (span->data.reference & UINT64_C(0xff) << 56));
}

// Packets give an address by how it differs from the last one.
runtime_address ipt_expand_address(struct pt_packet_ip packet, runtime_address last);

enum {
    SYNC_MARK_SIZE = 16
};

// The packet, a PSB, at which decoding can begin.
extern const uint8_t ipt_sync_mark[SYNC_MARK_SIZE];

void ipt_decode_piece(const struct trace_source *source, size_t piece, void **decoder,
                      struct trace_batch *batch);
void ipt_destroy_decoder(void *decoder);

#endif
