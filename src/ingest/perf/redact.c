// Copies a perf.data input without private data. Stacks are unwound on the way.
#include "base/text.h"
#include "format/perf/redaction.h"
#include "ingest/perf/reader.h"
#include "profile/counting/thread_cache.h"
#include "profile/stacks/unwinder.h"

struct redaction {
    const struct input *input;
    const struct perf_reader *reader;
    struct spool *copy;
    struct buffer records; // that are yet to be written

    struct thread_cache threads;
    struct resolver resolver;
    struct stack_table stacks;
    struct unwinder *unwinder;
    unwound_chain chain;
};

static void redaction_deinit(struct redaction *redaction)
{
    buffer_deinit(&redaction->records);
    thread_cache_deinit(&redaction->threads);
    unwinder_destroy(redaction->unwinder);
    stack_table_deinit(&redaction->stacks);
    vector_deinit(&redaction->chain);
}

static void unwind(struct redaction *redaction, const struct sample *sample)
{
    const struct timeline *timeline = &redaction->input->timeline;
    const struct address_space *space =
        thread_cache_find(&redaction->threads, timeline, sample)->state.space;
    struct located_sample located = {.sample = sample,
                                     .timeline = timeline,
                                     .space = space,
                                     .place = resolver_place(&redaction->resolver, timeline, space,
                                                             sample->mode, sample->address,
                                                             sample->moment)};
    unwinder_write_chain(redaction->unwinder, &located, MOST_REDACTED_CHAIN_WORDS,
                         &redaction->chain);
}

static void copy_sample(struct redaction *redaction, struct perf_record record, uint64_t position)
{
    const struct perf_header *header = &redaction->reader->header;
    uint32_t event = perf_event_of_sample(header, &record);
    if (event == NO_ID) { // an empty one is as unreadable, and hides nothing
        record.body.size = 0;
        perf_redact_sample(&redaction->records, &(struct perf_attribute){0}, &record, NULL, 0,
                           false);
        return;
    }
    const struct perf_attribute *attribute = &header->events.items[event].attribute;
    if (perf_samples_need_unwinding(attribute)) {
        struct sample sample;
        struct sample_details details;
        perf_read_sample(redaction->reader, event, record, position, &sample, &details);
        unwind(redaction, &sample);
    }
    perf_redact_sample(&redaction->records, attribute, &record, redaction->chain.items,
                       redaction->chain.count, false);
}

static struct error *flush(struct redaction *redaction)
{
    TRY(spool_write(redaction->copy, redaction->records.items, redaction->records.count));
    redaction->records.count = 0;
    return NULL;
}

static struct error *copy_records(struct redaction *redaction, struct progress *progress)
{
    uint64_t position = 0, total = 0;
    vector_each(records, &redaction->reader->streams)
        total += records->size;
    vector_each(records, &redaction->reader->streams) {
        struct cursor stream = cursor_over(*records, redaction->reader->header.swapped);
        for (struct perf_record record; perf_record_next(&stream, &record);) {
            uint64_t at = position + (record.body.data - records->data);
            if (record.type == RECORD_SAMPLE)
                copy_sample(redaction, record, at);
            else if (perf_redaction_keeps(&record))
                buffer_add(&redaction->records, record.body.data - RECORD_HEADER_SIZE,
                           RECORD_HEADER_SIZE + record.body.size);
            if (redaction->records.count >= CHUNK_SIZE) {
                TRY(flush(redaction));
                progress_show(progress, "Leaving out private data", at, total);
            }
        }
        position += records->size;
    }
    // Zeros in place of what could not be read lead to the same note: half a record, or no record.
    const struct damage *damage = &redaction->reader->damage;
    buffer_add_repeated(&redaction->records, 0,
                        damage->is_corrupt ? RECORD_HEADER_SIZE : damage_is_cut(damage));
    return flush(redaction);
}

static bool holds_private_data(const struct input *input, const char *public_command)
{
    const struct perf_reader *reader = input->reader;
    vector_each(event, &reader->header.events) {
        if (perf_samples_hold_data(&event->attribute))
            return true;
    }
    return text_compare(input->command, public_command) != 0;
}

struct error *perf_redact(const struct input *input, const struct image_set *images,
                          struct progress *progress, struct spool *copy)
{
    SCOPED_FREE char *command = input_public_command(input);
    if (!holds_private_data(input, command))
        return NULL;
    const struct perf_reader *reader = input->reader;
    const struct sample_filter takes_all = {0};
    SCOPED(redaction_deinit)
    struct redaction redaction = {
        .input = input, .reader = reader, .copy = copy, .threads.filter = &takes_all};
    redaction.unwinder = unwinder_create(&redaction.stacks, &redaction.resolver, images);

    SCOPED_BUFFER struct buffer before = {0};
    SCOPED_BUFFER struct buffer after = {0};
    perf_redact_header(&reader->header, command, 0, &before, &after);
    TRY(spool_write(copy, before.items, before.count));
    TRY(copy_records(&redaction, progress));

    uint64_t size_of_records = copy->size - before.count;
    before.count = after.count = 0;
    perf_redact_header(&reader->header, command, size_of_records, &before, &after);
    TRY(spool_write(copy, after.items, after.count));
    return spool_rewrite_start(copy, bytes_of_buffer(&before));
}
