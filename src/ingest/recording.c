#include "ingest/recording.h"

#include "archive/unpack.h"
#include "base/text.h"
#include "base/workers.h"
#include "code/files/find.h"

void recording_init(struct recording *recording, const struct search_paths *paths, unsigned jobs,
                    struct progress *progress)
{
    *recording = (struct recording){
        .jobs = MINIMUM(jobs, MAX_WORKERS), .progress = progress, .paths = *paths};
    image_set_init(&recording->catalog.images, &recording->paths);
}

void recording_deinit(struct recording *recording)
{
    struct catalog *catalog = &recording->catalog;
    recording_forget_count(recording);
    image_set_deinit(&catalog->images);
    vector_each(input, &recording->inputs)
        input_destroy(*input);
    vector_deinit(&recording->inputs);
    vector_deinit(&catalog->events);
    string_pool_deinit(&catalog->strings);
    notes_deinit(&catalog->notes);
}

static struct error *add_input(struct recording *recording, struct input input)
{
    input.number = recording->inputs.count;
    input.host.input = input.number + 1;
    input.finder = recording_finder(recording);
    input.jobs = recording->jobs;
    struct input *added = *vector_push(&recording->inputs, allocate(1, sizeof *added));
    *added = input;
    if (!input.host.is_archived)
        map_entry(&input.finder->plain_inputs, input.host.input);
    TRY(input_open(added, &recording->catalog, recording->progress));
    added->timeline.input = input.number;
    return recording_check_cancelled(recording);
}

bool recording_rename_event(struct recording *recording, const char *old_name, const char *name)
{
    struct catalog *catalog = &recording->catalog;
    if (!event_list_rename(&catalog->events, old_name, name, &catalog->strings))
        return false;
    find_note(recording_finder(recording),
              (struct manifest_entry){{ENTRY_EVENT_NAME, .name = old_name}, .detail = name});
    return true;
}

static struct error *add_archive(struct recording *recording, const struct mapped_file *file)
{
    size_t earlier = recording->inputs.count;
    struct finder *finder = recording_finder(recording);
    TRY(archive_unpack(file->bytes, earlier, recording->progress, &finder->archived));
    for (;;) {
        struct manifest_key key = {ENTRY_RECORDING, recording->inputs.count + 1};
        const struct manifest_entry *found = find_recall(finder, key);
        if (!found || !found->has_content)
            break;
        struct input input = {
            .path = found->path, .file = {found->content, file->status}, .host.is_archived = true};
        input.file.status.st_mtim = manifest_entry_time(found);
        if (found->detail && text_equals(found->detail, RECORDING_FOLDER))
            input.folder = found->path;
        TRY(add_input(recording, input));
    }
    if (recording->inputs.count == earlier)
        return error_create("holds no recording; make the archive again");
    return NULL;
}

struct error *recording_add(struct recording *recording, const char *path)
{
    struct input input = {string_pool_add_string(&recording->catalog.strings, path)};
    TRY(error_about(input_name(&input), input_map(&input, recording->progress)));
    window_expect_all(input.file.bytes);
    if (input.folder || !archive_recognises(input.file.bytes))
        return add_input(recording, input);
    struct error *error = add_archive(recording, &input.file);
    file_unmap(&input.file);
    return error_about(input_name(&input), error);
}

void recording_rename_as_archived(struct recording *recording)
{
    vector_each(found, &recording_finder(recording)->archived.list)
        if (text_equals(found->key.kind, ENTRY_EVENT_NAME) && found->key.name && found->detail)
            recording_rename_event(recording, found->key.name, found->detail);
}

static struct error *redact_input(const struct recording *recording, const struct input *input)
{
    SCOPED(spool_deinit) struct spool spool = {0};
    TRY(input->adapter->redact(input, &recording->catalog.images, recording->progress, &spool));
    if (!spool.size)
        return NULL;
    struct mapped_file copy;
    TRY(spool_map(&spool, &copy));
    archive_contents_redact(input->finder->output, input->host.input, copy);
    return NULL;
}

struct error *recording_redact(struct recording *recording)
{
    vector_each(input, &recording->inputs) {
        if ((*input)->adapter->redact)
            TRY(error_about(input_name(*input), redact_input(recording, *input)));
    }
    return NULL;
}

struct time_span recording_time_span(const struct recording *recording)
{
    struct time_span span = {UINT64_MAX, 0};
    vector_each(input, &recording->inputs)
        input_widen_time_span(*input, &span.first, &span.last);
    return (struct time_span){MINIMUM(span.first, span.last), span.last};
}
