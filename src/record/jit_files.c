#include "record/jit_files.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"
#include "format/jit/perf_map.h"
#include "record/system.h"

#include <time.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 2 << 20,
    MAX_FILE_SIZE = 1 << 30,
    ENDING_SIZE = 256,
    FILE_CLOCK_LAG = 20 * MILLISECOND // files get their times from a clock that moves in ticks
};

// Takes over `path`.
static void follow(struct live_process *process, enum carried_file_kind kind, char *path)
{
    vector_each(file, &process->files) {
        if (text_equals(file->path, path)) {
            free(path);
            return;
        }
    }
    vector_push(
        &process->files,
        (struct followed_file){.kind = kind, .path = path, .descriptor = -1, .number = NO_ID});
}

char *jit_map_path(const struct live_process *process)
{
    return string_format("/tmp/perf-%d.map", process_own_pid(process));
}

static void follow_moved_map(struct live_process *process, const char *usual_path)
{
    static const char setting[] = "DOTNET_PerfMapJitDumpPath=";
    SCOPED_BUFFER struct buffer environment = {0};
    const char *at = read_text(&environment, "/proc/%d/environ", process->key);
    for (; at < environment.items + environment.count; at += strlen(at) + 1) {
        if (text_starts_with(at, setting))
            follow(process, CARRIED_PERF_MAP,
                   string_format("%s/%s", at + strlen(setting), path_base_name(usual_path)));
    }
}

void jit_files_follow_maps(struct live_process *process)
{
    char *map = jit_map_path(process), *assembly = string_format("%s.asm", map);
    follow_moved_map(process, map);
    follow(process, CARRIED_PERF_MAP, map);
    follow(process, CARRIED_MAP_ASM, assembly);
}

bool is_jitdump_path(const char *path)
{
    return text_starts_with(path_base_name(path), "jit-") && text_ends_with(path, ".dump");
}

bool jit_file_may_be_of(const struct live_process *process, const struct stat *status)
{
    int64_t age = clock_now(CLOCK_REALTIME) - nanoseconds_of(status->st_mtim);
    return (status->st_uid == process->owner || status->st_uid == 0) &&
           age < (int64_t)(monotonic_time() - process->started) + FILE_CLOCK_LAG;
}

// A process vouches for its dump by mapping it. Only our agent's is followed without that.
static bool is_trusted(const struct live_process *process, const struct followed_file *file,
                       const struct stat *status)
{
    return (file->kind == CARRIED_JITDUMP && !text_starts_with(file->path, "/tmp/jit-")) ||
           jit_file_may_be_of(process, status);
}

// Keeps to the open file if the path has gone, and moves on if another has taken its place.
static void find(const struct live_process *process, struct followed_file *file)
{
    struct stat status;
    int found = root_open(&process->root, file->path, false, &status);
    if (found < 0 && file->kind == CARRIED_JITDUMP) // /proc/PID/maps has paths from our root
        found = root_open(&(struct root){0}, file->path, false, &status);
    if (found >= 0 && is_trusted(process, file, &status)) {
        close_variable(&file->descriptor);
        file->descriptor = found;
    } else {
        close_variable(&found);
    }
}

void jit_files_follow_dump(struct live_process *process, const char *path)
{
    follow(process, CARRIED_JITDUMP, string_duplicate(path));
    find(process, vector_last(&process->files));
}

// Of the last bytes that were carried: while it stays the same, the file has only grown.
static uint64_t hash_ending(const struct followed_file *file)
{
    char ending[ENDING_SIZE];
    size_t size = MINIMUM(file->carried_size, ENDING_SIZE);
    ssize_t got = pread(file->descriptor, ending, size, (off_t)(file->carried_size - size));
    return hash_bytes(ending, MAXIMUM(got, 0));
}

static void note_entries(struct live_process *process, struct bytes lines)
{
    struct perf_map_reader reader = perf_map_reader_over(lines);
    for (struct perf_map_line line; perf_map_next(&reader, &line);)
        map_entry(&process->entries, line.start)->size = line.size;
}

// Gives whether there may be more.
static bool carry_piece(struct live_process *process, struct followed_file *file,
                        struct carried_writer *writer, bool is_end)
{
    SCOPED_FREE uint8_t *data = reallocate(NULL, PIECE_SIZE, 1);
    ssize_t got = pread(file->descriptor, data, PIECE_SIZE, (off_t)file->carried_size);
    struct bytes piece = {data, MAXIMUM(got, 0)};
    if (file->kind == CARRIED_PERF_MAP && (!is_end || got == PIECE_SIZE)) {
        piece.size = line_start(piece, piece.size);
        note_entries(process, piece);
    }
    if (!piece.size)
        return false;
    if (file->number == NO_ID)
        file->number =
            carried_write_file(writer, &(struct carried_file){.kind = file->kind,
                                                              .pid = process->key,
                                                              .time = process->hit_time,
                                                              .path = bytes_of_text(file->path)});
    carried_write_content(writer, file->number, piece);
    file->carried_size += piece.size;
    file->ending_hash = hash_ending(file);
    return file->carried_size < MAX_FILE_SIZE;
}

void jit_files_carry(struct live_process *process, struct carried_writer *writer, bool is_end)
{
    vector_each(file, &process->files) {
        find(process, file);
        if (file->descriptor < 0 || !process->hit_time || file->carried_size >= MAX_FILE_SIZE)
            continue;
        if (file->carried_size && hash_ending(file) != file->ending_hash) {
            file->number = NO_ID;
            file->carried_size = 0;
        }
        while (carry_piece(process, file, writer, is_end) && is_end)
            ;
    }
}
