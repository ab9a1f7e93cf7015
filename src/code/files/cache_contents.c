#include "code/files/cache_contents.h"

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "code/elf/elf_file.h"
#include "code/files/cache_layout.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <unistd.h>

#define HEX_DIGITS "0123456789abcdef"

enum {
    CHECKSUM_DIGITS = 16,
    SHORTEST_ID = 6
};

// Visits what lies `depth` levels below one of the cache's folders, and is reached through no link.
typedef void entry_visitor(struct cache_contents *contents, const FTSENT *entry);

static FTS *open_tree(const char *path)
{
    return fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
}

static void visit_entries(struct cache_contents *contents, const char *folder, int depth,
                          entry_visitor *visit)
{
    FTS *tree = open_tree(arena_format(&contents->arena, "%s/%s", contents->cache, folder));
    for (FTSENT *entry; tree && (entry = fts_read(tree));) {
        if (entry->fts_level == depth && entry->fts_info != FTS_DP) {
            fts_set(tree, entry, FTS_SKIP);
            visit(contents, entry);
        }
    }
    if (tree)
        fts_close(tree);
}

// A file that has a name elsewhere too, as perf's links to installed files do, takes no room.
static void measure(struct cached_build *build, const char *folder, bool counts_links)
{
    FTS *tree = open_tree(folder);
    for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
        if (entry->fts_info != FTS_F)
            continue;
        if (counts_links || entry->fts_statp->st_nlink == 1)
            build->bytes += entry->fts_statp->st_size;
        const char *kind = counts_links && entry->fts_level == 2 ? entry->fts_parent->fts_name : "";
        build->source_count +=
            text_equals(kind, CACHE_SOURCE) || text_equals(kind, CACHE_PRIVATE_SOURCE);
    }
    if (tree)
        fts_close(tree);
}

static void add_own(struct cache_contents *contents, const FTSENT *entry)
{
    if (entry->fts_info != FTS_D || entry->fts_namelen != CHECKSUM_DIGITS ||
        strspn(entry->fts_name, HEX_DIGITS) != CHECKSUM_DIGITS)
        return;
    struct arena *arena = &contents->arena;
    struct cached_build build = {.folder = arena_string(arena, entry->fts_path),
                                 .recorded = entry->fts_statp->st_mtime};
    build.path = build.folder;
    struct elf_file *file = elf_file_open(arena_format(arena, "%s/elf", build.folder));
    if (file) {
        build.build_id = build_id_from(file->build_id);
        build.status = file->status;
    }
    elf_file_close(file);
    measure(&build, build.folder, true);
    vector_push(&contents->builds, build);
}

static struct build_id parse_build_id(const char *hex)
{
    struct build_id id = {0};
    for (; id.size < BUILD_ID_MAX_SIZE && strspn(hex, HEX_DIGITS) >= 2; hex += 2)
        id.bytes[id.size++] = strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16);
    return id;
}

// Its folder is taken only if it lies in the cache and is named by the id, since it may be removed.
static void add_perfs(struct cache_contents *contents, const FTSENT *entry)
{
    struct arena *arena = &contents->arena;
    const char *hex = arena_format(arena, "%.2s%s", entry->fts_parent->fts_name, entry->fts_name);
    SCOPED_FREE char *folder = entry->fts_info == FTS_SL ? realpath(entry->fts_path, NULL) : NULL;
    size_t length = strlen(contents->cache);
    struct stat status;
    if (!folder || !text_starts_with(folder, contents->cache) || folder[length] != '/' ||
        !text_equals(path_base_name(folder), hex) || hex[strspn(hex, HEX_DIGITS)] ||
        stat(folder, &status) != 0)
        return;
    const char *path = folder + length + (folder[length + 1] == '[');
    struct cached_build build = {
        .path = arena_copy(arena, path, MAXIMUM(path_folder_length(path), 1) - 1),
        .build_id = parse_build_id(hex),
        .perf_folder = arena_string(arena, folder),
        .perf_link = arena_string(arena, entry->fts_path),
        .recorded = status.st_mtime};
    stat(arena_format(arena, "%s/elf", folder), &build.status);
    measure(&build, folder, false);
    vector_push(&contents->builds, build);
}

// Release 0.1 kept a container's files that had no build-id in containers/IDENTITY/PATH.
static void add_containers(struct cache_contents *contents, const FTSENT *entry)
{
    if (entry->fts_info != FTS_D || !strchr(entry->fts_name, '-') ||
        entry->fts_name[strspn(entry->fts_name, HEX_DIGITS "-.")])
        return;
    const char *folder = arena_string(&contents->arena, entry->fts_path);
    struct cached_build build = {
        .path = folder, .folder = folder, .recorded = entry->fts_statp->st_mtime};
    measure(&build, folder, false);
    vector_push(&contents->builds, build);
}

// An entry of perf's that is a link to hotloop's copy is part of that build.
static void join_entries(struct cache_contents *contents)
{
    SCOPED_MAP MAP(struct {
        uint64_t key;
        struct cached_build *build;
    }) own = {0};
    vector_each(build, &contents->builds) {
        uint64_t inode = build->status.st_ino;
        __auto_type copy = map_find(&own, inode);
        if (inode && build->folder) {
            map_entry(&own, inode)->build = build;
        } else if (copy) {
            copy->build->perf_folder = build->perf_folder;
            copy->build->perf_link = build->perf_link;
            copy->build->bytes += build->bytes;
            build->path = NULL;
        }
    }
    vector_keep_if(build, &contents->builds, build->path);
}

// The build's row becomes that of its first path.
static void add_paths(struct cache_contents *contents, size_t row)
{
    struct cached_build build = contents->builds.items[row];
    uint64_t path_count = 0;
    FTS *tree = open_tree(arena_format(&contents->arena, "%s/" CACHE_PATHS, build.folder));
    for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
        SCOPED(file_unmap) struct mapped_file label = {0};
        if (entry->fts_info != FTS_F || !file_map(entry->fts_path, &label) || !label.bytes.size)
            continue;
        build.path = arena_copy(&contents->arena, label.bytes.data, label.bytes.size);
        build.label = arena_string(&contents->arena, entry->fts_path);
        build.recorded = label.status.st_mtime;
        if (path_count++)
            vector_push(&contents->builds, build);
        else
            contents->builds.items[row] = build;
    }
    if (tree)
        fts_close(tree);
    map_entry(&contents->path_counts, build.folder)->count = path_count;
}

static int compare_builds(const void *first, const void *second)
{
    const struct cached_build *a = first, *b = second;
    int order = COMPARE(b->recorded, a->recorded);
    order = order ? order : strcmp(a->path, b->path);
    order = order ? order : text_compare(a->folder, b->folder);
    return order ? order : text_compare(a->perf_link, b->perf_link);
}

struct error *cache_contents_read(struct cache_contents *contents)
{
    SCOPED_FREE char *given = build_id_cache_path();
    if (!given)
        return error_create("there is no cache without a home; set HOME or PERF_BUILDID_DIR");
    SCOPED_FREE char *resolved = realpath(given, NULL);
    if (resolved ? access(resolved, R_OK | X_OK) != 0 : errno != ENOENT)
        return error_create("%s: %s; PERF_BUILDID_DIR names another cache", given, strerror(errno));
    contents->cache = arena_string(&contents->arena, resolved ? resolved : given);
    visit_entries(contents, CACHE_OWN_FOLDER, 1, add_own);
    visit_entries(contents, "containers", 1, add_containers);
    visit_entries(contents, ".build-id", 2, add_perfs);
    join_entries(contents);
    for (size_t row = contents->builds.count; row--;)
        if (contents->builds.items[row].folder)
            add_paths(contents, row);
    vector_sort(&contents->builds, compare_builds);
    return NULL;
}

void cache_contents_deinit(struct cache_contents *contents)
{
    vector_deinit(&contents->builds);
    map_deinit(&contents->path_counts);
    arena_deinit(&contents->arena);
}

bool cached_build_matches(const struct cached_build *build, const char *word)
{
    if (text_equals(word, path_base_name(build->path)) ||
        (strlen(word) >= SHORTEST_ID &&
         text_starts_with(build_id_text(&build->build_id).hex, word)))
        return true;
    bool is_path = strchr(word, '/') || text_equals(word, ".") || text_equals(word, "..");
    SCOPED_FREE char *resolved = is_path ? realpath(word, NULL) : NULL;
    const char *path = resolved ? resolved : word;
    if (path[0] != '/' || !text_starts_with(build->path, path))
        return false;
    const char *rest = build->path + strlen(path);
    return !*rest || *rest == '/' || rest[-1] == '/';
}

void cache_contents_settle(struct cache_contents *contents)
{
    for (size_t row = contents->builds.count; row--;) {
        struct cached_build *build = &contents->builds.items[row];
        if (build->label && --map_entry(&contents->path_counts, build->folder)->count) {
            build->is_only_path = true;
            build->bytes = build->source_count = 0;
        }
    }
}

static struct error *remove_tree(const char *path)
{
    struct error *error = NULL;
    FTS *tree = open_tree(path);
    for (const FTSENT *entry; tree && !error && (entry = fts_read(tree));) {
        if (entry->fts_info != FTS_D && remove(entry->fts_path) != 0 && errno != ENOENT)
            error =
                error_create("%s: %s; its owner can remove it", entry->fts_path, strerror(errno));
    }
    if (tree)
        fts_close(tree);
    return error;
}

static void remove_empty_parents(const char *cache, const char *path)
{
    SCOPED_FREE char *folder = string_duplicate(path);
    do
        *strrchr(folder, '/') = '\0';
    while (strlen(folder) > strlen(cache) && rmdir(folder) == 0);
}

struct error *cached_build_remove(const struct cache_contents *contents,
                                  const struct cached_build *build)
{
    if (build->is_only_path)
        return remove_tree(build->label);
    const char *parts[] = {build->perf_link, build->perf_folder, build->folder};
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
        if (parts[i]) {
            TRY(remove_tree(parts[i]));
            remove_empty_parents(contents->cache, parts[i]);
        }
    }
    return NULL;
}
