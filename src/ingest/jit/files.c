// Which files describe which process: those that the user named, else those that the recording
// carries, else those in its archive or on disk.
#include "base/text.h"
#include "code/files/find.h"
#include "format/jit/map_asm.h"
#include "ingest/jit/source.h"

#include <errno.h>
#include <inttypes.h>

#define ASSEMBLY_SUFFIX ".asm"

static bool may_generate(const struct stage *stage)
{
    return stage->process->has_anonymous_code || stage->process->jitdump;
}

static struct jit_process *entry_of(struct jit_reading *reading, const struct history *history,
                                    const struct stage *stage)
{
    struct jit_process *process = map_entry(&reading->processes, stage->process);
    process->pid = (int32_t)history->key;
    process->since = stage->since;
    return process;
}

// A file that is named after a pid is that of the last program there that generated code.
static struct jit_process *last_with_pid(struct jit_reading *reading, const struct history *history)
{
    for (size_t i = history ? history->stages.count : 0; i-- > 0;) {
        if (may_generate(&history->stages.items[i]))
            return entry_of(reading, history, &history->stages.items[i]);
    }
    return NULL;
}

static struct jit_process *process_at(struct jit_reading *reading, int32_t pid, uint64_t time)
{
    const struct history *history = map_find(&reading->input->timeline.processes, pid);
    size_t begun =
        history ? count_up_to(history->stages.items, history->stages.count, since, time) : 0;
    return begun ? entry_of(reading, history, &history->stages.items[begun - 1]) : NULL;
}

static const char *keep(struct jit_reading *reading, const char *path)
{
    return string_pool_add_string(&reading->catalog->strings, path);
}

static void take_carried(struct jit_reading *reading)
{
    const struct carried *carried = &reading->input->carried;
    vector_each(file, &carried->files) {
        struct jit_process *process =
            file->kind <= CARRIED_JITDUMP ? process_at(reading, file->pid, file->time) : NULL;
        if (!process || file->kind < CARRIED_PERF_MAP)
            continue;
        struct jit_file *slot = file->kind == CARRIED_PERF_MAP  ? &process->map
                                : file->kind == CARRIED_MAP_ASM ? &process->assembly
                                                                : &process->dump;
        slot->path = string_pool_add(&reading->catalog->strings, (const char *)file->path.data,
                                     file->path.size);
        slot->bytes = bytes_of_buffer(&file->content);
        slot->is_carried = true;
    }
    vector_each(code, &carried->code) {
        struct jit_process *process = process_at(reading, code->pid, code->from);
        if (process && code->bytes.size && code->address + code->bytes.size > code->address)
            vector_push(&process->snapshots, code);
    }
}

// NULL and errno if it cannot be read.
static const struct mapped_file *open_file(struct jit_reading *reading, const char *path)
{
    struct mapped_file file;
    return file_map(path, &file) ? vector_push(&reading->input->jit_files, file) : NULL;
}

static int32_t pid_in_name(const char *path)
{
    const char *name = path_base_name(path), *dash = strchr(name, '-');
    bool is_usual = text_starts_with(name, "perf-") || text_starts_with(name, "jit-");
    long number = is_usual ? strtol(dash + 1, NULL, 10) : 0;
    return number > 0 && number <= INT32_MAX ? (int32_t)number : UNKNOWN_TASK;
}

// By the pid in its name, which in a container is the one in the dump's. Else the only one.
//
//     --jit perf-7.map      the process that mapped jit-7.dump, or else process 7
static struct jit_process *guess_owner(struct jit_reading *reading, const char *path)
{
    int32_t pid = pid_in_name(path);
    struct jit_process *by_dump = NULL;
    size_t dump_count = 0;
    vector_each(process, &reading->processes) {
        const char *dump = process->key->jitdump;
        if (dump && pid != UNKNOWN_TASK && pid_in_name(dump) == pid && dump_count++ == 0)
            by_dump = process;
    }
    if (dump_count == 1)
        return by_dump;
    struct jit_process *named =
        last_with_pid(reading, map_find(&reading->input->timeline.processes, pid));
    return named || reading->processes.count != 1 ? named : reading->processes.items;
}

static struct error *note_or_refuse_stray(struct jit_reading *reading,
                                          const struct chosen_jit_file *chosen)
{
    if (chosen->pid == UNKNOWN_TASK && reading->processes.count)
        return error_create("several processes generated code, and %s is named after none; give it "
                            "as --jit PID=%s, with a pid from `hotloop report -s pid,comm,dso`",
                            chosen->path, chosen->path);
    notes_add(&reading->catalog->notes, NOTE_UNUSED_JIT, 0,
              "%s was not used, since %s has no %sprocess that generated code; `hotloop report -s "
              "pid,comm,dso` shows what there is",
              chosen->path, input_name(reading->input), chosen->pid == UNKNOWN_TASK ? "" : "such ");
    return NULL;
}

struct jit_file *jit_slot_by_content(struct jit_process *process, struct bytes bytes)
{
    struct perf_map_reader reader = perf_map_reader_over(bytes);
    struct perf_map_line line;
    struct asm_block block;
    struct asm_line instruction;
    if (jitdump_recognise(bytes))
        return &process->dump;
    if (perf_map_next(&reader, &line) || !bytes.size)
        return &process->map;
    bool is_assembly =
        asm_next_block(&bytes, &block) && asm_next_line(&block.lines, 16, &instruction);
    return is_assembly ? &process->assembly : NULL;
}

// A map and its assembly text lie side by side, so naming one names the other.
static void take_sibling(struct jit_reading *reading, struct jit_process *process,
                         const struct jit_file *chosen)
{
    SCOPED_FREE char *path = string_format("%s" ASSEMBLY_SUFFIX, chosen->path);
    struct jit_file *sibling = chosen == &process->map ? &process->assembly : &process->map;
    if (chosen == &process->assembly && text_ends_with(chosen->path, ASSEMBLY_SUFFIX))
        path[strlen(chosen->path) - strlen(ASSEMBLY_SUFFIX)] = '\0';
    const struct mapped_file *file = open_file(reading, path);
    if (file)
        *sibling = (struct jit_file){keep(reading, path), file->bytes};
}

static struct error *take_chosen(struct jit_reading *reading, const struct chosen_jit_file *chosen)
{
    const struct mapped_file *file = open_file(reading, chosen->path);
    if (!file)
        return error_create("cannot read %s: %s; give --jit a regular file", chosen->path,
                            strerror(errno));
    const history_map *histories = &reading->input->timeline.processes;
    struct jit_process *process = chosen->pid == UNKNOWN_TASK
                                      ? guess_owner(reading, chosen->path)
                                      : last_with_pid(reading, map_find(histories, chosen->pid));
    if (!process)
        return note_or_refuse_stray(reading, chosen);
    struct jit_file *slot = jit_slot_by_content(process, file->bytes);
    if (!slot)
        return error_create("%s is no perf map, .map.asm or jitdump; check the path given to --jit",
                            chosen->path);
    *slot = (struct jit_file){keep(reading, chosen->path), file->bytes};
    if (slot != &process->dump)
        take_sibling(reading, process, slot);
    return NULL;
}

// Looks for `recorded` in the folder `root`. False if there is no such file.
static bool try_file(struct jit_reading *reading, struct jit_process *process,
                     struct jit_file *slot, const char *root, const char *recorded)
{
    SCOPED_FREE char *path = string_format("%s%s", root ? root : "", recorded);
    const struct mapped_file *file = open_file(reading, path);
    if (!file && errno == EACCES)
        notes_add(&reading->catalog->notes, NOTE_MISSING_JIT, 0,
                  "%s may not be read; run as its owner, or have it made readable", path);
    if (!file)
        return errno == EACCES;
    // The process itself vouched for its dump, by mapping it.
    bool is_dump = slot == &process->dump;
    if (jit_trusts(reading, process, path, &file->status, !is_dump))
        *slot = (struct jit_file){is_dump ? process->key->jitdump : keep(reading, recorded),
                                  file->bytes};
    return true;
}

static void find_dump(struct jit_reading *reading, struct jit_process *process, const char *symfs)
{
    const char *recorded = process->key->jitdump, *input_path = reading->input->path;
    SCOPED_FREE char *beside = string_copy(input_path, path_folder_length(input_path));
    if (!try_file(reading, process, &process->dump, symfs, recorded) &&
        !try_file(reading, process, &process->dump, beside, path_base_name(recorded)))
        notes_add(&reading->catalog->notes, NOTE_MISSING_JIT, 0,
                  "%s was not found; put it beside the recording, or give it with --jit %" PRId32
                  "=FILE",
                  recorded, process->pid);
}

static void find_map(struct jit_reading *reading, struct jit_process *process, const char *symfs)
{
    // Under a container's root, the map has the pid that the process has in there.
    const char *dump = process->key->jitdump;
    int32_t pid = symfs && dump ? pid_in_name(dump) : process->pid;
    SCOPED_FREE char *map = string_format("/tmp/perf-%" PRId32 ".map", pid);
    SCOPED_FREE char *assembly = string_format("%s" ASSEMBLY_SUFFIX, map);
    if (!try_file(reading, process, &process->map, symfs, map) && symfs && pid == process->pid) {
        symfs = NULL;
        try_file(reading, process, &process->map, symfs, map);
    }
    if (process->map.path && !process->assembly.path)
        try_file(reading, process, &process->assembly, symfs, assembly);
    if (process->map.path || !dump || text_starts_with(dump, "/tmp/jit-"))
        return;
    // DOTNET_PerfMapJitDumpPath moves both.
    SCOPED_FREE char *beside =
        string_format("%.*s%s", path_folder_length(dump), dump, path_base_name(map));
    try_file(reading, process, &process->map, symfs, beside);
}

struct error *jit_find_files(struct jit_reading *reading)
{
    const struct search_paths *paths = reading->input->finder->paths;
    const history_map *histories = &reading->input->timeline.processes;
    vector_each(history, histories)
        last_with_pid(reading, history);
    size_t last_count = reading->processes.count;
    size_t first_note = reading->catalog->notes.count;
    bool is_archived = reading->input->host.is_archived;
    take_carried(reading);
    for (size_t i = 0; is_archived && i < last_count; i++)
        jit_recall_files(reading, &reading->processes.items[i]);
    if (is_archived && !paths->symfs && !paths->jit_files.count)
        jit_recall_notes(reading);
    vector_each(chosen, &paths->jit_files)
        TRY(take_chosen(reading, chosen));
    bool may_search = find_may_search(
        reading->input->finder, (struct manifest_key){ENTRY_PERF_MAP, reading->input->host.input});
    for (size_t i = 0; i < last_count; i++) {
        struct jit_process *process = &reading->processes.items[i];
        if (may_search && process->key->jitdump && !process->dump.path)
            find_dump(reading, process, paths->symfs);
        if (may_search && !process->map.path)
            find_map(reading, process, paths->symfs);
        jit_note_files(reading, process);
    }
    jit_note_notes(reading, first_note);
    return NULL;
}
