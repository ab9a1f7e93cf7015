#include "code/dwarf/split.h"

#include "base/text.h"
#include "code/files/finder.h"
#include "code/findings.h"
#include "code/source/source_paths.h"

#include <dwarf.h>
#include <inttypes.h>
#include <limits.h>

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
        dwarf_count_read(package, SECTION_CU_INDEX, sizeof id);
        row = load_u32(rows.data + slot * sizeof(uint32_t), index.swapped);
        if (!row || load_u64(ids.data + slot * sizeof(uint64_t), index.swapped) == id)
            break;
        row = 0;
        slot += id >> 32 | 1;
    }
    if (!row)
        return false;
    dwarf_count_read(package, SECTION_CU_INDEX, sections.size);
    cursor_take_array(&index, row - 1, sections.size);
    for (struct cursor names = cursor_over(sections, index.swapped); names.left;) {
        uint32_t section = cursor_u32(&names), offset = cursor_u32(&index);
        if (section <= DW_SECT_RNGLISTS)
            parts[section] = offset;
    }
    return !index.overrun;
}

static bool take_from_package(struct dwarf_file *package, struct dwarf_unit *unit)
{
    uint32_t parts[DW_SECT_RNGLISTS + 1] = {0};
    if (!dwarf_may_read(package, SECTION_CU_INDEX) ||
        !find_parts(package, dwarf_unit_split_id(unit->skeleton), parts) ||
        !dwarf_unit_init(unit, package, parts[DW_SECT_INFO]))
        return false;
    unit->abbreviations_offset += parts[DW_SECT_ABBREV];
    unit->string_offsets_part = parts[DW_SECT_STR_OFFSETS];
    unit->range_lists_part = unit->encoding.version >= 5 ? parts[DW_SECT_RNGLISTS] : 0;
    return true;
}

// With LTO one file has the units of many skeletons.
struct dwo_file {
    struct once once;
    struct dwarf_file *file;                     // NULL if it is no ELF file
    MAP(struct { uint64_t key, offset; }) units; // by id
};

// `skeleton` is any: a unit cannot be opened without one.
static void list_units(struct dwo_file *dwo, struct dwarf_unit *skeleton)
{
    for (uint64_t offset = 0; dwo->file;) {
        SCOPED(dwarf_unit_deinit) struct dwarf_unit unit = {.skeleton = skeleton};
        if (!dwarf_unit_init(&unit, dwo->file, offset))
            return;
        if (map_add(&dwo->units, dwarf_unit_split_id(&unit)))
            vector_last(&dwo->units)->offset = offset;
        offset += unit.size;
    }
}

static struct dwo_file *dwo_file_of(struct split_files *files, struct dwo_identity identity)
{
    pthread_mutex_lock(&files->lock);
    struct dwo_file **known = &map_entry(&files->dwo_files, identity)->file;
    if (!*known)
        *known = allocate(1, sizeof **known);
    struct dwo_file *dwo = *known;
    pthread_mutex_unlock(&files->lock);
    return dwo;
}

// The file is what an archive has or, without that, the one at `path`.
static bool take_from_file(struct split_files *files, const struct finding *archived,
                           const char *path, struct dwarf_unit *unit)
{
    struct stat status = {0};
    if (!archived && stat(path, &status) != 0)
        return false;
    struct dwo_file *dwo =
        dwo_file_of(files, (struct dwo_identity){status.st_dev, status.st_ino,
                                                 archived ? archived->content.data : NULL});
    struct dwarf_context *context = unit->skeleton->file->context;
    if (once_begin(&dwo->once)) {
        struct elf_file *elf = archived ? findings_recall_elf(context->finder->paths, archived->key)
                                        : elf_file_open(path);
        dwo->file = dwarf_file_adopt(context, elf, DWARF_SPLIT);
        list_units(dwo, unit->skeleton);
        once_end(&dwo->once);
    }
    __auto_type listed = map_find(&dwo->units, dwarf_unit_split_id(unit->skeleton));
    return listed && dwarf_unit_init(unit, dwo->file, listed->offset);
}

// It moves with the build tree, so it is looked for as a source file is. Its id tells a wrong one.
static bool search(struct split_files *files, const char *path, const char *directory,
                   struct dwarf_unit *unit)
{
    struct dwarf_context *context = unit->skeleton->file->context;
    SCOPED(arena_deinit) struct arena arena = {0};
    SCOPED_VECTOR struct source_paths paths = {0};
    source_paths_list(context->finder->paths, context->image, path, directory, &arena, &paths);
    vector_each(candidate, &paths)
        if (take_from_file(files, NULL, candidate->path, unit))
            return true;
    return false;
}

static bool find_in_dwo(struct split_files *files, const char *name, struct dwarf_unit *unit)
{
    const struct dwarf_file *main = unit->skeleton->file;
    const struct search_paths *paths = main->context->finder->paths;
    const char *directory = dwarf_unit_open(unit->skeleton)->lines->directory;
    SCOPED_FREE char *path = directory && name[0] != '/'
                                 ? string_format("%.*s/%.*s", PATH_MAX, directory, PATH_MAX, name)
                                 : string_copy(name, PATH_MAX);
    SCOPED_FREE char *id = string_format("%016" PRIx64, dwarf_unit_split_id(unit->skeleton));
    struct finding_key key = finding_key_of(main->context->image, FOUND_SPLIT_DEBUG, id);
    const struct finding *archived = findings_recall(paths, key);
    bool is_found = (archived && take_from_file(files, archived, NULL, unit)) ||
                    (findings_may_search(paths, key.kind) && search(files, path, directory, unit));
    findings_note(paths,
                  finding_with_elf((struct finding){key, path}, is_found ? unit->file->elf : NULL));
    if (!is_found)
        dwarf_report(main->context, NOTE_MISSING_DEBUG_FILE,
                     "%s: its split debug file %s is missing or of another build, so inlined calls "
                     "are not known; put it, or a .dwp package, beside the binary",
                     main->elf->path, path);
    return is_found;
}

static bool find_in_package(struct split_files *files, struct dwarf_unit *unit)
{
    struct dwarf_file *main = unit->skeleton->file;
    if (once_begin(&files->package_once)) {
        files->package = dwarf_file_adopt(main->context, open_package(main), DWARF_SPLIT);
        once_end(&files->package_once);
    }
    if (!files->package || !take_from_package(files->package, unit))
        return false;
    // Only a unit with the wanted id shows that the package is this binary's.
    struct finding found = {finding_key_of(main->context->image, FOUND_DEBUG_PACKAGE, NULL)};
    findings_note(main->context->finder->paths, finding_with_elf(found, files->package->elf));
    return true;
}

struct dwarf_unit *split_unit_find(struct dwarf_unit *skeleton, struct split_files *files)
{
    const char *name =
        dwarf_string(skeleton, dwarf_get(&dwarf_unit_open(skeleton)->root, AT_DWO_NAME));
    if (!name)
        return NULL;
    struct dwarf_unit *unit = allocate(1, sizeof *unit);
    unit->skeleton = skeleton;
    // Any number of skeletons can name one unit.
    if ((find_in_package(files, unit) || find_in_dwo(files, name, unit)) &&
        dwarf_may_read(unit->file, SECTION_INFO)) {
        dwarf_count_read(unit->file, SECTION_INFO, unit->size);
        return unit;
    }
    free(unit);
    return NULL;
}

void split_unit_destroy(struct dwarf_unit *unit)
{
    if (unit)
        dwarf_unit_deinit(unit);
    free(unit);
}

static void close_file(struct dwarf_file *file)
{
    dwarf_release_units(file);
    dwarf_file_destroy(file);
}

void split_files_deinit(struct split_files *files)
{
    close_file(files->package);
    vector_each(known, &files->dwo_files) {
        close_file(known->file->file);
        map_deinit(&known->file->units);
        free(known->file);
    }
    map_deinit(&files->dwo_files);
}
