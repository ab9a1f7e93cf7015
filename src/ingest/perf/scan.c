// The first pass: hop from record to record, cut the stream into chunks, and set aside the few
// records that are not samples.
#include "base/text.h"
#include "code/files/find.h"
#include "ingest/perf/inflater.h"
#include "ingest/perf/skim.h"

#include <dirent.h>
#include <errno.h>

struct scan {
    struct input *input;
    struct perf_reader *reader;
    struct progress *progress;
    uint64_t position; // of the current stream's start
    bool is_windowed;
    struct skimmer skimmer;
    struct inflater *inflater; // NULL within what was decompressed
    MAP(struct {
        struct counter_key key;
        uint64_t value;
        size_t chunk; // where it was last read
    }) counters;
};

static void note_readings(struct scan *scan, struct perf_record record)
{
    const struct perf_header *header = &scan->reader->header;
    const struct perf_attribute *attribute =
        &header->events.items[perf_event_of_sample(header, &record)].attribute;
    struct sample sample;
    perf_parse_sample(attribute, &record, &sample);
    struct perf_readings readings = perf_parse_readings(attribute, &record);
    size_t chunk = scan->input->chunks.count;
    for (size_t i = 0; i < readings.count; i++) {
        struct perf_reading reading = perf_reading_at(&readings, i);
        __auto_type counter =
            map_entry(&scan->counters, counter_key_of(attribute, reading, sample.tid));
        if (counter->chunk != chunk)
            vector_push(&scan->reader->seeds, (struct counter_seed){.chunk = chunk,
                                                                    .key = counter->key,
                                                                    .value = counter->value});
        counter->chunk = chunk;
        counter->value = reading.value;
    }
}

// simpleperf's one use of a split record is a copy of kallsyms, behind a header and a size.
static void note_kallsyms(struct perf_reader *reader, struct bytes body)
{
    struct cursor cursor = cursor_over(body, reader->header.swapped);
    reader->kallsyms = cursor_take(&cursor, cursor_u32(&cursor));
}

static void end_split_record(struct perf_reader *reader)
{
    struct bytes whole = {(uint8_t *)reader->split_record.items, reader->split_record.count};
    struct cursor cursor = cursor_over(whole, reader->header.swapped);
    if (cursor_u32(&cursor) == RECORD_SIMPLEPERF_KALLSYMS)
        note_kallsyms(reader, bytes_from(whole, RECORD_HEADER_SIZE));
    else
        reader->split_record.count = 0;
}

static void note_deferred_chain(struct perf_reader *reader, const struct perf_record *record)
{
    struct perf_deferred_chain chain;
    if (perf_parse_deferred_chain(record, &chain))
        map_entry(&reader->deferred_chains, chain.cookie)->addresses = chain.addresses;
    else
        reader->damage.unreadable_records++;
}

static void note_change(struct scan *scan, const struct perf_record *record)
{
    struct input *input = scan->input;
    uint64_t time = perf_record_time(&scan->reader->header, record);
    if (time && (!input->first_change || time < input->first_change))
        input->first_change = time;
    input->last_change = MAXIMUM(input->last_change, time);
}

static struct error *scan_record(struct scan *scan, struct perf_record record, uint64_t position)
{
    struct perf_reader *reader = scan->reader;
    switch (record.type) {
    case RECORD_SAMPLE: note_readings(scan, record); break;
    case RECORD_MMAP:
    case RECORD_MMAP2:
    case RECORD_COMM:
    case RECORD_FORK:
    case RECORD_KSYMBOL:
        note_change(scan, &record);
        if (scan->is_windowed)
            record.body.data =
                (uint8_t *)arena_copy(&reader->side_bodies, record.body.data, record.body.size);
        vector_push(&reader->side_records, (struct side_record){record, position});
        break;
    case RECORD_EXIT: note_change(scan, &record); break;
    case RECORD_DEFERRED_CHAIN: note_deferred_chain(reader, &record); break;
    case RECORD_LOST: reader->lost_in_buffer += perf_parse_lost(&record); break;
    case RECORD_LOST_SAMPLES: reader->lost_in_hardware += perf_parse_lost(&record); break;
    case RECORD_CARRIED: carried_absorb(&scan->input->carried, &record); break;
    case RECORD_THROTTLE: reader->throttles++; break;
    case RECORD_AUX:
    case RECORD_AUXTRACE:
    case RECORD_AUXTRACE_INFO:
    case RECORD_SWITCH:
    case RECORD_SWITCH_CPU_WIDE:
    case RECORD_TRACE_START:
        vector_push(&reader->trace_records, (struct side_record){record, position});
        break;
    case RECORD_COMPRESSED:
    case RECORD_COMPRESSED2:
        if (scan->inflater)
            return inflater_add(scan->inflater, perf_parse_compressed(&record));
        reader->damage.unreadable_records++;
        break;
    case RECORD_SIMPLEPERF_KALLSYMS: note_kallsyms(reader, record.body); break;
    case RECORD_SIMPLEPERF_SPLIT:
        if (!reader->kallsyms.size)
            buffer_add_bytes(&reader->split_record, record.body);
        break;
    case RECORD_SIMPLEPERF_SPLIT_END: end_split_record(reader); break;
    default: perf_header_absorb(&reader->header, &record); break;
    }
    return NULL;
}

static struct error *scan_chunk(void *context, struct cursor *stream, size_t enough,
                                struct chunk *chunk)
{
    struct scan *scan = context;
    struct error *error = NULL;
    scan->is_windowed = chunk->windowed.size;
    for (struct skim skim = {.ends_early = true}; skim.ends_early && !error;) {
        skim = skimmer_take(&scan->skimmer, stream, enough, chunk->windowed);
        chunk->first_time = MINIMUM(chunk->first_time, skim.first_time);
        chunk->last_time = MAXIMUM(chunk->last_time, skim.last_time);
        scan->reader->damage.unreadable_samples += skim.unreadable_samples;
        for (size_t i = 0; i < skim.records.count && !error; i++) {
            struct perf_record record = skim.records.items[i];
            error =
                scan_record(scan, record, chunk->position + (record.body.data - chunk->bytes.data));
        }
        vector_deinit(&skim.records);
    }
    return error;
}

static struct error *scan_records(struct scan *scan, struct bytes records)
{
    struct cursor stream = cursor_over(records, scan->reader->header.swapped);
    scan->skimmer = (struct skimmer){
        .header = &scan->reader->header, .stream = records, .jobs = scan->input->jobs};
    struct error *error =
        cut_into_chunks(scan->input, &stream, scan->position, scan->progress, scan_chunk, scan);
    skimmer_deinit(&scan->skimmer);
    TRY(error);
    struct damage *damage = &scan->reader->damage;
    damage->unread_bytes += stream.left;
    damage->is_corrupt |= stream.left >= RECORD_HEADER_SIZE &&
                          load_u16(stream.at + 6, stream.swapped) < RECORD_HEADER_SIZE;
    scan->position += records.size;
    vector_push(&scan->reader->streams, records);
    return NULL;
}

// Records can span compressed pieces, so all pieces of a file are scanned as one further stream.
static struct error *scan_file(struct scan *scan, struct bytes records)
{
    SCOPED(inflater_deinit) struct inflater inflater = {0};
    scan->inflater = &inflater;
    struct error *error = scan_records(scan, records);
    scan->inflater = NULL;
    if (error || !inflater.compressed_size)
        return error;

    struct mapped_file inflated;
    TRY(inflater_finish(&inflater, &inflated));
    vector_push(&scan->reader->other_files, inflated);
    scan->reader->is_compressed = true;
    scan->reader->damage.is_corrupt |= inflater.is_corrupt;
    return scan_records(scan, inflated.bytes);
}

// One more than the highest number, so that a missing part is noticed.
static unsigned count_parts(const char *folder)
{
    DIR *listing = opendir(folder);
    unsigned count = 0;
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        char *end = NULL;
        if (!text_starts_with(entry->d_name, "data."))
            continue;
        const char *digits = entry->d_name + strlen("data.");
        uint16_t number = strtoul(digits, &end, 10);
        if (end > digits && !*end)
            count = MAXIMUM(count, number + 1U);
    }
    if (listing)
        closedir(listing);
    return count;
}

static unsigned count_archived_parts(const struct input *input)
{
    for (unsigned count = 0;; count++) {
        SCOPED_FREE char *name = string_format("data.%u", count);
        struct manifest_key key = {.kind = ENTRY_PART, .input = input->host.input, .name = name};
        if (!find_recall(input->finder, key))
            return count;
    }
}

// A part has no header to tell it by, and a link can lead to any file.
static struct error *check_part_may_be_archived(const struct input *input, const char *path)
{
    struct stat status;
    if (input->finder->output && !input->host.is_archived && lstat(path, &status) == 0 &&
        S_ISLNK(status.st_mode))
        return error_create("its part %s is a symbolic link; put the file itself there",
                            path_base_name(path));
    return NULL;
}

// `perf record --threads` leaves the samples in data.0, data.1 and so on; `--kcore` adds kallsyms.
static struct error *scan_folder(struct scan *scan, const char *folder)
{
    struct mapped_file file;
    SCOPED_FREE char *kallsyms = string_format("%s/kcore_dir/kallsyms", folder);
    if (!scan->input->host.is_archived && file_map(kallsyms, &file))
        scan->reader->kallsyms = vector_push(&scan->reader->other_files, file)->bytes;

    unsigned count =
        scan->input->host.is_archived ? count_archived_parts(scan->input) : count_parts(folder);
    for (unsigned number = 0; number < count; number++) {
        SCOPED_FREE char *name = string_format("data.%u", number);
        SCOPED_FREE char *path = string_format("%s/%s", folder, name);
        TRY(check_part_may_be_archived(scan->input, path));
        struct manifest_key key = {
            .kind = ENTRY_PART, .input = scan->input->host.input, .name = name};
        struct bytes part;
        if (!find_at_path(scan->input->finder, key, path, &part))
            return error_create("cannot read its part data.%u: %s; copy the whole folder again",
                                number, strerror(errno));
        TRY(scan_file(scan, part));
    }
    return NULL;
}

struct error *perf_scan(struct input *input, struct progress *progress)
{
    struct perf_reader *reader = input->reader;
    struct scan scan = {.input = input, .reader = reader, .progress = progress};
    struct error *error = scan_file(&scan, reader->header.records);
    if (!error && input->folder)
        error = scan_folder(&scan, input->folder);
    else if (!error && reader->header.features[FEATURE_DIRECTORY].size && !input->chunks.count)
        error = error_create("is only part of a recording; name the folder that it is in");
    map_deinit(&scan.counters);
    return error;
}
