#include "query/system_code.h"

#include "base/text.h"
#include "format/go_table.h"

// A shared object right in one of the loader's folders. Programs and their own modules lie deeper,
// as /usr/lib/postgresql/15/bin/postgres does.
static bool is_system_library(const char *path)
{
    static const char *const patterns[] = {"/lib/*.so*", "/lib[0-9][0-9]/*.so*",
                                           "/lib/*-linux-*/*.so*"};
    const char *in_root = text_starts_with(path, "/usr/") ? path + strlen("/usr") : path;
    return TEXT_FITS_ANY(in_root, path_matches, patterns);
}

bool is_system_image(const struct image_origin *origin)
{
    return origin->kind == IMAGE_KERNEL || origin->kind == IMAGE_MODULE ||
           origin->kind == IMAGE_VDSO || is_system_library(origin->path);
}

bool is_runtime_image(const struct image_origin *origin)
{
    return text_ends_with(origin->path, "/libjvm.so") || text_ends_with(origin->path, "/libjli.so");
}

bool is_language_library(const struct image_origin *origin)
{
    static const char *const names[] = {
        "*/ld-*",     "*/lib[cm][.-]*", "*/libmvec*",     "*/libpthread*", "*/libgcc_s*",
        "*/lib*c++*", "*/libgfortran*", "*/lib*omp[.5]*", "*/libstd-*",    "*/lib*malloc*"};
    return origin->kind == IMAGE_VDSO || is_runtime_image(origin) ||
           TEXT_FITS_ANY(origin->path, text_matches, names);
}

// By the first part of its package's path, as in "sort.Sort", "net/http.Get" or
// "go.uber.org/zap.L".
static bool is_in_standard_go_package(const char *name)
{
    // clang-format off
    static const char *const packages[] = {
        "archive", "bufio", "bytes", "cmp", "compress", "container", "context", "crypto",
        "database", "debug", "embed", "encoding", "errors", "expvar", "flag", "fmt", "go", "hash",
        "html", "image", "index", "internal", "io", "iter", "log", "maps", "math", "mime", "net",
        "os", "path", "plugin", "reflect", "regexp", "runtime", "slices", "sort", "strconv",
        "strings", "sync", "syscall", "testing", "text", "time", "unicode", "unique", "vendor",
        "weak",
    };
    // clang-format on
    size_t length = strcspn(name, "/([");
    length = name[length] == '/' ? length : strcspn(name, ".");
    char first[sizeof "container"] = "";
    if (length >= sizeof first || !name[length])
        return false;
    memcpy(first, name, length);
    return TEXT_FITS_ANY(first, text_equals, packages);
}

// A primitive, a slice, a tuple, a raw pointer or a type's parameter.
static bool is_of_built_in_type(const char *name)
{
    if (name[0] != '<' || !strstr(name, ">::"))
        return false;
    const char *end = name + 1 + strcspn(name + 1, ":<> ");
    return strchr("[(*", name[1]) || *end == '>' || text_starts_with(end, " as ");
}

bool is_standard_function(struct image *image, const char *name)
{
    // In C, "sort.part.0" is a part of somebody's own function.
    static const char *const go_assembly[] = {"aeshashbody",    "memeqbody",     "cmpbody",
                                              "indexbody",      "indexbytebody", "countbody",
                                              "gcWriteBarrier", "gogo"};
    if (is_in_standard_go_package(name) || TEXT_FITS_ANY(name, text_equals, go_assembly))
        return image_go_table(image)->function_count;
    // clang-format off
    static const char *const starts[] = {
        "_start", "__gthread_", "__gnu_cxx::", "std::", "core::", "alloc::", "hashbrown::",
        "__rustc::", "__rust_", "__rdl_",
        "java.", "jdk.", "sun.", "Ljava/", "Ljdk/", "Lsun/", "Interpreter", "StubRoutines",
        "call_stub",
    };
    // clang-format on
    // HotSpot's own generated code, such as "monitorenter_nofpu Runtime1 stub".
    static const char *const ends[] = {" stub", "_Java"};
    if (TEXT_FITS_ANY(name, text_ends_with, ends))
        return true;
    // Only Rust's own library gives a built-in type methods, as in "<usize>::checked_mul", or one
    // of its traits, as in "<[u8] as core::fmt::Debug>::fmt".
    if (is_of_built_in_type(name)) {
        const char *trait = strstr(name, " as ");
        return !trait || TEXT_FITS_ANY(trait + strlen(" as "), text_starts_with, starts);
    }
    // Something may come first, as in "void java.lang.Object.wait()" or "<&dyn
    // core::ops::Fn>::call".
    name += strspn(name, "<&");
    const char *second = name + strcspn(name, " (<");
    return TEXT_FITS_ANY(name, text_starts_with, starts) ||
           (*second == ' ' && TEXT_FITS_ANY(second + 1, text_starts_with, starts));
}
