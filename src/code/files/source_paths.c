#include "code/files/source_paths.h"

#include "base/text.h"

#include <limits.h>

// Past slashes and "." components.
static const char *skip_separators(const char *path)
{
    while (path[0] == '/' || (path[0] == '.' && (path[1] == '/' || !path[1])))
        path++;
    return path;
}

// What follows `folder` in `path`, comparing whole components; NULL if it does not lie there.
static const char *path_below(const char *path, const char *folder)
{
    if ((path[0] == '/') != (folder[0] == '/'))
        return NULL;
    for (;;) {
        path = skip_separators(path);
        folder = skip_separators(folder);
        size_t length = strcspn(folder, "/");
        if (!length)
            return path;
        if (strcspn(path, "/") != length || memcmp(path, folder, length) != 0)
            return NULL;
        path += length;
        folder += length;
    }
}

static void add(struct source_paths *paths, const char *path, bool is_guess)
{
    vector_each(listed, paths)
        if (text_equals(listed->path, path))
            return;
    vector_push(paths, (struct source_path){path, is_guess});
}

// In the current directory, then beside the binary.
static void add_nearby(struct source_paths *paths, const struct source_query *query,
                       const char *relative, bool is_guess, struct arena *arena)
{
    add(paths, relative, is_guess);
    const char *binaries[] = {query->code_path, query->recorded_path};
    for (size_t i = 0; i < ARRAY_LENGTH(binaries); i++)
        if (binaries[i]) {
            int length = path_folder_length(binaries[i]);
            add(paths, arena_format(arena, "%.*s%s", length, binaries[i], relative), is_guess);
        }
}

// A JVM knows only a file's package, as in com/example/Main.java.
static bool is_for_jvm(const char *name)
{
    return name[0] != '/' && (text_ends_with(name, ".java") || text_ends_with(name, ".kt") ||
                              text_ends_with(name, ".scala"));
}

static void add_in_jvm_project(struct source_paths *paths, const char *name, struct arena *arena)
{
    static const char *const roots[] = {
        "", "src/", "src/main/java/", "src/main/kotlin/", "src/main/scala/", "src/test/java/"};
    for (size_t i = 0; i < ARRAY_LENGTH(roots); i++)
        add(paths, arena_format(arena, "%s%s", roots[i], name), false);
}

void source_paths_list(const struct search_paths *search, const struct source_query *query,
                       struct arena *arena, struct source_paths *paths)
{
    const char *name = query->name;
    if (strlen(name) >= PATH_MAX)
        return;
    vector_each(map, &search->source_maps) {
        const char *rest = path_below(name, map->from);
        if (rest)
            add(paths, arena_format(arena, "%s%s%s", map->to, *map->to && *rest ? "/" : "", rest),
                false);
    }
    if (search->symfs)
        add(paths, arena_format(arena, "%s/%s", search->symfs, skip_separators(name)), false);
    if (is_for_jvm(name))
        return add_in_jvm_project(paths, name, arena);
    if (name[0] == '/')
        add(paths, arena_string(arena, name), false);
    else
        add_nearby(paths, query, arena_string(arena, name), false, arena);
    if (source_is_system(name))
        return;

    // The tree has moved: try the name that the compiler was given, then ever shorter ends. For
    // /build/app/src/a.c, compiled in /build/app, that is src/a.c, and then as guesses
    // build/app/src/a.c, app/src/a.c and a.c.
    const char *given = query->directory ? path_below(name, query->directory) : NULL;
    if (given)
        add_nearby(paths, query, arena_string(arena, given), !strchr(given, '/'), arena);
    for (const char *end = name; *(end = skip_separators(end)); end += strcspn(end, "/"))
        add_nearby(paths, query, arena_string(arena, end), true, arena);
}

bool source_is_system(const char *name)
{
    static const char *const roots[] = {"/usr/local/include/", "/rustc/",     "/rust/deps/",
                                        "/usr/local/go/src/",  "/usr/lib/go", "/usr/share/go-"};
    static const char *const jdk_packages[] = {"java/", "javax/", "jdk/", "sun/", "com/sun/"};
    // These also match in a sysroot, and in a toolchain that is installed anywhere.
    static const char *const parts[] = {"/usr/include/",
                                        "/include/c++/",
                                        "/lib/gcc/",
                                        "/lib64/gcc/",
                                        "/lib/gcc-cross/",
                                        "/lib/clang/",
                                        "/lib64/clang/",
                                        "/lib/rustlib/",
                                        "-linux-gnu/include/",
                                        "/libstdc++-v3/include/",
                                        "/golang.org/toolchain@"};
    return TEXT_FITS_ANY(name, text_starts_with, roots) ||
           (TEXT_FITS_ANY(name, text_starts_with, jdk_packages) && is_for_jvm(name)) ||
           TEXT_FITS_ANY(name, text_contains, parts);
}

bool source_has_no_file(const char *name)
{
    return (name[0] == '[' && !strchr(name, '/')) || text_starts_with(name, "node:") ||
           text_starts_with(name, "evalmachine.") || text_ends_with(name, "<autogenerated>");
}
