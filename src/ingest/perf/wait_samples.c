// The second pass: waits as samples, and the recorded samples once more as wall time.
#include "format/unwound_chain.h"
#include "ingest/perf/waits_private.h"

struct wall_sink {
    struct sample_sink sink;
    struct sample_sink *next;
    const struct perf_waits *waits;
};

static void pass_on_as(struct sample_sink *sink, struct sample sample, uint32_t event)
{
    sample.event = event;
    sink->take(sink, &sample, 1);
}

static void add_wall_time(struct sample_sink *sink, const struct sample *samples, size_t count)
{
    const struct wall_sink *wall = (const struct wall_sink *)sink;
    wall->next->take(wall->next, samples, count);
    struct sample copies[MAX_SAMPLE_BATCH];
    size_t copied = 0;
    for (size_t i = 0; i < count; i++) {
        struct wall_share share = wall->waits->shares.items[samples[i].event];
        struct sample copy = samples[i];
        if (share.are_waits) {
            copy.mode = MODE_KERNEL;
            copy.address = FIRST_WAIT_ADDRESS + WAIT_UNSEEN;
            pass_on_as(wall->next, copy, wall->waits->off_cpu);
        } else if (share.nanoseconds_per_period > 0) {
            copy.period = (uint64_t)MINIMUM((double)copy.period * share.nanoseconds_per_period,
                                            (double)INT64_MAX);
        } else {
            continue;
        }
        copy.event = wall->waits->wall;
        copies[copied++] = copy;
    }
    wall->next->take(wall->next, copies, copied);
}

// Makes the place where the stack was taken the caller of `leaf`:
//
//     USER USER  read+0x12  ask+0x2a    becomes    KERNEL KERNEL  leaf  USER  read+0x12  ask+0x2a
//
// A chain that is not yet unwound needs no change, since it reads as that of a system call.
static void put_under_leaf(const struct sample *taken, runtime_address leaf,
                           struct sample_details *details, struct buffer *chain)
{
    bool has_callers =
        details->call_chain.size || details->has_stack_copy || details->branches_are_calls;
    details->is_precise = false;
    if (has_callers && !chain_is_unwound(details))
        return;
    chain->count = 0;
    buffer_add_u64(chain, CHAIN_KERNEL, details->swapped);
    buffer_add_u64(chain, CHAIN_KERNEL, details->swapped);
    buffer_add_u64(chain, leaf, details->swapped);
    struct bytes callers = bytes_from(details->call_chain, sizeof(uint64_t));
    buffer_add_bytes(chain, callers);
    if (!has_callers && taken->address) {
        buffer_add_u64(chain, taken->mode == MODE_KERNEL ? CHAIN_KERNEL : CHAIN_USER,
                       details->swapped);
        buffer_add_u64(chain, taken->address, details->swapped);
    }
    details->call_chain = bytes_of_buffer(chain);
}

static void read_stack(const struct perf_reader *reader, struct wait_stack stack,
                       struct sample *taken, struct sample_details *details)
{
    *details = (struct sample_details){.swapped = reader->header.swapped};
    struct cursor stream = cursor_over(stack.bytes, reader->header.swapped);
    struct perf_record record;
    if (stack.source == STACK_IN_SIGHTING) {
        details->call_chain = stack.bytes;
    } else if (perf_record_next(&stream, &record)) {
        uint32_t event = perf_event_of_sample(&reader->header, &record);
        if (event != NO_ID)
            perf_read_sample(reader, event, record, 0, taken, details);
    }
}

static void read_waits(const struct perf_reader *reader, size_t first, struct sample_sink *sink)
{
    const struct perf_waits *waits = reader->waits;
    SCOPED_BUFFER struct buffer chain = {0};
    for (size_t i = first; i < MINIMUM(first + WAIT_SAMPLES_PER_CHUNK, waits->samples.count); i++) {
        const struct wait_sample *wait = &waits->samples.items[i];
        struct sample sample = {.address = FIRST_WAIT_ADDRESS + wait->leaf,
                                .period = wait->period,
                                .time = wait->time,
                                .moment = wait->stack.source ? wait->stack.time : wait->time,
                                .pid = wait->pid,
                                .tid = wait->tid,
                                .cpu = UNKNOWN_CPU,
                                .mode = MODE_KERNEL};
        struct sample_details details;
        if (sink->wants_details) {
            struct sample taken = {0};
            read_stack(reader, wait->stack, &taken, &details);
            put_under_leaf(&taken, sample.address, &details, &chain);
            sample.details = &details;
        }
        if (!wait->is_idle && wait->leaf != RUNNING_UNSAMPLED)
            pass_on_as(sink, sample, waits->off_cpu);
        pass_on_as(sink, sample, wait->is_idle ? waits->idle : waits->wall);
    }
}

void perf_read_chunk_with_waits(const struct input *input, size_t chunk, struct sample_sink *sink)
{
    const struct perf_reader *reader = input->reader;
    if (chunk >= reader->waits->first_chunk)
        return read_waits(reader, (chunk - reader->waits->first_chunk) * WAIT_SAMPLES_PER_CHUNK,
                          sink);
    struct wall_sink wall = {
        .sink = {add_wall_time, sink->wants_details}, .next = sink, .waits = reader->waits};
    perf_read_chunk(input, chunk, &wall.sink);
}
