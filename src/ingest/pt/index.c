// Cuts Intel PT into pieces at its sync points, each of which restates the address and the time.
#include "ingest/perf/trace.h"
#include "ingest/pt/library.h"

#ifdef HAVE_LIBIPT

enum {
    SMALLEST_PIECE = 4 << 10
};

struct sync_point {
    runtime_address address;
    uint64_t counter;
    bool is_whole;
};

static struct sync_point read_sync_point(const struct ipt *ipt, const struct perf_trace *trace,
                                         struct bytes bytes)
{
    struct pt_config config = ipt_config(ipt, trace, bytes);
    struct pt_packet_decoder *decoder = ipt->pkt_alloc_decoder(&config);
    struct sync_point point = {0};
    struct pt_packet packet;
    ipt->pkt_sync_set(decoder, SYNC_MARK_SIZE);
    while (!point.is_whole && ipt->pkt_next(decoder, &packet, sizeof packet) > 0 &&
           packet.type != ppt_psb) {
        if (packet.type == ppt_fup)
            point.address = ipt_expand_address(packet.payload.ip, 0);
        else if (packet.type == ppt_tsc)
            point.counter = packet.payload.tsc.tsc;
        point.is_whole = packet.type == ppt_psbend || packet.type == ppt_ovf;
    }
    ipt->pkt_free_decoder(decoder);
    return point;
}

// `open` is the piece that the bytes before this one belong to, or NULL.
static struct trace_piece *begin_piece(struct perf_trace *trace, struct trace_piece *open,
                                       const struct trace_span *span, size_t offset,
                                       struct sync_point point)
{
    uint64_t time = ipt_time(trace, span, point.counter);
    if (trace->pieces.count) {
        struct trace_piece *before = vector_last(&trace->pieces);
        struct piece_time *times = vector_last(&trace->source.pieces);
        if (trace->spans.items[before->span].data.buffer == span->data.buffer) {
            times->limit = time = MAXIMUM(time, times->first);
            before->is_continued = open;
            before->ends_in_gap = !open;
        }
    }
    vector_push(&trace->source.pieces, (struct piece_time){time, UINT64_MAX});
    trace->source.first_time = MINIMUM(trace->source.first_time, time);
    trace->source.last_time = MAXIMUM(trace->source.last_time, time);
    return vector_push(&trace->pieces,
                       (struct trace_piece){.span = vector_index(&trace->spans, span),
                                            .offset = offset,
                                            .first_address = point.address});
}

static struct trace_piece *cut_span(const struct ipt *ipt, struct perf_trace *trace,
                                    struct trace_piece *open, const struct trace_span *span)
{
    struct bytes bytes = span->data.bytes;
    size_t taken = 0;
    for (size_t from = 0; from < bytes.size;) {
        const uint8_t *mark =
            memmem(bytes.data + from, bytes.size - from, ipt_sync_mark, SYNC_MARK_SIZE);
        if (!mark)
            break;
        size_t offset = mark - bytes.data;
        struct sync_point point = read_sync_point(ipt, trace, bytes_from(bytes, offset));
        from = offset + (point.is_whole ? SMALLEST_PIECE : 1);
        if (!point.is_whole)
            continue;
        if (open)
            open->size += offset - taken;
        open = begin_piece(trace, open, span, offset, point);
        taken = offset;
    }
    if (open)
        open->size += bytes.size - taken;
    return open;
}

struct error *perf_index_pt(struct perf_trace *trace)
{
    struct ipt ipt;
    if (!ipt_load(&ipt))
        return error_create("its Intel PT trace is not counted, since libipt.so.2 is not "
                            "installed; install it (Debian: libipt2), or read what `perf inject "
                            "--itrace=b` writes");
    struct trace_source *source = &trace->source;
    trace->has_times = trace->info.has_clock && (trace->config & trace->info.tsc_mask);
    *source = (struct trace_source){.first_time = UINT64_MAX,
                                    .decode = ipt_decode_piece,
                                    .destroy_decoder = ipt_destroy_decoder};
    struct trace_piece *open = NULL;
    vector_each(span, &trace->spans) {
        open = cut_span(&ipt, trace, span->continues ? open : NULL, span);
        if (span->data.reference)
            source->last_time =
                MAXIMUM(source->last_time, ipt_time(trace, span, span->data.reference));
    }
    if (!source->pieces.count)
        return error_create("its Intel PT trace has no point at which decoding can begin; record "
                            "for longer, or with a larger buffer (-m,64M)");
    return NULL;
}

#else

struct error *perf_index_pt(struct perf_trace *trace)
{
    (void)trace;
    return error_create("its Intel PT trace is not counted, since this hotloop was built without "
                        "libipt; read what `perf inject --itrace=b` writes");
}

#endif
