#include "code/image/archived_image.h"

#include "base/text.h"
#include "code/files/debug_file.h"
#include "code/files/find.h"
#include "code/files/freebsd_file.h"
#include "code/files/same_build.h"
#include "code/image/image_private.h"

#include <assert.h>
#include <inttypes.h>

#define HARMLESS "named" // the problem left the image its names

static const char *name_build(struct image *image)
{
    const struct image_origin *origin = &image->origin;
    const struct file_identity *identity = &origin->identity;
    const char *variant = "";
    if (origin->freebsd_file && !origin->freebsd_file->path)
        variant = "+unusable";
    else if (origin->kind == IMAGE_VDSO && origin->is_32_bit_process)
        variant = "+32-bit";
    else if (origin->kind == IMAGE_KERNEL && !origin->base)
        variant = "+hidden";
    struct arena *arena = &image->tables->strings.arena;
    // Two files of one path and build-id, or of one inode, can differ.
    if (origin->fingerprint.content)
        variant = arena_format(arena, "+%016" PRIx64, origin->fingerprint.content);
    if (origin->build_id.size)
        return arena_format(arena, "%s%s", build_id_text(&origin->build_id).hex, variant);
    return arena_format(arena, "%" PRIu32 ":%" PRIu32 ":%" PRIu64 ":%" PRIu64 "%s",
                        identity->device_major, identity->device_minor, identity->inode,
                        identity->generation, variant);
}

struct manifest_key image_make_key(struct image *image)
{
    // With no build-id, only the boot that it came from says which kernel it is.
    const struct image_origin *origin = &image->origin;
    bool is_of_boot =
        !origin->build_id.size && (origin->kind == IMAGE_KERNEL || origin->kind == IMAGE_MODULE ||
                                   origin->kind == IMAGE_VDSO);
    bool is_needed = finder_has_archives(image->finder) || image->finder->output;
    return (struct manifest_key){.input = is_of_boot ? origin->host->input : 0,
                                 .object = origin->path,
                                 .build = is_needed ? name_build(image) : NULL};
}

struct manifest_key image_file_key(const struct image *image, const char *kind, const char *name)
{
    return file_key(image->key, kind, name);
}

bool image_has_listed_symbols(const struct image *image)
{
    return image->kallsyms || image->has_archived_symbols;
}

// Offsets hold in every boot, so the lists of several archives can be joined.
static void note_symbols(const struct image *image, struct symbol_list *listed)
{
    SCOPED_BUFFER struct buffer text = {0};
    symbol_list_finish(listed);
    vector_each(symbol, listed)
        if (symbol == listed->items || symbol->start != symbol[-1].start)
            buffer_add_format(&text, "%" PRIx64 " %" PRIx64 " %s\n", symbol->start - image->bias,
                              symbol->size, symbol->raw_name);
    const char *kept = arena_string(&image->finder->output->arena, buffer_string(&text));
    find_note(image->finder,
              (struct manifest_entry){.key = image_file_key(image, ENTRY_KERNEL_SYMBOLS, NULL),
                                      .path = image->symbol_path,
                                      .has_content = true,
                                      .content = bytes_of_text(kept)});
}

static void note_file(const struct image *image, const char *kind, const struct elf_file *file)
{
    if (file)
        find_note_elf(image->finder, (struct manifest_entry){image_file_key(image, kind, NULL)},
                      file);
}

void image_note_files(struct image *image, struct symbol_list *listed)
{
    assert(image->finder->output);
    if (!image->loading.is_done || !image_kind_has_files(image->origin.kind))
        return;
    struct manifest_entry code = {.key = image_file_key(image, ENTRY_CODE, NULL),
                                  .problem_code = image->problem.code,
                                  .problem = image->problem.message,
                                  .detail = image->is_problem_harmless ? HARMLESS : NULL};
    if (image->origin.kind == IMAGE_KERNEL && (image->code_file || image->debug_file))
        code.address = image->bias;
    find_note_elf(image->finder, code, image->code_file);
    note_file(image, ENTRY_DEBUG, image->debug_file);
    note_file(image, ENTRY_LINES, image->tables->downloaded_file);
    if (image_has_listed_symbols(image))
        note_symbols(image, listed);
}

static void add_symbols(struct image *image, struct bytes content)
{
    char *rest = arena_copy(&image->tables->strings.arena, content.data, content.size);
    while (rest) {
        char *field = strsep(&rest, "\n");
        uint64_t offset = strtoull(field, &field, 16), size = strtoull(field, &field, 16);
        if (size && field[0] == ' ' && field[1])
            vector_push(&image->tables->carried, (struct symbol){.start = offset + image->bias,
                                                                 .size = size,
                                                                 .raw_name = field + 1});
    }
}

static void recall_symbols(struct image *image)
{
    const struct manifest_entry *found =
        find_recall(image->finder, image_file_key(image, ENTRY_KERNEL_SYMBOLS, NULL));
    for (; found && found->has_content;
         found = archive_contents_next(&image->finder->archived, found)) {
        image->has_archived_symbols = true;
        image->symbol_path = image->symbol_path ? image->symbol_path : found->path;
        add_symbols(image, found->content);
    }
}

// The archive settled all that only its maker could tell. What the recording says is checked again.
static struct elf_file *recall_file(struct image *image, const char *kind)
{
    struct elf_file *file =
        open_archived_elf(find_recall(image->finder, image_file_key(image, kind, NULL)));
    // A debug file that was found by its link need have no build-id.
    bool is_checked = file && (file->build_id.size || text_equals(kind, ENTRY_CODE));
    if (!is_checked || judge_build(&image->origin, file, true) == SAME_BUILD)
        return file;
    image_set_problem(image, NOTE_BUILD_ID_MISMATCH,
                      "%s: the archive's copy is not the recorded build; make the archive again",
                      file->path);
    elf_file_close(file);
    return NULL;
}

static void recall_files(struct image *image, const struct manifest_entry *code, bool may_search)
{
    enum image_kind kind = image->origin.kind;
    image->code_file = recall_file(image, ENTRY_CODE);
    image->debug_file = recall_file(image, ENTRY_DEBUG);
    image->tables->downloaded_file = recall_file(image, ENTRY_LINES);
    image->tables->has_part[PART_DOWNLOADED_DWARF] = true;
    if (!image->code_file && !image->debug_file)
        return;
    if (kind == IMAGE_KERNEL || kind == IMAGE_MODULE)
        image->bias = code->address;
    if (!image->code_file || image->debug_file)
        return;
    if (may_search && !image->tables->downloaded_file && !elf_file_has_dwarf(image->code_file))
        image->debug_file = find_debug_file(image->finder, image->code_file, image->origin.path);
    if (!image->debug_file && !elf_file_section_of_type(image->code_file, SHT_SYMTAB))
        image->embedded_file = open_embedded_symbols(image->code_file);
}

static void recall(struct image *image, const struct manifest_entry *code, bool may_search)
{
    image->kernel = NULL; // so that nothing is read from the one that runs here
    image->problem = (struct image_problem){0};
    recall_files(image, code, may_search);
    image->is_problem_harmless = image->problem.code
                                     ? image->code_file || image->debug_file
                                     : code->detail && text_equals(code->detail, HARMLESS);
    if (code->problem_code)
        image_set_problem(image, code->problem_code, "%s", code->problem);
    if (!image->code_file)
        image_set_problem(image, NOTE_MISSING_BINARY,
                          "%s: " NOT_ARCHIVED "; put the recorded build under --symfs DIR",
                          image->origin.path);
    recall_symbols(image);
    if (!image->has_archived_symbols)
        image_use_elf_symbols(image);
    if (!image->code_file && !image->debug_file && !image->has_archived_symbols)
        image->is_problem_harmless = false;
}

void image_load_archived(struct image *image)
{
    static const struct manifest_entry nothing;
    const struct manifest_entry *code =
        find_recall(image->finder, image_file_key(image, ENTRY_CODE, NULL));
    const char *kind = image->kernel ? ENTRY_KERNEL_SYMBOLS : ENTRY_CODE;
    bool may_search = find_may_search(image->finder, image_file_key(image, kind, NULL)) ||
                      (image->origin.freebsd_file && image->finder->paths->vmlinux);
    if (may_search && !(code && code->has_content)) {
        image_search(image);
        if (image->code_file || image->debug_file || image->kallsyms || !code) {
            if (!image->symbol_path)
                recall_symbols(image);
            return;
        }
    }
    recall(image, code ? code : &nothing, may_search);
}
