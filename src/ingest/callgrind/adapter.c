#include "ingest/callgrind/adapter.h"

#include "base/text.h"
#include "ingest/callgrind/counts.h"
#include "ingest/first_pass.h"

static void name_threads(struct input *input, struct catalog *catalog)
{
    const struct callgrind_file *file = &input->counts->file;
    if (!file->command)
        return;
    SCOPED_FREE char *program = string_copy(file->command, strcspn(file->command, " \t"));
    const char *name = string_pool_add_string(&catalog->strings, path_base_name(program));
    SCOPED_MAP MAP(struct { int64_t key; }) named = {0};
    vector_each(scope, &file->scopes) {
        struct sample thread = exact_counts_thread(&scope->key);
        if (map_add(&named, thread.tid))
            timeline_add(&input->timeline, &(struct change){.kind = CHANGE_RENAME,
                                                            .pid = thread.pid,
                                                            .tid = thread.tid,
                                                            .name = name});
    }
}

static void describe(struct input *input, struct catalog *catalog)
{
    const struct callgrind_file *file = &input->counts->file;
    struct arena *arena = &catalog->strings.arena;
    input->format = "callgrind";
    input->variant =
        arena_format(arena, "by %s, %u part%s", file->has_addresses ? "instruction" : "line",
                     file->part_count, plural_ending(file->part_count));
    input->recorder = file->creator;
    // As in other formats, two words for the recorder come first.
    if (file->command && (!file->creator || text_starts_with(file->creator, "callgrind-")))
        input->command = arena_format(arena, "valgrind --tool=%s %s",
                                      file->creator ? "callgrind" : "cachegrind", file->command);
}

static struct error *index_counts(struct input *input, struct catalog *catalog,
                                  struct progress *progress)
{
    progress_show(progress, "Reading", 0, 0);
    TRY(exact_counts_read(input, catalog, input->file.bytes));
    const struct callgrind_file *file = &input->counts->file;
    describe(input, catalog);
    name_threads(input, catalog);
    exact_counts_make_images(input, catalog);
    if (file->is_cut)
        note_cut_short(input_name(input), &catalog->notes);
    else if (file->has_wrong_totals)
        notes_add(&catalog->notes, NOTE_DAMAGED_FILE, 0,
                  "%s: its costs do not add up to its totals; write the file again",
                  input_name(input));
    return NULL;
}

static struct error *redact(const struct input *input, const struct image_set *images,
                            struct progress *progress, struct spool *copy)
{
    (void)images, (void)progress;
    const char *command = input->counts->file.command;
    if (!command)
        return NULL;
    SCOPED_BUFFER struct buffer text = {0};
    callgrind_redact(input->file.bytes, &text);
    return spool_write(copy, text.items, text.count);
}

static void close_counts(struct input *input)
{
    (void)input; // it has no reader of its own
}

bool callgrind_is_placeholder(const char *path, const string_list *paths)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size)
        return false;
    SCOPED_FREE char *first_thread = string_format("%s-01", path);
    vector_each(other, paths) {
        if (text_equals(*other, first_thread))
            return true;
    }
    return false;
}

const struct adapter callgrind_adapter = {.recognises = callgrind_recognise,
                                          .index = index_counts,
                                          .close = close_counts,
                                          .redact = redact};
