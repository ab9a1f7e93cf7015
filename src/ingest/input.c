#include "ingest/input.h"

#include "archive/unpack.h"
#include "base/buffer.h"
#include "base/text.h"
#include "code/files/find.h"
#include "ingest/callgrind/adapter.h"
#include "ingest/callgrind/counts.h"
#include "ingest/jit/jit.h"
#include "ingest/perf/adapter.h"
#include "ingest/pmclog/adapter.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static const struct adapter *const adapters[] = {&perf_adapter, &pmclog_adapter,
                                                 &callgrind_adapter};

static const struct adapter *adapter_for(struct bytes start)
{
    for (size_t i = 0; i < ARRAY_LENGTH(adapters); i++) {
        if (adapters[i]->recognises(start))
            return adapters[i];
    }
    return NULL;
}

bool input_is_known_format(struct bytes start)
{
    return adapter_for(start) || archive_may_begin(start);
}

static struct error *explain_foreign(struct bytes start)
{
    static const struct {
        const char *magic, *advice;
    } familiar[] = {
        {"\177ELF", "a program, not a recording of one; record it while it runs"},
        {"\x1f\x8b", "compressed with gzip; unpack it, or pipe it through zcat to `-i -`"},
        {"\x28\xb5\x2f\xfd",
         "compressed with zstd; unpack it, or pipe it through zstdcat to `-i -`"},
        {"\3757zXZ", "compressed with xz; unpack it, or pipe it through xzcat to `-i -`"},
        {"BZh", "compressed with bzip2; unpack it first"},
        {"version https://git-lfs", "a Git LFS pointer; fetch the file with `git lfs pull`"},
    };
    if (start.size == 0)
        return error_create("is empty; record again, and let the recorder finish");
    for (size_t i = 0; i < ARRAY_LENGTH(familiar); i++) {
        if (bytes_start_with(start, familiar[i].magic))
            return error_create("is %s", familiar[i].advice);
    }
    return error_create("is not a recording that hotloop knows; give it a perf.data file, a hwpmc "
                        "log or a Callgrind file");
}

struct error *input_map(struct input *input, struct progress *progress)
{
    if (text_equals(input->path, "-")) {
        if (isatty(STDIN_FILENO))
            return error_create("is a terminal; pipe a recording into it");
        return map_or_spool(STDIN_FILENO, input_is_known_format, progress, &input->file);
    }
    SCOPED_CLOSE int descriptor = open(input->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0 && errno == ENOENT)
        return error_create(
            "no such file; name a recording with -i, or make one with `hotloop record`");
    if (descriptor < 0)
        return error_create("cannot open it: %s%s", strerror(errno),
                            errno == EACCES ? "; run as its owner, or have it made readable" : "");
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISDIR(status.st_mode))
        return map_or_spool(descriptor, input_is_known_format, progress, &input->file);

    input->folder = input->path;
    SCOPED_FREE char *main_file = string_format("%s/data", input->path);
    if (!file_map(main_file, &input->file))
        return error_create("is a folder, and not one that `perf record` made; name a recording");
    return NULL;
}

static struct error *read_input(struct input *input, struct catalog *catalog,
                                struct progress *progress)
{
    input->adapter = adapter_for(input->file.bytes);
    if (!input->adapter)
        return explain_foreign(input->file.bytes);
    input->host.recorded_by = input->file.status.st_mtim;
    find_note(input->finder,
              (struct manifest_entry){.key = {ENTRY_RECORDING, input->host.input},
                                      .path = input->path,
                                      .modified = nanoseconds_of(input->host.recorded_by),
                                      .detail = input->folder ? RECORDING_FOLDER : NULL,
                                      .has_content = true,
                                      .content = input->file.bytes});
    TRY(input->adapter->index(input, catalog, progress));
    exact_counts_read_carried(input, catalog);
    vector_each(event, &catalog->events) {
        if (event->last_input == input->number) {
            vector_push(&input->events, vector_index(&catalog->events, event));
            input->has_cpus |= event->has_cpus;
        }
    }
    timeline_replay(&input->timeline, &catalog->images);
    TRY(jit_add(input, catalog));
    return timeline_finish(&input->timeline);
}

struct error *input_open(struct input *input, struct catalog *catalog, struct progress *progress)
{
    return error_about(input_name(input), read_input(input, catalog, progress));
}

const char *input_name(const struct input *input)
{
    return text_equals(input->path, "-") ? "standard input" : input->path;
}

static bool names_a_thread(const struct timeline *timeline, const char *word)
{
    enum {
        KEPT_LENGTH = 15 // of a program's name, by the kernel
    };
    if (word[0] == '-' || strpbrk(word, "=:@"))
        return false;
    vector_each(history, &timeline->threads) {
        vector_each(stage, &history->stages) {
            if (stage->name && strncmp(stage->name, path_base_name(word), KEPT_LENGTH) == 0)
                return true;
        }
    }
    return false;
}

// Each recorder has options of its own, so the program is known only by a thread that has its name.
char *input_public_command(const struct input *input)
{
    enum {
        WORDS_OF_RECORDER = 2,
        MOST_SEARCHED = 64
    };
    if (!input->command)
        return NULL;
    SCOPED_FREE char *words = string_copy(input->command, strlen(input->command));
    struct buffer command = {0};
    bool has_program = false, is_skipping = false;
    char *rest = words;
    for (size_t number = 0; rest && number < MOST_SEARCHED; number++) {
        const char *word = strsep(&rest, " ");
        bool is_program =
            !has_program && number >= WORDS_OF_RECORDER && names_a_thread(&input->timeline, word);
        bool is_kept = number < WORDS_OF_RECORDER || is_program;
        if (is_kept || !is_skipping)
            buffer_add_format(&command, "%s%s", number ? " " : "", is_kept ? word : "...");
        has_program |= is_program;
        is_skipping = !is_kept;
    }
    buffer_string(&command);
    return command.items;
}

void input_widen_time_span(const struct input *input, uint64_t *first, uint64_t *last)
{
    vector_each(chunk, &input->chunks) {
        *first = MINIMUM(*first, chunk->first_time);
        *last = MAXIMUM(*last, chunk->last_time);
    }
    if (input->trace && input->trace->last_time) {
        *first = MINIMUM(*first, input->trace->first_time);
        *last = MAXIMUM(*last, input->trace->last_time);
    }
}

void input_destroy(struct input *input)
{
    if (input->adapter)
        input->adapter->close(input);
    timeline_deinit(&input->timeline);
    jit_close(input);
    exact_counts_destroy(input->counts);
    carried_deinit(&input->carried);
    vector_deinit(&input->events);
    vector_deinit(&input->chunks);
    if (!input->host.is_archived)
        file_unmap(&input->file);
    free(input);
}
