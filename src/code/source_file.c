#include "code/source_file.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/lines.h"
#include "base/map.h"
#include "base/md5.h"
#include "base/text.h"
#include "code/debug_info.h"
#include "code/elf_file.h"
#include "code/files/debuginfod.h"
#include "code/findings.h"
#include "code/source_paths.h"

#include <errno.h>

#define DOWNLOADED "downloaded"

enum {
    MAX_SOURCE_MIB = 256
};

struct loaded_source {
    struct source_file file; // first, so that one pointer stands for both
    struct mapped_file content;
    VECTOR(uint32_t) line_starts; // and the end of the last line
    bool is_downloaded;           // by build-id, so it is the right one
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

static bool is_newer_than(const struct stat *source, const struct elf_file *binary)
{
    // Package managers such as Nix set every time to the start of the epoch.
    return binary && binary->status.st_mtim.tv_sec > 1 &&
           time_is_later(source->st_mtim, binary->status.st_mtim);
}

// Or had it before a checkout or an editor changed its line ends or added a byte order mark.
static bool has_md5(const struct loaded_source *source, const uint8_t *md5)
{
    if (memcmp(md5_of(source->content.bytes).bytes, md5, MD5_BYTES) == 0)
        return true;
    SCOPED_BUFFER struct buffer clean = {0};
    for (struct bytes rest = without_byte_order_mark(source->content.bytes); rest.size;) {
        struct bytes line = take_line(&rest);
        buffer_add(&clean, line.data, line.size);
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
    if (!difference && !origin->md5 &&
        is_newer_than(&source->content.status, image_code_file(key.image)))
        difference = "was modified after the binary was built";
    if (difference)
        source->file.problem = (struct image_problem){
            NOTE_STALE_SOURCE,
            arena_format(&files->arena,
                         "%s %s, so its lines may not match; restore it, or rebuild and record "
                         "again",
                         source->file.path, difference)};
}

// Takes the first file that nothing speaks against, or else the first that is no mere guess.
static void search(struct source_files *files, struct source_key key, struct loaded_source *source)
{
    struct source_origin origin = debug_info_source(key.image, key.name);
    SCOPED_VECTOR struct source_paths paths = {0};
    source_paths_list(files->paths, key.image, key.name, origin.directory, &files->arena, &paths);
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
        difference = its_difference;
        if (!difference)
            break;
    }
    if (source->file.path)
        judge(files, key, &origin, source, difference);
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
    SCOPED_FREE char *path = dwarf ? debuginfod_fetch_source(dwarf->build_id, key.name) : NULL;
    struct loaded_source downloaded = {.is_downloaded = true};
    if (path && load(arena_string(&files->arena, path), &downloaded)) {
        unload(source);
        *source = downloaded;
    }
}

// With the times of then, it is judged as it was when it went in.
static void recall(struct source_files *files, struct source_key key, struct loaded_source *source)
{
    const struct finding *found =
        findings_recall(files->paths, finding_key_of(key.image, FOUND_SOURCE, key.name));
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
        return;
    }
    *source = (struct loaded_source){{found->path, .is_archived = true},
                                     {found->content, {.st_mtim = finding_time(found)}},
                                     .is_downloaded =
                                         found->detail && text_equals(found->detail, DOWNLOADED)};
    split_lines(source);
    struct source_origin origin = debug_info_source(key.image, key.name);
    if (!source->is_downloaded)
        judge(files, key, &origin, source, find_difference(source, key, &origin));
}

static void find(struct source_files *files, struct source_key key, struct loaded_source *source)
{
    if (files->paths->archived) {
        recall(files, key, source);
        if (!source->file.problem.code || !findings_may_search(files->paths, FOUND_SOURCE))
            return;
    }
    struct loaded_source found = {0};
    search(files, key, &found);
    if (found.file.problem.code)
        download(files, key, &found);
    if (source->file.path && found.file.problem.code) {
        unload(&found);
    } else {
        unload(source);
        *source = found;
    }
}

struct finding finding_with_source(struct finding finding, const struct source_file *file)
{
    const struct loaded_source *source = (const struct loaded_source *)file;
    return (struct finding){finding.key,
                            file->path,
                            nanoseconds_of(source->content.status.st_mtim),
                            .detail = source->is_downloaded ? DOWNLOADED : NULL,
                            .has_content = true,
                            .content = source->content.bytes};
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
