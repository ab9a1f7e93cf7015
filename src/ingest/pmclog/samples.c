// The second pass: a chunk's records as samples.
#include "ingest/pmclog/reader.h"

struct chunk_reading {
    const struct pmclog_reader *reader;
    size_t count;
    uint64_t *chains, *chains_end; // of the samples in the batch
    struct sample samples[MAX_SAMPLE_BATCH];
    struct sample_details details[MAX_SAMPLE_BATCH];
};

// kern.hwpmc.callchaindepth is not logged. Its defaults are powers of two, and a user's chain gets
// one place less.
static uint32_t chain_limit(const struct pmclog_reader *reader)
{
    enum {
        LEAST_LIMIT = 32
    };
    uint32_t longest = reader->longest_chain / pmclog_address_size(&reader->header);
    uint32_t limit = longest + longest % 2;
    return limit >= LEAST_LIMIT && (limit & (limit - 1)) == 0 ? limit - 1 : UINT32_MAX;
}

// Writes a chain as struct sample_details has it. Where that of the kernel goes on with the user's,
// only the addresses tell. A kernel with an address space of its own, as on i386, gives no such
// sign, and then no caller is safe to name.
static uint64_t *write_chain(const struct pmclog_header *header, const struct pmclog_sample *sample,
                             const struct counter_use *counter, uint64_t *out)
{
    size_t width = pmclog_address_size(header), end = sample->chain.size - width;
    runtime_address kernel_start = header->is_64_bit ? UINT64_C(1) << 63 : UINT64_C(3) << 30;
    bool awaits_user = !sample->is_user && counter->has_joined_chains;
    if (awaits_user && pmclog_load_address(header, sample->chain.data) < kernel_start) {
        awaits_user = false;
        end = 0;
    }
    *out++ = sample->is_user ? CHAIN_USER : CHAIN_KERNEL;
    for (size_t at = 0; at <= end; at += width) {
        runtime_address address = pmclog_load_address(header, sample->chain.data + at);
        if (UNLIKELY(address >= CHAIN_FIRST_MARKER))
            break;
        if (UNLIKELY(awaits_user && address < kernel_start)) {
            *out++ = CHAIN_USER;
            awaits_user = false;
        }
        *out++ = address;
    }
    return out;
}

static const struct sample_details *add_details(struct chunk_reading *reading,
                                                const struct pmclog_sample *sample,
                                                const struct counter_use *counter)
{
    uint64_t *start = reading->count ? reading->chains_end : reading->chains;
    reading->chains_end =
        counter->has_chains ? write_chain(&reading->reader->header, sample, counter, start) : start;
    struct sample_details *details = &reading->details[reading->count];
    *details = (struct sample_details){
        .call_chain = {(const uint8_t *)start, (reading->chains_end - start) * sizeof *start},
        .chain_limit = chain_limit(reading->reader),
        .handles_prologues = true};
    return details;
}

// Room for a batch of the longest chains, each with two markers.
static uint64_t *allocate_chains(const struct pmclog_reader *reader)
{
    size_t longest = reader->longest_chain / pmclog_address_size(&reader->header) + 2;
    return reallocate(NULL, MAX_SAMPLE_BATCH * longest, sizeof(uint64_t));
}

void pmclog_read_chunk(const struct input *input, size_t chunk, struct sample_sink *sink)
{
    const struct pmclog_reader *reader = input->reader;
    const struct pmclog_header header = reader->header;
    SCOPED_FREE uint64_t *chains = sink->wants_details ? allocate_chains(reader) : NULL;
    struct chunk_reading reading = {reader, .chains = chains};
    const struct counter_use *counter = reader->counters.items;

    struct cursor stream = cursor_over(input->chunks.items[chunk].bytes, header.swapped);
    for (struct pmclog_record record; pmclog_next(&header, &stream, &record);) {
        struct pmclog_sample logged;
        if (record.type != PMCLOG_SAMPLE || !pmclog_parse_sample(&header, &record, &logged))
            continue;
        if (counter->key != logged.counter)
            counter = map_find(&reader->counters, logged.counter);
        reading.samples[reading.count] = (struct sample){
            .address = pmclog_load_address(&header, logged.chain.data),
            .period = counter->period,
            .time = pmclog_time(&header, record.stamp),
            .moment = pmclog_moment(input, &record),
            .pid = logged.pid,
            .tid = logged.tid,
            .cpu = logged.cpu,
            .event = counter->event,
            .mode = logged.is_user ? MODE_USER : MODE_KERNEL,
            .details = chains ? add_details(&reading, &logged, counter) : NULL,
        };
        if (++reading.count == MAX_SAMPLE_BATCH) {
            sink->take(sink, reading.samples, MAX_SAMPLE_BATCH);
            reading.count = 0;
        }
    }
    sink->take(sink, reading.samples, reading.count);
}
