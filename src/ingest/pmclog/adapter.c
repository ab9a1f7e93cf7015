#include "ingest/pmclog/adapter.h"

#include "ingest/pmclog/reader.h"

#include <elf.h>

static void scan_other(struct input *input, const struct pmclog_record *record)
{
    struct pmclog_reader *reader = input->reader;
    struct pmclog_counter counter;
    struct timed_change timed = {pmclog_moment(input, record)};
    switch (record->type) {
    case PMCLOG_DROPPED:
        reader->drops++;
        reader->dropped_samples += pmclog_parse_dropped(&reader->header, record);
        break;
    case PMCLOG_ALLOCATE:
    case PMCLOG_ALLOCATE_NAMED:
        if (pmclog_parse_counter(&reader->header, record, &counter))
            vector_push(&reader->allocations, counter);
        else
            reader->damage.unreadable_records++;
        break;
    case PMCLOG_ATTACH:
    case PMCLOG_EXEC:
    case PMCLOG_FORK:
    case PMCLOG_MAP_IN:
    case PMCLOG_MAP_OUT:
    case PMCLOG_THREAD_CREATE:
    case PMCLOG_PROCESS_CREATE:
        if (pmclog_parse_change(&reader->header, record, &timed.change))
            vector_push(&reader->changes, timed);
        else
            reader->damage.unreadable_records++;
        break;
    default: break;
    }
}

// The record that closes a log does not end it: other CPUs' buffers may follow.
static struct error *scan_chunk(void *context, struct cursor *whole_stream, size_t enough,
                                struct chunk *chunk)
{
    struct input *input = context;
    struct pmclog_reader *reader = input->reader;
    const struct pmclog_header header = reader->header;
    struct cursor stream = *whole_stream;
    for (struct pmclog_record record;
         stream.left > enough && pmclog_next(&header, &stream, &record);) {
        struct pmclog_sample sample;
        if (UNLIKELY(record.type != PMCLOG_SAMPLE)) {
            scan_other(input, &record);
        } else if (pmclog_parse_sample(&header, &record, &sample)) {
            chunk_note_time(chunk, pmclog_time(&header, record.stamp));
            map_entry(&reader->counters, sample.counter);
            reader->longest_chain = MAXIMUM(reader->longest_chain, sample.chain.size);
        } else {
            reader->damage.unreadable_samples++;
        }
    }
    *whole_stream = stream;
    return NULL;
}

static void describe_origin(struct input *input, struct catalog *catalog)
{
    const struct pmclog_header *header = &((struct pmclog_reader *)input->reader)->header;
    input->format = "pmclog";
    input->variant = arena_format(&catalog->strings.arena, "version %u.%u%s%s", header->layout,
                                  header->minor_version, header->is_64_bit ? "" : ", 32-bit",
                                  header->swapped != HOST_IS_BIG_ENDIAN ? ", big-endian" : "");
    input->recorder = "FreeBSD hwpmc";
    input->processor = header->processor.size ? catalog_string(catalog, header->processor) : NULL;
    input->host.architecture = architecture_from_name(header->machine);
}

static void add_notes(const struct input *input, struct notes *notes)
{
    const struct pmclog_reader *reader = input->reader;
    if (damage_is_cut(&reader->damage))
        note_cut_short(input_name(input), notes);
    if (reader->damage.is_corrupt)
        note_corrupt(input_name(input), notes);
    note_unreadable(&reader->damage, input_name(input), notes);
    if (reader->drops)
        notes_add(notes, NOTE_LOST_SAMPLES, reader->dropped_samples,
                  "samples were lost while %s was recorded; give pmcstat a longer period (-n), or "
                  "raise kern.hwpmc.nsamples and kern.hwpmc.logbuffersize",
                  input_name(input));
}

static struct error *index_log(struct input *input, struct catalog *catalog,
                               struct progress *progress)
{
    struct pmclog_reader *reader = input->reader = allocate(1, sizeof *reader);
    const struct pmclog_header *header = &reader->header;
    TRY(pmclog_header_init(&reader->header, input->file.bytes));
    describe_origin(input, catalog);
    // Version 3 has one buffer, and a clock that can step back. On 32-bit Arm the cycle counters
    // of two CPUs need not agree.
    reader->is_ordered_by_stamp =
        header->layout != PMCLOG_VERSION_3 && input->host.architecture.machine != EM_ARM;

    struct cursor stream = cursor_over(input->file.bytes, header->swapped);
    TRY(cut_into_chunks(input, &stream, 0, progress, scan_chunk, input));
    reader->damage.unread_bytes = stream.left;
    reader->damage.is_corrupt =
        stream.left >= sizeof(uint32_t) && !pmclog_is_record(header, stream.at);

    TRY(pmclog_add_events(input, catalog));
    pmclog_add_changes(input, catalog);
    vector_deinit(&reader->changes);
    add_notes(input, &catalog->notes);
    return NULL;
}

static void close_log(struct input *input)
{
    struct pmclog_reader *reader = input->reader;
    map_deinit(&reader->counters);
    vector_deinit(&reader->allocations);
    vector_deinit(&reader->changes);
    free(reader);
}

const struct adapter pmclog_adapter = {.recognises = pmclog_recognise,
                                       .index = index_log,
                                       .read_chunk = pmclog_read_chunk,
                                       .close = close_log};
