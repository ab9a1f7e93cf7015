#include "code/files/archived_layout.h"

#include "code/files/find.h"

#include <inttypes.h>

void layout_note(struct finder *finder, struct manifest_key key, const struct freebsd_file *file)
{
    SCOPED_BUFFER struct buffer numbers = {0};
    buffer_add_format(&numbers, "%d %" PRIx64 " %" PRIx64, file->is_movable, file->first_address,
                      file->entry);
    for (size_t i = 0; i < file->code_count; i++)
        buffer_add_format(&numbers, " %" PRIx64 " %" PRIx64 " %" PRIx64, file->code[i].offset,
                          file->code[i].address, file->code[i].size);
    find_note(finder, (struct manifest_entry){.key = key,
                                              .path = file->path,
                                              .problem_code = file->problem.code,
                                              .problem = file->problem.message,
                                              .detail = file->path ? buffer_string(&numbers) : NULL,
                                              .installed = file->installed_path,
                                              .interpreter = file->interpreter});
}

// Zero after the last.
static uint64_t next_number(char **text)
{
    return strtoull(*text, text, 16);
}

static void read_numbers(const char *detail, struct arena *arena, struct freebsd_file *file)
{
    char *text = arena_string(arena, detail);
    file->is_movable = next_number(&text);
    file->first_address = next_number(&text);
    file->entry = next_number(&text);
    SCOPED_VECTOR VECTOR(struct elf_segment) code = {0};
    for (;;) {
        struct elf_segment segment = {.is_executable = true};
        segment.offset = next_number(&text);
        segment.address = next_number(&text);
        segment.size = next_number(&text);
        if (!segment.size)
            break;
        vector_push(&code, segment);
    }
    file->code_count = code.count;
    if (code.count)
        file->code = memcpy(arena_allocate(arena, code.count, sizeof *code.items), code.items,
                            code.count * sizeof *code.items);
}

const struct freebsd_file *layout_recall(const struct finder *finder, struct manifest_key key,
                                         struct arena *arena)
{
    const struct manifest_entry *found = find_recall(finder, key);
    struct freebsd_file *file = arena_allocate(arena, 1, sizeof *file);
    if (found && found->path && found->installed && found->detail)
        read_numbers(found->detail, arena, file);
    if (found && file->code_count) {
        file->path = found->path;
        file->installed_path = found->installed;
        file->interpreter = found->interpreter;
    } else if (found && found->problem) {
        file->problem = (struct image_problem){found->problem_code, found->problem};
    } else {
        file->problem = (struct image_problem){
            NOTE_MISSING_BINARY,
            arena_format(arena,
                         "%s: " NOT_ARCHIVED "; give the recorded system's tree with --symfs",
                         key.object)};
    }
    return file;
}
