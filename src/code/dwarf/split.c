#include "code/dwarf/split.h"

#include "base/text.h"
#include "code/files/finder.h"
#include "code/findings.h"
#include "code/source_paths.h"

#include <dwarf.h>
#include <inttypes.h>

static struct elf_file *try_package(const char *folder, const char *binary)
{
    if (!binary)
        return NULL;
    SCOPED_FREE char *path = string_format("%s%s%s.dwp", folder, *folder ? "/" : "", binary);
    return elf_file_open(path);
}

static struct elf_file *open_package(const struct dwarf_file *main)
{
    const struct dwarf_context *context = main->context;
    const char *recorded = image_origin(context->image)->path;
    const struct search_paths *paths = context->finder->paths;
    struct elf_file *elf =
        findings_recall_elf(paths, finding_key_of(context->image, FOUND_DEBUG_PACKAGE, NULL));
    if (elf || !findings_may_search(paths, FOUND_DEBUG_PACKAGE))
        return elf;
    elf = try_package("", image_code_path(context->image));
    if (!elf)
        elf = try_package("", main->elf->path);
    if (!elf)
        elf = try_package("", recorded);
    for (size_t i = 0; !elf && i < context->finder->debug_roots.count; i++) {
        const char *root = context->finder->debug_roots.items[i];
        elf = try_package(root, recorded);
        if (!elf)
            elf = try_package(root, path_base_name(recorded));
    }
    return elf;
}

// The index is a hash table of ids, the row of each, the section of each column, and then the rows:
// where a unit's part of each section begins. Gives false if the id is not in it.
static bool find_parts(struct dwarf_file *package, uint64_t id,
                       uint32_t parts[DW_SECT_RNGLISTS + 1])
{
    struct cursor index = dwarf_cursor(package, SECTION_CU_INDEX, 0);
    cursor_u32(&index); // its version; both number these sections alike
    uint32_t columns = cursor_u32(&index);
    cursor_u32(&index); // the number of rows
    uint32_t slots = cursor_u32(&index), row = 0;
    struct bytes ids = cursor_take_array(&index, slots, sizeof(uint64_t));
    struct bytes rows = cursor_take_array(&index, slots, sizeof(uint32_t));
    struct bytes sections = cursor_take_array(&index, columns, sizeof(uint32_t));
    for (uint64_t tries = 0, slot = id; !index.overrun && tries < slots; tries++) {
        slot &= slots - 1;
        row = load_u32(rows.data + slot * sizeof(uint32_t), index.swapped);
        if (!row || load_u64(ids.data + slot * sizeof(uint64_t), index.swapped) == id)
            break;
        row = 0;
        slot += id >> 32 | 1;
    }
    if (!row)
        return false;
    cursor_take_array(&index, row - 1, sections.size);
    for (struct cursor names = cursor_over(sections, index.swapped); names.left;) {
        uint32_t section = cursor_u32(&names), offset = cursor_u32(&index);
        if (section <= DW_SECT_RNGLISTS)
            parts[section] = offset;
    }
    return !index.overrun;
}

static bool take_from_package(struct dwarf_file *package, struct dwarf_unit *skeleton,
                              struct dwarf_unit *unit)
{
    uint32_t parts[DW_SECT_RNGLISTS + 1] = {0};
    if (!package || !find_parts(package, dwarf_unit_split_id(skeleton), parts) ||
        !dwarf_unit_init(unit, package, parts[DW_SECT_INFO]))
        return false;
    unit->skeleton = skeleton;
    unit->abbreviations_offset += parts[DW_SECT_ABBREV];
    unit->string_offsets_part = parts[DW_SECT_STR_OFFSETS];
    unit->range_lists_part = unit->encoding.version >= 5 ? parts[DW_SECT_RNGLISTS] : 0;
    return true;
}

static bool take_from_file(struct dwarf_file *file, struct dwarf_unit *skeleton,
                           struct dwarf_unit *unit)
{
    for (uint64_t offset = 0; file; offset += unit->size) {
        *unit = (struct dwarf_unit){.skeleton = skeleton};
        if (!dwarf_unit_init(unit, file, offset))
            break;
        if (dwarf_unit_split_id(unit) == dwarf_unit_split_id(skeleton))
            return true;
        dwarf_unit_deinit(unit);
    }
    return false;
}

// Takes over `elf`, which may be NULL.
static bool try_own_file(struct dwarf_unit *skeleton, struct elf_file *elf,
                         struct split_unit *split)
{
    split->own_file = dwarf_file_adopt(skeleton->file->context, elf, DWARF_SPLIT);
    if (take_from_file(split->own_file, skeleton, &split->unit))
        return true;
    dwarf_file_destroy(split->own_file);
    split->own_file = NULL;
    return false;
}

// It moves with the build tree, so it is looked for as a source file is. Its id tells a wrong one.
static bool search(struct dwarf_unit *skeleton, const char *path, const char *directory,
                   struct split_unit *split)
{
    struct dwarf_context *context = skeleton->file->context;
    SCOPED(arena_deinit) struct arena arena = {0};
    SCOPED_VECTOR struct source_paths paths = {0};
    source_paths_list(context->finder->paths, context->image, path, directory, &arena, &paths);
    vector_each(candidate, &paths)
        if (try_own_file(skeleton, elf_file_open(candidate->path), split))
            return true;
    return false;
}

static bool find_own_file(struct dwarf_unit *skeleton, const char *path, const char *directory,
                          struct split_unit *split)
{
    const struct dwarf_context *context = skeleton->file->context;
    const struct search_paths *paths = context->finder->paths;
    SCOPED_FREE char *id = string_format("%016" PRIx64, dwarf_unit_split_id(skeleton));
    struct finding_key key = finding_key_of(context->image, FOUND_SPLIT_DEBUG, id);
    bool is_found =
        try_own_file(skeleton, findings_recall_elf(paths, key), split) ||
        (findings_may_search(paths, key.kind) && search(skeleton, path, directory, split));
    findings_note(paths, finding_with_elf((struct finding){key, path},
                                          is_found ? split->own_file->elf : NULL));
    return is_found;
}

struct split_unit *split_unit_find(struct dwarf_unit *skeleton, struct dwarf_package *package)
{
    const struct unit_details *details = dwarf_unit_open(skeleton);
    const char *name = dwarf_string(skeleton, dwarf_get(&details->root, AT_DWO_NAME));
    if (!name)
        return NULL;
    struct dwarf_file *main = skeleton->file;
    if (once_begin(&package->once)) {
        package->file = dwarf_file_adopt(main->context, open_package(main), DWARF_SPLIT);
        once_end(&package->once);
    }
    const char *directory = details->lines->directory;
    SCOPED_FREE char *path = directory && name[0] != '/' ? string_format("%s/%s", directory, name)
                                                         : string_format("%s", name);
    struct split_unit *split = allocate(1, sizeof *split);
    if (take_from_package(package->file, skeleton, &split->unit)) {
        // Only a unit with the wanted id shows that the package is this binary's.
        struct finding found = {finding_key_of(main->context->image, FOUND_DEBUG_PACKAGE, NULL)};
        findings_note(main->context->finder->paths, finding_with_elf(found, package->file->elf));
        return split;
    }
    if (find_own_file(skeleton, path, directory, split))
        return split;
    free(split);
    dwarf_report(main->context, NOTE_MISSING_DEBUG_FILE,
                 "%s: its split debug file %s is missing or of another build, so inlined calls are "
                 "not known; put it, or a .dwp package, beside the binary",
                 main->elf->path, path);
    return NULL;
}

void split_unit_destroy(struct split_unit *split)
{
    if (!split)
        return;
    dwarf_unit_deinit(&split->unit);
    dwarf_release_units(split->own_file);
    dwarf_file_destroy(split->own_file);
    free(split);
}
