#include "code/files/finder.h"

#include "base/buffer.h"
#include "base/file.h"
#include "code/files/cache_layout.h"
#include "code/files/recorded_kernel.h"
#include "code/files/same_build.h"

struct finder *finder_create(const struct search_paths *paths)
{
    struct finder *finder = allocate(1, sizeof *finder);
    *finder = (struct finder){
        .paths = paths, .cache = build_id_cache_path(), .lock = PTHREAD_MUTEX_INITIALIZER};
    finder->index = allocate(1, sizeof *finder->index);
    vector_each(folder, &paths->debug_dirs)
        vector_push(&finder->debug_roots, string_duplicate(*folder));
    if (paths->symfs)
        vector_push(&finder->debug_roots, string_format("%s" SYSTEM_DEBUG_ROOT, paths->symfs));
    vector_push(&finder->debug_roots, string_duplicate(SYSTEM_DEBUG_ROOT));
    return finder;
}

void finder_destroy(struct finder *finder)
{
    if (!finder)
        return;
    vector_each(root, &finder->debug_roots)
        free(*root);
    vector_deinit(&finder->debug_roots);
    vector_each(kernel, &finder->kernels)
        recorded_kernel_destroy(*kernel);
    vector_deinit(&finder->kernels);
    map_deinit(&finder->first_kernels);
    folder_index_deinit(finder->index);
    free(finder->index);
    archive_contents_deinit(&finder->archived);
    map_deinit(&finder->plain_inputs);
    map_deinit(&finder->kept_sources);
    vector_each(file, &finder->mapped)
        file_unmap(file);
    vector_deinit(&finder->mapped);
    free(finder->cache);
    free(finder);
}

// Two texts that gave one binary differ only in comments, so any will do that the order of the
// inputs does not choose.
void finder_add_kept_source(struct finder *finder, struct kept_source source)
{
    __auto_type known =
        map_entry(&finder->kept_sources, (struct kept_source){source.build, source.name});
    known->text = MAXIMUM(known->text, source.text);
}

bool elf_file_is_build(const struct elf_file *file, struct bytes build_id)
{
    struct build_id own = build_id_from(file->build_id), wanted = build_id_from(build_id);
    return build_id_equals(&own, &wanted);
}

static bool can_play(const struct elf_file *file, enum file_role role)
{
    if (role == ROLE_CODE)
        return file->has_code;
    // What dwz moves into a shared file may be no more than strings.
    return elf_file_section_of_type(file, SHT_SYMTAB) || elf_file_has_dwarf(file) ||
           elf_file_section(file, ".debug_str");
}

struct elf_file *finder_try(const struct wanted_file *wanted, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED_FREE char *path = string_vformat(format, arguments);
    va_end(arguments);

    // perf's cache mostly holds hard links to files that are open already.
    struct stat status;
    if (wanted->other_than &&
        (stat(path, &status) || file_is_same(&wanted->other_than->status, &status)))
        return NULL;
    struct elf_file *file = elf_file_open(path);
    if (file && can_play(file, wanted->role) &&
        (!wanted->build_id.size || elf_file_is_build(file, wanted->build_id)) &&
        (!wanted->origin || fits_mapping(wanted->origin, file, wanted->role)))
        return file;
    elf_file_close(file);
    return NULL;
}

// As in ".build-id/ab/cdef01".
static void add_id_path(struct buffer *path, struct bytes id)
{
    buffer_add_string(path, ".build-id/");
    for (size_t i = 0; i < id.size; i++) {
        if (i == 1)
            buffer_add_char(path, '/');
        if (id.data[i] < 0x10)
            buffer_add_char(path, '0');
        buffer_add_hex(path, id.data[i]);
    }
}

static struct elf_file *search_cache(const char *cache, const struct wanted_file *wanted,
                                     const char *id_path)
{
    // Before Linux 4.8 an entry was the file itself.
    static const char *const members[] = {"/debug", "/elf", "/vdso", ""};
    SCOPED_FREE char *entry = string_format("%s/%s", cache, id_path);
    struct stat status;
    if (stat(entry, &status) != 0)
        return NULL;
    struct elf_file *file = NULL;
    for (size_t i = wanted->role == ROLE_DEBUG ? 0 : 1; !file && i < ARRAY_LENGTH(members); i++)
        if (S_ISDIR(status.st_mode) == (members[i][0] == '/'))
            file = finder_try(wanted, "%s%s", entry, members[i]);
    return file;
}

static struct elf_file *search_under(const struct finder *finder, const struct wanted_file *wanted,
                                     struct bytes id)
{
    SCOPED_BUFFER struct buffer path = {0};
    add_id_path(&path, id);
    const char *id_path = buffer_string(&path);
    const char *extension = wanted->role == ROLE_DEBUG ? ".debug" : "";
    vector_each(root, &finder->debug_roots) {
        struct elf_file *file = finder_try(wanted, "%s/%s%s", *root, id_path, extension);
        if (file)
            return file;
    }
    return finder->cache ? search_cache(finder->cache, wanted, id_path) : NULL;
}

// Older recorders pad an id with zeros. Gives the next shorter size that linkers make (MD5, then
// xxHash) if `id` may be a padded one of that size, and else none.
static struct bytes without_padding(struct bytes id)
{
    enum {
        MD5_SIZE = 16,
        XXHASH_SIZE = 8
    };
    size_t size = id.size > MD5_SIZE ? MD5_SIZE : id.size > XXHASH_SIZE ? XXHASH_SIZE : 0;
    for (size_t i = size; i < id.size; i++)
        if (id.data[i])
            return (struct bytes){0};
    return bytes_slice(id, 0, size);
}

struct elf_file *finder_search(const struct finder *finder, const struct wanted_file *wanted)
{
    struct elf_file *file = NULL;
    for (struct bytes id = wanted->build_id; !file && id.size; id = without_padding(id))
        file = search_under(finder, wanted, id);
    return file;
}

struct elf_file *finder_search_folders(const struct finder *finder,
                                       const struct wanted_file *wanted)
{
    struct build_id id = build_id_from(wanted->build_id);
    if (!id.size)
        return NULL;
    folder_index_read(finder->index, finder->paths);
    vector_each(indexed, &finder->index->files) {
        struct elf_file *file = build_id_equals(&indexed->build_id, &id)
                                    ? finder_try(wanted, "%s", indexed->path)
                                    : NULL;
        if (file)
            return file;
    }
    return NULL;
}

struct elf_file *finder_download(struct finder *finder, const struct wanted_file *wanted)
{
    struct elf_file *file = NULL;
    for (struct bytes id = wanted->build_id; !file && id.size; id = without_padding(id)) {
        SCOPED_FREE char *path = debuginfod_fetch(&finder->debuginfod, id, wanted->role);
        file = path ? finder_try(wanted, "%s", path) : NULL;
    }
    return file;
}
