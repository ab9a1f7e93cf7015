#include "ingest/perf/adapter.h"

#include "ingest/perf/trace.h"
#include "ingest/perf/waits.h"

static struct error *index_perf(struct input *input, struct catalog *catalog,
                                struct progress *progress)
{
    struct perf_reader *reader = input->reader = allocate(1, sizeof *reader);
    TRY(perf_header_init(&reader->header, input->file.bytes));
    TRY(perf_scan(input, progress));
    reader->has_times = perf_header_has_times(&reader->header);
    TRY(perf_describe(input, catalog));
    perf_add_changes(input, catalog);
    TRY(perf_index_trace(input, catalog));
    TRY(perf_index_waits(input, catalog));
    vector_deinit(&reader->side_records);
    vector_deinit(&reader->trace_records);
    perf_add_notes(input, &catalog->notes);
    return NULL;
}

static void read_perf_chunk(const struct input *input, size_t chunk, struct sample_sink *sink)
{
    if (((const struct perf_reader *)input->reader)->waits)
        perf_read_chunk_with_waits(input, chunk, sink);
    else
        perf_read_chunk(input, chunk, sink);
}

static void close_perf(struct input *input)
{
    struct perf_reader *reader = input->reader;
    perf_header_deinit(&reader->header);
    vector_each(file, &reader->other_files)
        file_unmap(file);
    vector_deinit(&reader->other_files);
    vector_deinit(&reader->streams);
    vector_deinit(&reader->event_ids);
    arena_deinit(&reader->side_bodies);
    vector_deinit(&reader->side_records);
    vector_deinit(&reader->trace_records);
    perf_trace_destroy(reader->trace);
    perf_waits_destroy(reader->waits);
    vector_deinit(&reader->seeds);
    map_deinit(&reader->deferred_chains);
    buffer_deinit(&reader->split_record);
    free(reader);
}

const struct adapter perf_adapter = {.recognises = perf_recognise,
                                     .index = index_perf,
                                     .read_chunk = read_perf_chunk,
                                     .close = close_perf,
                                     .redact = perf_redact};
