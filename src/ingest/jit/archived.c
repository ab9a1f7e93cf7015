// JIT files in archives. Whether a file was to be trusted was settled when it went in.
#include "code/files/find.h"
#include "ingest/jit/source.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    NAME_SIZE = 24
};

static const char *const kinds[] = {ENTRY_PERF_MAP, ENTRY_MAP_ASM, ENTRY_JITDUMP};

static struct jit_file *slot_of_kind(struct jit_process *process, size_t kind)
{
    return (struct jit_file *[]){&process->map, &process->assembly, &process->dump}[kind];
}

static struct manifest_key numbered_key(const struct jit_reading *reading, const char *kind,
                                        int64_t number, char name[NAME_SIZE])
{
    snprintf(name, NAME_SIZE, "%" PRId64, number);
    return (struct manifest_key){.kind = kind, .input = reading->input->host.input, .name = name};
}

void jit_recall_files(const struct jit_reading *reading, struct jit_process *process)
{
    char name[NAME_SIZE];
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
        const struct manifest_entry *found = find_recall(
            reading->input->finder, numbered_key(reading, kinds[i], process->pid, name));
        if (found && found->has_content)
            *slot_of_kind(process, i) = (struct jit_file){found->path, found->content};
    }
}

void jit_recall_notes(const struct jit_reading *reading)
{
    char name[NAME_SIZE];
    for (int64_t number = 0;; number++) {
        const struct manifest_entry *found = find_recall(
            reading->input->finder, numbered_key(reading, ENTRY_JIT_NOTE, number, name));
        if (!found || !found->problem)
            return;
        notes_add(&reading->catalog->notes, found->problem_code, 0, "%s", found->problem);
    }
}

void jit_note_files(const struct jit_reading *reading, struct jit_process *process)
{
    struct finder *finder = reading->input->finder;
    char name[NAME_SIZE];
    for (size_t i = 0; finder->output && i < ARRAY_LENGTH(kinds); i++) {
        const struct jit_file *file = slot_of_kind(process, i);
        if (!file->path || file->is_carried)
            continue;
        struct manifest_entry found = {.key = numbered_key(reading, kinds[i], process->pid, name),
                                       .path = file->path,
                                       .content = file->bytes};
        // The name may be a link to any file.
        found.has_content = !file->bytes.size || jit_slot_by_content(process, file->bytes) == file;
        if (!found.has_content) {
            found.problem_code = NOTE_DAMAGED_FILE;
            found.problem = "does not hold what its name says";
        }
        find_note(finder, found);
    }
}

void jit_note_notes(const struct jit_reading *reading, size_t first)
{
    const struct notes *notes = &reading->catalog->notes;
    char name[NAME_SIZE];
    for (size_t i = first; i < notes->count; i++) {
        struct manifest_key key = numbered_key(reading, ENTRY_JIT_NOTE, (int64_t)(i - first), name);
        find_note(reading->input->finder,
                  (struct manifest_entry){.key = key,
                                          .problem_code = notes->items[i].code,
                                          .problem = notes->items[i].message});
    }
}
