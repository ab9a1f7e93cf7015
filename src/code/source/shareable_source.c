#include "code/source/shareable_source.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"
#include "code/files/source_paths.h"
#include "code/image/debug_info.h"
#include "format/go_table.h"

#include <strings.h>
#include <unistd.h>

bool has_source_extension(const char *path)
{
    static const char *const extensions[] = {
        "c",   "h",   "cc",  "cpp", "cxx", "c++", "cppm", "ixx", "hh",  "hpp", "hxx",   "h++",
        "inc", "inl", "ipp", "tcc", "tpp", "def", "cu",   "cuh", "m",   "mm",  "s",     "asm",
        "y",   "l",   "rs",  "go",  "zig", "d",   "nim",  "f",   "for", "f90", "f95",   "f03",
        "f08", "adb", "ads", "pas", "ml",  "hs",  "jl",   "js",  "mjs", "cjs", "swift", "ts",
        "py",  "pyx", "rb",  "lua", "kt",  "cs",  "java", "php", "erl", "ex",  "scala", "wat"};
    const char *dot = strrchr(path_base_name(path), '.');
    for (size_t i = 0; dot && i < ARRAY_LENGTH(extensions); i++)
        if (strcasecmp(dot + 1, extensions[i]) == 0)
            return true;
    return false;
}

// What follows `folder` in `path`, or NULL. Both are resolved.
static const char *rest_below(const char *path, const char *folder)
{
    size_t length = text_equals(folder, "/") ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

// Whether a resolved folder holds the files of many projects or people.
static bool is_shared_folder(const char *folder)
{
    static const char *const patterns[] = {
        "/",        "/home",     "/home/*",     "/root",      "/Users",    "/Users/*", "/tmp",
        "/var",     "/var/tmp",  "/var/lib",    "/var/www",   "/etc",      "/opt",     "/srv",
        "/mnt",     "/media",    "/run",        "/dev",       "/dev/shm",  "/proc",    "/usr",
        "/usr/lib", "/usr/home", "/usr/home/*", "/usr/local", "/usr/share"};
    if (TEXT_FITS_ANY(folder, path_matches, patterns))
        return true;
    const char *given_home = getenv("HOME");
    SCOPED_FREE char *home = given_home ? realpath(given_home, NULL) : NULL;
    return home && (text_equals(home, folder) || rest_below(home, folder));
}

static bool is_top_of_project(const char *folder)
{
    static const char *const markers[] = {".git",        ".hg",       ".svn",     "CMakeLists.txt",
                                          "meson.build", "configure", "Makefile", "Cargo.toml",
                                          "go.mod",      "build.zig"};
    for (size_t i = 0; i < ARRAY_LENGTH(markers); i++) {
        SCOPED_FREE char *marker = string_format("%s/%s", folder, markers[i]);
        if (access(marker, F_OK) == 0)
            return true;
    }
    return false;
}

// Whether CMake builds in `folder` a tree that holds `path`.
static bool is_configured_for(const char *folder, const char *path)
{
    static const char key[] = "CMAKE_HOME_DIRECTORY:INTERNAL=";
    SCOPED_FREE char *cache_path = string_format("%s/CMakeCache.txt", folder);
    SCOPED(file_unmap) struct mapped_file cache = {0};
    if (!file_map(cache_path, &cache))
        return false;
    struct bytes line = {0};
    for (struct bytes rest = cache.bytes; !bytes_start_with(line, key); line = take_line(&rest))
        if (!rest.size)
            return false;
    SCOPED_FREE char *given = string_copy(line.data + strlen(key), line.size - strlen(key));
    SCOPED_FREE char *tree = realpath(given, NULL);
    return tree && !is_shared_folder(tree) && rest_below(path, tree);
}

static bool belongs_to_build(const char *path, const char *compilation_directory)
{
    SCOPED_FREE char *folder = realpath(compilation_directory, NULL);
    if (!folder)
        return false;
    const char *rest = rest_below(path, folder);
    if (rest && (!strchr(rest, '/') || !is_shared_folder(folder)))
        return true;
    for (; *folder && !is_shared_folder(folder); *strrchr(folder, '/') = '\0')
        if ((rest_below(path, folder) && is_top_of_project(folder)) ||
            is_configured_for(folder, path))
            return true;
    return false;
}

static bool is_in_mapped_folder(const char *path, const struct search_paths *search)
{
    vector_each(map, &search->source_maps) {
        SCOPED_FREE char *target = realpath(*map->to ? map->to : ".", NULL);
        if (target && (rest_below(path, target) || text_equals(path, target)))
            return true;
    }
    return false;
}

const char *source_sharing_obstacle(const struct search_paths *search, struct image *image,
                                    const char *name, const struct source_file *file)
{
    if (file->is_archived || file->is_shareable)
        return NULL;
    // Only regular files are ever found.
    SCOPED_FREE char *path = file->path ? realpath(file->path, NULL) : NULL;
    if (!path)
        return "was not found";
    if (!has_source_extension(path))
        return "has no extension of source code";
    if (source_is_system(path) || is_in_mapped_folder(path, search))
        return NULL;
    const char *directory = debug_info_source(image, name).directory;
    if (image_origin(image)->generated && name[0] != '/') // Java's, found in the current project
        directory = ".";
    // Go compiles each package in its own folder, and does not record that.
    SCOPED_FREE char *package = string_copy(name, path_folder_length(name));
    if (name[0] == '/' && (!directory || directory[0] != '/') &&
        image_go_table(image)->function_count)
        directory = package;
    if (directory && belongs_to_build(path, directory))
        return NULL;
    if (directory && search->symfs) {
        SCOPED_FREE char *moved = string_format("%s/%s", search->symfs, directory);
        if (belongs_to_build(path, moved))
            return NULL;
    }
    return "is outside the tree that was compiled; if it may be shared, name its folder with "
           "--source-map OLD=NEW";
}
