#include "record/hot_source.h"

#include "base/sort.h"
#include "code/files/finder.h"
#include "code/files/same_build.h"
#include "code/image/debug_info.h"
#include "code/source/shareable_source.h"
#include "record/cache.h"

#include <unistd.h>

enum {
    MAX_PLACES = 4096, // the hottest of each binary
    MAX_FILE_SIZE = 4 << 20
};

typedef MAP(struct { const char *key; }) name_set;

// A distribution's binaries have their DWARF in a package of its own, which is slow to read, and
// name source that is not here.
static bool may_have_source(const char *copy, const char *path)
{
    struct elf_file *file = elf_file_open(copy);
    bool is_likely = elf_file_has_dwarf(file) ||
                     (elf_file_section(file, ".gnu_debuglink") && !is_system_path(path));
    elf_file_close(file);
    return is_likely;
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

void hot_source_keep(const char *cache, const char *path, const struct fingerprint *fingerprint,
                     const offset_counts *hits)
{
    SCOPED_FREE char *copy = cache_build_path(cache, fingerprint->content, "/elf");
    if (!hits->count || !may_have_source(copy, path))
        return;
    unsetenv("DEBUGINFOD_URLS"); // recording waits for no server

    const struct search_paths paths = {0};
    const struct host host = {0};
    struct finder *finder = finder_create(&paths);
    struct image *image = image_create(
        &(struct image_origin){
            .kind = IMAGE_FILE, .path = path, .host = &host, .fingerprint = *fingerprint},
        finder);
    image_load(image);
    struct source_files *files = source_files_create(&paths);
    SCOPED_MAP name_set names = {0};
    list_hot_files(image, hits, &names);
    vector_each(name, &names) {
        SCOPED_FREE char *kept = cache_source_path(cache, fingerprint->content, name->key);
        if (access(kept, F_OK) == 0)
            continue;
        const struct source_file *file = source_files_find(files, image, name->key);
        struct bytes content = source_file_content(file);
        if (!file->problem.code && content.size <= MAX_FILE_SIZE &&
            !source_sharing_obstacle(&paths, image, name->key, file))
            cache_write(content, kept);
    }
    source_files_destroy(files);
    image_destroy(image);
    finder_destroy(finder);
}
