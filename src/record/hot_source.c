#include "record/hot_source.h"

#include "base/sort.h"
#include "base/text.h"
#include "code/files/debug_file.h"
#include "code/files/same_build.h"
#include "code/go/table.h"
#include "code/image/debug_info.h"
#include "code/source/shareable_source.h"
#include "record/cache.h"

#include <unistd.h>

enum {
    MAX_PLACES = 4096, // the hottest of each binary
    MAX_FILE_SIZE = 4 << 20
};

typedef MAP(struct { const char *key; }) name_set;

struct keeping {
    const char *cache;
    uint64_t build;
    struct finder *finder;
};

// Frees `path`.
static void keep_once(struct bytes content, char *path)
{
    if (access(path, F_OK) != 0)
        cache_write(content, path);
    free(path);
}

// Gives whether the binary has lines. A distribution's debug files do not count: they are large and
// slow to read, and name source that is not here.
static bool keep_debug_file(const struct keeping *keeping, const char *path)
{
    SCOPED_FREE char *copy = cache_build_path(keeping->cache, keeping->build, "/elf");
    struct elf_file *code = elf_file_open(copy);
    struct go_table go;
    go_table_from_file(&go, code);
    bool has_dwarf = elf_file_has_dwarf(code);
    struct elf_file *debug =
        code && !has_dwarf ? find_debug_file(keeping->finder, code, path) : NULL;
    bool is_own = debug && !text_starts_with(debug->path, SYSTEM_DEBUG_ROOT "/") &&
                  (!is_system_path(path) || !text_starts_with(debug->path, keeping->cache));
    if (is_own)
        keep_once(debug->bytes, cache_build_path(keeping->cache, keeping->build, "/debug"));
    elf_file_close(debug);
    elf_file_close(code);
    return has_dwarf || is_own || go.function_count;
}

// Finding these has noted them, as for an archive.
static void keep_split_files(const struct keeping *keeping)
{
    vector_each(entry, &keeping->finder->output->list) {
        if (entry->has_content && text_equals(entry->key.kind, ENTRY_DEBUG_PACKAGE))
            keep_once(entry->content, cache_build_path(keeping->cache, keeping->build, "/dwp"));
        else if (entry->has_content && text_equals(entry->key.kind, ENTRY_SPLIT_DEBUG))
            keep_once(entry->content, cache_item_path(keeping->cache, keeping->build, CACHE_DWO,
                                                      strtoull(entry->key.name, NULL, 16)));
    }
}

static void add_name(name_set *names, struct source_position position)
{
    if (position.file && !position.is_system)
        map_intern(names, position.file);
}

static void list_hot_files(struct image *image, const offset_counts *hits, name_set *names)
{
    SCOPED_VECTOR VECTOR(struct sort_item) hottest = {0};
    vector_each(hit, hits)
        vector_push(&hottest, (struct sort_item){~hit->count, vector_index(hits, hit)});
    sort_by_key(hottest.items, hottest.count);
    for (size_t i = 0; i < MINIMUM(hottest.count, MAX_PLACES); i++) {
        code_address address = image_address(image, hits->items[hottest.items[i].index].key);
        struct debug_location place = debug_info_location(image, address);
        for (; inlining_depth(place); place = caller_location(place))
            add_name(names, place.position);
        add_name(names, place.position);
    }
}

static void keep_sources(const struct keeping *keeping, struct image *image, const name_set *names,
                         struct carried_writer *writer)
{
    const struct search_paths *paths = keeping->finder->paths;
    struct source_files *files = source_files_create(paths);
    vector_each(name, names) {
        const struct source_file *file = source_files_find(files, image, name->key);
        struct bytes content = source_file_content(file);
        SCOPED_FREE char *resolved = file->problem.code ? NULL : realpath(file->path, NULL);
        if (!resolved || !has_source_extension(resolved) || content.size > MAX_FILE_SIZE)
            continue;
        struct kept_source kept = {.build = keeping->build,
                                   .name = checksum_of_bytes(bytes_of_text(name->key)),
                                   .text = checksum_of_bytes(content)};
        bool is_private = source_sharing_obstacle(paths, image, name->key, file);
        keep_once(content,
                  cache_item_path(keeping->cache, kept.build,
                                  is_private ? CACHE_PRIVATE_SOURCE : CACHE_SOURCE, kept.text));
        carried_write_source(writer, kept);
    }
    source_files_destroy(files);
}

void hot_source_keep(const char *cache, const char *path, const struct fingerprint *fingerprint,
                     const offset_counts *hits, struct carried_writer *writer)
{
    unsetenv("DEBUGINFOD_URLS"); // recording waits for no server
    SCOPED_CACHE_OWNER(cache);
    const struct search_paths paths = {0};
    const struct host host = {0};
    SCOPED(archive_contents_deinit) struct archive_contents found = {0};
    struct keeping keeping = {
        .cache = cache, .build = fingerprint->content, .finder = finder_create(&paths)};
    keeping.finder->output = &found;
    if (keep_debug_file(&keeping, path)) {
        struct image *image = image_create(
            &(struct image_origin){
                .kind = IMAGE_FILE, .path = path, .host = &host, .fingerprint = *fingerprint},
            keeping.finder);
        image_load(image);
        SCOPED_MAP name_set names = {0};
        list_hot_files(image, hits, &names);
        keep_split_files(&keeping);
        keep_sources(&keeping, image, &names, writer);
        image_destroy(image);
    }
    finder_destroy(keeping.finder);
}
