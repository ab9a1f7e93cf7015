#include "code/dwarf/split.h"

#include "base/text.h"
#include "code/files/cache_layout.h"
#include "code/files/find.h"
#include "code/files/source_paths.h"

#include <assert.h>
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

static struct elf_file *search_for_package(void *referrer)
{
    const struct dwarf_file *main = referrer;
    const struct dwarf_context *context = main->context;
    const char *recorded = context->image_key.object;
    const char *cache = context->checksum ? context->finder->cache : NULL;
    SCOPED_FREE char *kept = cache ? cache_build_path(cache, context->checksum, "/dwp") : NULL;
    struct elf_file *elf = kept ? elf_file_open(kept) : NULL;
    if (!elf)
        elf = try_package("", context->code_path);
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
    unit->abbreviations_part = parts[DW_SECT_ABBREV];
    unit->abbreviations_offset += unit->abbreviations_part;
    unit->string_offsets_part = parts[DW_SECT_STR_OFFSETS];
    unit->range_lists_part = unit->encoding.version >= 5 ? parts[DW_SECT_RNGLISTS] : 0;
    unit->location_lists_part = parts[DW_SECT_LOCLISTS];
    return true;
}

// With LTO one file has the units of many skeletons.
struct dwo_file {
    struct once once;
    struct elf_file *elf;                        // NULL if it is no ELF file
    struct dwarf_file *file;                     // owns `elf`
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

struct dwo_search {
    struct split_files *files;
    struct dwarf_unit *unit;
    struct source_query query;
};

// Tries an archive's entry or, without one, the file at `path`. Gives it if it has the unit.
static struct elf_file *try_dwo(const struct dwo_search *search,
                                const struct manifest_entry *archived, const char *path)
{
    assert(archived || path);
    struct stat status = {0};
    if (!archived && stat(path, &status) != 0)
        return NULL;
    struct dwo_identity identity = {.device = status.st_dev,
                                    .inode = status.st_ino,
                                    .archived = archived ? archived->content.data : NULL};
    struct dwo_file *dwo = dwo_file_of(search->files, identity);
    struct dwarf_unit *skeleton = search->unit->skeleton;
    if (once_begin(&dwo->once)) {
        dwo->elf = archived ? open_archived_elf(archived) : elf_file_open(path);
        dwo->file = dwarf_file_adopt(skeleton->file->context, dwo->elf, DWARF_SPLIT);
        list_units(dwo, skeleton);
        once_end(&dwo->once);
    }
    __auto_type listed = map_find(&dwo->units, dwarf_unit_split_id(skeleton));
    return listed && dwarf_unit_init(search->unit, dwo->file, listed->offset) ? dwo->elf : NULL;
}

static struct elf_file *try_archived_dwo(void *search, const struct manifest_entry *entry)
{
    return try_dwo(search, entry, NULL);
}

// It moves with the build tree, so it is looked for as a source file is. Its id tells a wrong one.
static struct elf_file *search_for_dwo(void *context)
{
    const struct dwo_search *search = context;
    struct dwarf_unit *skeleton = search->unit->skeleton;
    const struct finder *finder = skeleton->file->context->finder;
    SCOPED(arena_deinit) struct arena arena = {0};
    SCOPED_VECTOR struct source_paths paths = {0};
    source_paths_list(finder->paths, &search->query, &arena, &paths);
    struct elf_file *elf = NULL;
    for (size_t i = 0; !elf && i < paths.count; i++)
        elf = try_dwo(search, NULL, paths.items[i].path);
    uint64_t checksum = skeleton->file->context->checksum;
    if (elf || !checksum || !finder->cache)
        return elf;
    SCOPED_FREE char *kept =
        cache_item_path(finder->cache, checksum, CACHE_DWO, dwarf_unit_split_id(skeleton));
    return try_dwo(search, NULL, kept);
}

static bool find_in_dwo(struct split_files *files, const char *name, struct dwarf_unit *unit)
{
    const struct dwarf_file *main = unit->skeleton->file;
    struct dwarf_context *context = main->context;
    const char *directory = dwarf_unit_open(unit->skeleton)->lines->directory;
    SCOPED_FREE char *path = directory && name[0] != '/'
                                 ? string_format("%.*s/%.*s", PATH_MAX, directory, PATH_MAX, name)
                                 : string_copy(name, PATH_MAX);
    SCOPED_FREE char *id = string_format("%016" PRIx64, dwarf_unit_split_id(unit->skeleton));
    struct dwo_search search = {.files = files,
                                .unit = unit,
                                .query = {.name = path,
                                          .directory = directory,
                                          .code_path = context->code_path,
                                          .recorded_path = context->image_key.object}};
    struct elf_request request = {.key = file_key(context->image_key, ENTRY_SPLIT_DEBUG, id),
                                  .expected_path = path,
                                  .search = search_for_dwo,
                                  .open_archived = try_archived_dwo,
                                  .context = &search};
    if (find_elf(context->finder, &request))
        return true;
    dwarf_report(context, NOTE_MISSING_DEBUG_FILE,
                 "%s: its split debug file %s is missing or of another build, so inlined calls "
                 "are not known; put it, or a .dwp package, beside the binary",
                 context->image_key.object, path);
    return false;
}

static bool find_in_package(struct split_files *files, struct dwarf_unit *unit)
{
    struct dwarf_file *main = unit->skeleton->file;
    struct dwarf_context *context = main->context;
    struct elf_request request = {.key = file_key(context->image_key, ENTRY_DEBUG_PACKAGE, NULL),
                                  .search = search_for_package,
                                  .context = main,
                                  .is_unverified = true};
    if (once_begin(&files->package_once)) {
        files->package =
            dwarf_file_adopt(context, find_elf(context->finder, &request), DWARF_SPLIT);
        once_end(&files->package_once);
    }
    if (!files->package || !take_from_package(files->package, unit))
        return false;
    // Only a unit with the wanted id shows that the package is this binary's.
    find_note_elf(context->finder, (struct manifest_entry){request.key}, files->package->elf);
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
