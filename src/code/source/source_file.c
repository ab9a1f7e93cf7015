#include "code/source/source_file.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/lines.h"
#include "base/map.h"
#include "base/md5.h"
#include "base/text.h"
#include "code/elf/elf_file.h"
#include "code/files/cache_layout.h"
#include "code/files/debuginfod.h"
#include "code/files/find.h"
#include "code/files/fingerprint.h"
#include "code/files/source_paths.h"
#include "code/image/archived_image.h"
#include "code/image/debug_info.h"
#include "code/image/generated.h"
#include "code/source/shareable_source.h"

#include <errno.h>

// The details of manifest entries.
#define DOWNLOADED "downloaded" // or kept by the recorder
#define GUESSED "guessed"

enum {
    MAX_SOURCE_MIB = 256
};

struct loaded_source {
    struct source_file file; // first, so that one pointer stands for both
    struct mapped_file content;
    VECTOR(uint32_t) line_starts; // and the end of the last line
    bool is_certain;              // it was downloaded by build-id, or kept by the recorder
    bool is_guess;                // only the end of its name agrees
};

struct source_key {
    struct image *image;
    const char *name;
    uint64_t least_line_count;
};

struct source_files {
    const struct search_paths *paths;
    struct arena arena;
    MAP(struct {
        struct source_key key;
        struct loaded_source *source;
    }) known;
};

struct source_files *source_files_create(const struct search_paths *paths)
{
    struct source_files *files = allocate(1, sizeof *files);
    files->paths = paths;
    return files;
}

static void unload(struct loaded_source *source)
{
    if (!source->file.is_archived)
        file_unmap(&source->content);
    vector_deinit(&source->line_starts);
    *source = (struct loaded_source){0};
}

void source_files_destroy(struct source_files *files)
{
    if (!files)
        return;
    vector_each(entry, &files->known)
        unload(entry->source);
    map_deinit(&files->known);
    arena_deinit(&files->arena);
    free(files);
}

// Go, rustc and the GNU assembler number lines by LF alone. A file without any was converted later.
static bool has_only_lf_ends(const struct loaded_source *source)
{
    const char *path = source->file.path;
    struct bytes text = source->content.bytes;
    return (text_ends_with(path, ".go") || text_ends_with(path, ".rs") ||
            text_ends_with(path, ".s")) &&
           text.size && memchr(text.data, '\n', text.size);
}

static void split_lines(struct loaded_source *source)
{
    struct bytes text = source->content.bytes, rest = without_byte_order_mark(text);
    bool joins_at_cr = has_only_lf_ends(source);
    for (; rest.size; take_line(&rest)) {
        size_t start = text.size - rest.size;
        if (!joins_at_cr || !source->line_starts.count || text.data[start - 1] == '\n')
            vector_push(&source->line_starts, start);
    }
    vector_push(&source->line_starts, text.size);
    source->file.line_count = source->line_starts.count - 1;
}

struct bytes source_file_line(const struct source_file *file, uint32_t number)
{
    const struct loaded_source *source = (const struct loaded_source *)file;
    if (number == 0 || number > file->line_count)
        return (struct bytes){0};
    const uint32_t *start = &source->line_starts.items[number - 1];
    struct bytes line = bytes_slice(source->content.bytes, start[0], start[1] - start[0]);
    while (line.size && is_line_break(line.data[line.size - 1]))
        line.size--;
    return line;
}

const char *source_file_state(const struct source_file *file)
{
    if (!file->path)
        return "missing";
    if (!file->problem.code)
        return file->is_kept ? "kept" : "found";
    return text_equals(file->problem.code, NOTE_GUESSED_SOURCE) ? "guessed" : "stale";
}

struct bytes source_file_content(const struct source_file *file)
{
    return ((const struct loaded_source *)file)->content.bytes;
}

// False and errno if it cannot.
static bool load(const char *path, struct loaded_source *source)
{
    if (!file_map(path, &source->content))
        return false;
    if (source->content.bytes.size > (size_t)MAX_SOURCE_MIB << 20) {
        unload(source);
        errno = EFBIG;
        return false;
    }
    source->file.path = path;
    split_lines(source);
    return true;
}

// The file that was found may be a later copy of the one that ran.
static bool is_newer_than(const struct stat *source, const struct image *image)
{
    const struct elf_file *binary = image_code_file(image);
    uint64_t built = image_origin(image)->fingerprint.modified;
    if (image_origin(image)->generated)
        built = image_origin(image)->generated->date;
    else if (!built && binary)
        built = nanoseconds_of(binary->status.st_mtim);
    // Package managers such as Nix set every time to the start of the epoch.
    return built / SECOND > 1 && nanoseconds_of(source->st_mtim) > built;
}

// Or had it before a checkout or an editor changed its line ends or added a byte order mark.
static bool has_md5(const struct loaded_source *source, const uint8_t *md5)
{
    if (memcmp(md5_of(source->content.bytes).bytes, md5, MD5_BYTES) == 0)
        return true;
    SCOPED_BUFFER struct buffer clean = {0};
    for (struct bytes rest = without_byte_order_mark(source->content.bytes); rest.size;) {
        struct bytes line = take_line(&rest);
        buffer_add_bytes(&clean, line);
        buffer_add_char(&clean, '\n');
    }
    return memcmp(md5_of(bytes_of_buffer(&clean)).bytes, md5, MD5_BYTES) == 0;
}

// What shows that this is not the file that was compiled, or NULL.
static const char *find_difference(const struct loaded_source *source, struct source_key key,
                                   const struct source_origin *origin)
{
    if (origin->md5)
        return has_md5(source, origin->md5) ? NULL : "is not what was compiled";
    return key.least_line_count > source->file.line_count ? "has fewer lines than were compiled"
                                                          : NULL;
}

static void judge(struct source_files *files, struct source_key key,
                  const struct source_origin *origin, struct loaded_source *source,
                  const char *difference)
{
    if (!difference && !origin->md5 && is_newer_than(&source->content.status, key.image))
        difference = image_origin(key.image)->generated ? "was modified after the program started"
                                                        : "was modified after the binary was built";
    if (difference)
        source->file.problem = (struct image_problem){
            NOTE_STALE_SOURCE,
            arena_format(&files->arena,
                         "%s %s, so its lines may not match; restore it, or rebuild and record "
                         "again",
                         source->file.path, difference)};
    else if (source->is_guess && !origin->md5)
        source->file.problem = (struct image_problem){
            NOTE_GUESSED_SOURCE,
            arena_format(&files->arena,
                         "%s was not found, and %s may be an unrelated file of that name; say "
                         "where the source is with --source-map OLD=NEW",
                         key.name, source->file.path)};
}

// Takes the first file that shows no mismatch, or else the first that is no mere guess.
static void search(struct source_files *files, struct source_key key, struct loaded_source *source)
{
    struct source_origin origin = debug_info_source(key.image, key.name);
    SCOPED_VECTOR struct source_paths paths = {0};
    struct source_query query = {.name = key.name,
                                 .directory = origin.directory,
                                 .code_path = image_code_path(key.image),
                                 .recorded_path = image_origin(key.image)->path};
    source_paths_list(files->paths, &query, &files->arena, &paths);
    const char *cause = "not found", *difference = NULL;
    vector_each(candidate, &paths) {
        struct loaded_source tried = {0};
        if (!load(candidate->path, &tried)) {
            if (errno != ENOENT && errno != ENOTDIR && !candidate->is_guess)
                cause = file_error_text(errno);
            continue;
        }
        const char *its_difference = find_difference(&tried, key, &origin);
        if (its_difference && (candidate->is_guess || source->file.path)) {
            unload(&tried);
            continue;
        }
        unload(source);
        *source = tried;
        source->is_guess = candidate->is_guess;
        difference = its_difference;
        if (!difference)
            break;
    }
    if (source->file.path)
        judge(files, key, &origin, source, difference);
    else if (source_has_no_file(key.name))
        source->file.problem = (struct image_problem){
            NOTE_MISSING_SOURCE, arena_format(&files->arena, "%s: is in no file", key.name)};
    else
        source->file.problem = (struct image_problem){
            NOTE_MISSING_SOURCE,
            arena_format(&files->arena, "%s: %s; say where the source is with --source-map OLD=NEW",
                         key.name, cause)};
}

static void download(struct source_files *files, struct source_key key,
                     struct loaded_source *source)
{
    const struct elf_file *dwarf = image_debug_file(key.image);
    struct debuginfod *servers = &image_finder(key.image)->debuginfod;
    SCOPED_FREE char *path =
        dwarf ? debuginfod_fetch_source(servers, dwarf->build_id, key.name) : NULL;
    struct loaded_source downloaded = {.is_certain = true};
    if (path && load(arena_string(&files->arena, path), &downloaded)) {
        unload(source);
        *source = downloaded;
    }
}

static bool load_kept(struct source_key key, struct loaded_source *kept)
{
    const struct finder *finder = image_finder(key.image);
    uint64_t build = image_origin(key.image)->fingerprint.content;
    __auto_type known =
        map_find(&finder->kept_sources,
                 (struct kept_source){build, checksum_of_bytes(bytes_of_text(key.name))});
    if (!known || !finder->cache)
        return false;
    SCOPED_FREE char *shareable = cache_item_path(finder->cache, build, CACHE_SOURCE, known->text);
    SCOPED_FREE char *other =
        cache_item_path(finder->cache, build, CACHE_PRIVATE_SOURCE, known->text);
    kept->file.is_shareable = load(shareable, kept);
    return kept->file.is_kept = kept->file.is_shareable || load(other, kept);
}

// Nothing spoke against the recorder's copy when it was made. A file that still has that text is
// the better one to name and to edit, whatever its time.
static void use_kept(struct source_files *files, struct source_key key,
                     struct loaded_source *source)
{
    struct loaded_source kept = {.is_certain = true};
    struct source_origin origin = debug_info_source(key.image, key.name);
    if (!load_kept(key, &kept) || find_difference(&kept, key, &origin))
        return unload(&kept);
    struct bytes text = kept.content.bytes, found = source->content.bytes;
    if (source->file.path && bytes_equal(text, found)) {
        source->file.problem = (struct image_problem){0};
        source->is_certain = true;
        return unload(&kept);
    }
    kept.file.path = source->file.path && !source->is_guess ? source->file.path
                                                            : arena_string(&files->arena, key.name);
    // Copying a binary makes it look newer than an edit, so the recorder can have been misled.
    if (source->file.path && !source->file.problem.code && !origin.md5)
        kept.file.problem = (struct image_problem){
            NOTE_STALE_SOURCE,
            arena_format(
                &files->arena,
                "%s had other text when it was recorded, which is shown, and either may be "
                "what was compiled; rebuild and record again",
                kept.file.path)};
    unload(source);
    *source = kept;
}

static bool has_detail(const struct manifest_entry *entry, const char *detail)
{
    return entry->detail && text_equals(entry->detail, detail);
}

// With the times of then, it is judged as it was when it went in.
static void recall(struct source_files *files, struct source_key key, struct loaded_source *source)
{
    const struct manifest_entry *found =
        find_recall(image_finder(key.image), image_file_key(key.image, ENTRY_SOURCE, key.name));
    if (!found || !found->has_content || found->content.size > (size_t)MAX_SOURCE_MIB << 20) {
        source->file.problem =
            found && found->problem
                ? (struct image_problem){found->problem_code, found->problem}
                : (struct image_problem){
                      NOTE_MISSING_SOURCE,
                      arena_format(&files->arena,
                                   "%s: " NOT_ARCHIVED
                                   "; say where the source is with --source-map OLD=NEW",
                                   key.name)};
        source->file.is_left_out = strstr(source->file.problem.message, LEFT_OUT);
        return;
    }
    *source =
        (struct loaded_source){.file = {found->path, .is_archived = true},
                               .content = {found->content, {.st_mtim = manifest_entry_time(found)}},
                               .is_certain = has_detail(found, DOWNLOADED),
                               .is_guess = has_detail(found, GUESSED)};
    split_lines(source);
    struct source_origin origin = debug_info_source(key.image, key.name);
    if (found->problem_code && found->problem)
        source->file.problem = (struct image_problem){found->problem_code, found->problem};
    else if (!source->is_certain)
        judge(files, key, &origin, source, find_difference(source, key, &origin));
}

static void find(struct source_files *files, struct source_key key, struct loaded_source *source)
{
    const struct finder *finder = image_finder(key.image);
    if (finder_has_archives(finder)) {
        recall(files, key, source);
        if (!source->file.problem.code ||
            !find_may_search(finder, image_file_key(key.image, ENTRY_SOURCE, key.name)))
            return;
    }
    struct loaded_source found = {0};
    search(files, key, &found);
    use_kept(files, key, &found);
    if (found.file.problem.code)
        download(files, key, &found);
    if (source->file.path && found.file.problem.code) {
        unload(&found);
    } else {
        unload(source);
        *source = found;
    }
}

static const struct source_file *find_once(struct source_files *files, struct source_key key)
{
    struct loaded_source **source = &map_entry(&files->known, key)->source;
    if (!*source) {
        *source = arena_allocate(&files->arena, 1, sizeof **source);
        find(files, key, *source);
    }
    return &(*source)->file;
}

// Each search asks for just more than the last one found, so that a few serve every line.
const struct source_file *source_files_find_reaching(struct source_files *files,
                                                     struct image *image, const char *name,
                                                     uint32_t line)
{
    for (struct source_key key = {image, name};;) {
        const struct source_file *file = find_once(files, key);
        if (!file->path || file->line_count >= line || file->line_count < key.least_line_count)
            return file;
        key.least_line_count = file->line_count + 1;
    }
}

const struct source_file *source_files_find(struct source_files *files, struct image *image,
                                            const char *name)
{
    return source_files_find_reaching(files, image, name,
                                      debug_info_source(image, name).highest_line);
}

void source_files_note(struct source_files *files, struct image *image, const char *name,
                       bool wants_text)
{
    const struct source_file *file = source_files_find(files, image, name);
    const struct loaded_source *source = (const struct loaded_source *)file;
    struct manifest_entry entry = {image_file_key(image, ENTRY_SOURCE, name)};
    const char *obstacle = wants_text ? source_sharing_obstacle(files->paths, image, name, file)
                                      : "--no-source was given";
    if (!file->path || source->is_certain) { // other verdicts are reached again from the times
        entry.problem_code = file->problem.code;
        entry.problem = file->problem.message;
    }
    if (file->path && obstacle) {
        entry.problem_code = NOTE_MISSING_SOURCE;
        entry.problem = arena_format(&files->arena, "%s: " LEFT_OUT "%s", name, obstacle);
    } else if (file->path) {
        entry.path = file->path;
        entry.modified = nanoseconds_of(source->content.status.st_mtim);
        entry.detail = source->is_certain ? DOWNLOADED : source->is_guess ? GUESSED : NULL;
        entry.has_content = true;
        entry.content = source->content.bytes;
    }
    find_note(image_finder(image), entry);
}
