#include "analysis/why/findings/compiler_remark.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "code/elf/elf_file.h"
#include "format/remarks.h"

#include <glob.h>

struct remark_search {
    struct source_position loop;
    time_t earliest, latest; // when remarks on this build of this source can have been written
    struct buffer reason;
};

static bool search_file(struct remark_search *search, const char *path)
{
    SCOPED(file_unmap) struct mapped_file file = {0};
    return file_map(path, &file) && file.status.st_mtime >= search->earliest &&
           file.status.st_mtime <= search->latest &&
           remarks_find_reason(file.bytes, path_base_name(search->loop.file), search->loop.line,
                               &search->reason);
}

// gcc lists its flags, as in "GNU C17 12.2.0 -O3 -fopt-info-vec-missed=vec.txt".
static void search_gccs(struct remark_search *search, struct unit_build build)
{
    for (const char *flag = build.producer; (flag = strstr(flag, " -fopt-info")); flag++) {
        const char *name = flag + 1 + strcspn(flag + 1, "= ");
        if (*name++ != '=')
            continue;
        SCOPED_FREE char *path = string_format("%s/%.*s", *name == '/' ? "" : build.directory,
                                               (int)strcspn(name, " "), name);
        if (search_file(search, path))
            return;
    }
}

static void add_literally(struct buffer *pattern, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        buffer_add(pattern, "\\", strchr("*?[\\", text[i]) != NULL);
        buffer_add_char(pattern, text[i]);
    }
}

static bool search_folders(struct remark_search *search, struct unit_build build,
                           const char *folders, size_t name_length)
{
    SCOPED_BUFFER struct buffer pattern = {0};
    add_literally(&pattern, build.directory, strlen(build.directory));
    buffer_add_string(&pattern, folders);
    add_literally(&pattern, path_base_name(build.main_file), name_length);
    buffer_add_string(&pattern, ".opt.yaml");
    SCOPED(globfree) glob_t found = {0};
    glob(buffer_string(&pattern), 0, NULL, &found);
    return found.gl_pathc == 1 && search_file(search, found.gl_pathv[0]);
}

// clang names the file after the object: k.opt.yaml for k.o, and k.c.opt.yaml for CMake's k.c.o.
static void search_clangs(struct remark_search *search, struct unit_build build)
{
    static const char *const places[] = {"/", "/*/", "/CMakeFiles/*.dir/", "/CMakeFiles/*.dir/*/",
                                         "/CMakeFiles/*.dir/*/*/"};
    const char *name = path_base_name(build.main_file), *suffix = strrchr(name, '.');
    for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
        if (search_folders(search, build, places[i], strlen(name)) ||
            (suffix && search_folders(search, build, places[i], suffix - name)))
            return;
    }
}

const char *compiler_remark(struct image *image, code_address address, struct source_position loop,
                            struct arena *arena)
{
    // An archive gives the same answer on any machine, so nothing here is read for it.
    const struct image_origin *origin = image_origin(image);
    struct unit_build build = debug_info_build(image, address);
    struct stat source;
    if (origin->host->is_archived || !image_code_file(image) || !loop.file || !build.producer ||
        !build.directory || !build.main_file || stat(loop.file, &source) != 0)
        return NULL;
    struct remark_search search = {.loop = loop,
                                   .earliest = source.st_mtime,
                                   .latest = origin->fingerprint.modified
                                                 ? (time_t)(origin->fingerprint.modified / SECOND)
                                                 : image_code_file(image)->status.st_mtime};
    (text_contains(build.producer, "clang") ? search_clangs : search_gccs)(&search, build);
    const char *remark =
        search.reason.count ? arena_format(arena, "%s.", buffer_string(&search.reason)) : NULL;
    buffer_deinit(&search.reason);
    return remark;
}
