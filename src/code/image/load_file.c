// Loads the images of programs, libraries and the vdso.
#include "base/text.h"
#include "code/files/cache_layout.h"
#include "code/files/debug_file.h"
#include "code/files/fingerprint.h"
#include "code/files/freebsd_file.h"
#include "code/files/running_kernel.h"
#include "code/files/same_build.h"
#include "code/image/image_private.h"

#include <errno.h>

static const char *remedy_for(const struct image *image)
{
    return image->origin.kind == IMAGE_KERNEL ? "pass the recorded build with --vmlinux"
                                              : "put the recorded build under --symfs DIR";
}

static void explain_verdict(struct image *image, const struct elf_file *file, enum verdict verdict)
{
    const char *path = file->path, *remedy = remedy_for(image);
    const struct host *host = image->origin.host;
    struct build_id found = build_id_from(file->build_id);
    if (verdict == OTHER_BUILD_ID)
        image_set_problem(image, NOTE_BUILD_ID_MISMATCH, "%s: build-id is %.12s, not %.12s; %s",
                          path, found.size ? build_id_text(&found).hex : "missing",
                          build_id_text(&image->origin.build_id).hex, remedy);
    else if (verdict == OTHER_CODE)
        image_set_problem(image, NOTE_BUILD_ID_MISMATCH,
                          "%s: has the recorded build-id, but one of the two files was patched; %s",
                          path, remedy);
    else if (verdict == OTHER_ARCHITECTURE)
        image_set_problem(image, NOTE_BUILD_ID_MISMATCH, "%s: built for %s, recorded on %s; %s",
                          path, architecture_name(file->architecture),
                          architecture_name(host->architecture), remedy);
    else if (verdict == REPLACED)
        image_set_problem(image, NOTE_BUILD_ID_MISMATCH,
                          "%s: changed since it was recorded; record again, or %s", path, remedy);
    else if (verdict == REPLACED_MEANWHILE)
        image_set_problem(image, NOTE_BUILD_ID_MISMATCH,
                          "%s: changed while it was being recorded; record again, with `hotloop "
                          "record` or `perf record --buildid-mmap`",
                          path);
    else
        image_set_problem(image, NOTE_MISSING_BINARY,
                          "%s: recorded on %s with no build-id, so this one may differ; %s", path,
                          host->name, remedy);
}

struct elf_file *image_open_checked(struct image *image, const char *path, bool is_chosen)
{
    struct elf_file *file = elf_file_open(path);
    if (!file) {
        const char *remedy = errno == ENOEXEC && text_ends_with(path, ".dll")
                                 ? "to name .NET's precompiled code, set DOTNET_ReadyToRun=0"
                                 : remedy_for(image);
        image_set_problem(image, NOTE_MISSING_BINARY, "%s: %s; %s", path,
                          elf_open_error_text(errno), remedy);
        return NULL;
    }
    enum verdict verdict = judge_build(&image->origin, file, is_chosen);
    if (verdict == SAME_BUILD && file->is_whole)
        return file;
    image->is_build_id_doubted = verdict == REPLACED_MEANWHILE;
    if (file->is_whole)
        explain_verdict(image, file, verdict);
    else
        image_set_problem(image, NOTE_MISSING_BINARY, "%s: cut short or damaged; %s", path,
                          remedy_for(image));
    elf_file_close(file);
    return NULL;
}

// Where a build-id vouches for a file, it may lie anywhere that users would put it.
static struct elf_file *search_for_code(const struct image *image, const char *path)
{
    const struct search_paths *paths = image->finder->paths;
    struct wanted_file wanted = {.build_id = build_id_bytes(&image->origin.build_id),
                                 .role = ROLE_CODE,
                                 .origin = &image->origin};
    struct elf_file *file = NULL;
    if (paths->symfs)
        file = finder_try(&wanted, "%s/%s", paths->symfs, path_base_name(path));
    if (!file && paths->symfs)
        file = finder_try(&wanted, "%s", path);
    for (size_t i = 0; !file && i < paths->debug_dirs.count; i++)
        file = finder_try(&wanted, "%s/%s", paths->debug_dirs.items[i], path_base_name(path));
    if (!file)
        file = finder_search(image->finder, &wanted);
    if (!file)
        file = finder_search_folders(image->finder, &wanted);
    return file ? file : finder_download(image->finder, &wanted);
}

// The copy that `hotloop record` made.
static struct elf_file *open_kept(const struct image *image, enum file_role role)
{
    const struct fingerprint *fingerprint = &image->origin.fingerprint;
    if (!fingerprint->content || !image->finder->cache)
        return NULL;
    SCOPED_FREE char *path = cache_build_path(image->finder->cache, fingerprint->content,
                                              role == ROLE_CODE ? "/elf" : "/debug");
    struct elf_file *file = finder_try(
        &(struct wanted_file){
            role == ROLE_CODE ? build_id_bytes(&image->origin.build_id) : (struct bytes){0}, role},
        "%s", path);
    if (file && file->is_whole)
        return file;
    elf_file_close(file);
    return NULL;
}

// A file that has changed may pass the checks and yet have lost its symbols, so the copy is better.
static bool prefers_kept(const struct image *image, const char *path)
{
    struct stat status;
    return image->origin.fingerprint.content && !image->finder->paths->symfs &&
           (stat(path, &status) != 0 || file_stamp(&status) != image->origin.fingerprint.stamp);
}

static bool has_symbol_table(const struct elf_file *file)
{
    return elf_file_section_of_type(file, SHT_SYMTAB);
}

static void find_stripped_parts(struct image *image, const char *path)
{
    const struct elf_file *code = image->code_file;
    if (image->debug_file || (has_symbol_table(code) && elf_file_has_dwarf(code)))
        return;
    struct wanted_file wanted = {.build_id = code ? code->build_id
                                                  : build_id_bytes(&image->origin.build_id),
                                 .role = ROLE_DEBUG,
                                 .other_than = code,
                                 .origin = code ? NULL : &image->origin};
    image->debug_file =
        code ? find_debug_file(image->finder, code, path) : finder_search(image->finder, &wanted);
    if (!image->debug_file)
        image->debug_file = open_kept(image, ROLE_DEBUG);
    // Most of a system's libraries have none, which is no reason to read all of a sysroot.
    if (!image->debug_file && (image->finder->paths->debug_dirs.count || !is_system_path(path)))
        image->debug_file = finder_search_folders(image->finder, &wanted);
    if (image->debug_file || has_symbol_table(code))
        return;
    image->embedded_file = open_embedded_symbols(code);
    if (!image->embedded_file) {
        image->debug_file = finder_download(image->finder, &wanted);
        image->tables->has_part[PART_DOWNLOADED_DWARF] = true;
    }
}

void image_find_files(struct image *image)
{
    const char *recorded = image->origin.path, *symfs = image->finder->paths->symfs;
    size_t suffix_length = text_ends_with(recorded, DELETED_SUFFIX) ? strlen(DELETED_SUFFIX) : 0;
    SCOPED_FREE char *path = string_copy(recorded, strlen(recorded) - suffix_length);
    SCOPED_FREE char *rooted = symfs ? string_format("%s/%s", symfs, path + (*path == '/')) : NULL;

    struct elf_file *file = prefers_kept(image, path) ? open_kept(image, ROLE_CODE) : NULL;
    // A name in brackets stands for something that has no path.
    if (!file && path[0] != '[')
        file = image_open_checked(image, rooted ? rooted : path, rooted);
    *(file && file->has_code ? &image->code_file : &image->debug_file) = file;
    if (!image->code_file)
        image->code_file = open_kept(image, ROLE_CODE);
    if (!image->code_file && image->origin.build_id.size)
        image->code_file = search_for_code(image, path);
    // Only a link in the cache to the very file that ran can clear the doubt.
    if (image->is_build_id_doubted &&
        !(image->code_file && is_mapped_file(&image->origin, image->code_file))) {
        elf_file_close(image->code_file);
        image->code_file = NULL;
        return;
    }
    find_stripped_parts(image, path);
}

bool image_adopt_origin(struct image *image, const struct image_origin *other)
{
    struct image_origin *own = &image->origin;
    if (image->kernel && !image->loading.is_done)
        image_adopt_kallsyms(image, other);
    if (own->fingerprint.content && other->fingerprint.content)
        return own->fingerprint.code == other->fingerprint.code;
    if (!image->loading.is_done && other->fingerprint.content)
        own->fingerprint = other->fingerprint;
    if (!image->loading.is_done && !own->load_bias)
        own->load_bias = other->load_bias;
    return true;
}

// FreeBSD keeps debug files under the path that a file is installed at.
static void open_freebsd_file(struct image *image, const struct freebsd_file *found)
{
    image->problem = found->problem;
    image->code_file = found->path ? image_open_checked(image, found->path, true) : NULL;
    if (image->code_file)
        find_stripped_parts(image, found->installed_path);
}

void image_load_file(struct image *image)
{
    if (image->origin.freebsd_file)
        open_freebsd_file(image, image->origin.freebsd_file);
    else
        image_find_files(image);
    image_use_elf_symbols(image);
    if (!image->code_file)
        image_set_problem(image, NOTE_MISSING_BINARY, "%s: its code was not found; %s",
                          image->origin.path, remedy_for(image));
    image->is_problem_harmless = image->code_file || image->debug_file;
}

static struct elf_file *copy_vdso(const void *data, size_t size)
{
    return elf_file_from_memory("[vdso]", memcpy(allocate(size, 1), data, size), size);
}

static struct elf_file *copy_own_vdso(void)
{
    struct bytes own = own_vdso();
    return own.size ? copy_vdso(own.data, own.size) : NULL;
}

// perf gives every vdso the build-id of its own, also that of a 32-bit process, which is another.
static struct elf_file *if_it_suits(const struct image_origin *origin, struct elf_file *file)
{
    if (!file || !(origin->is_32_bit_process && file->architecture.is_64_bit))
        return file;
    elf_file_close(file);
    return NULL;
}

static struct elf_file *find_vdso(const struct image *image)
{
    const struct image_origin *origin = &image->origin;
    if (origin->vdso.size)
        return if_it_suits(origin, copy_vdso(origin->vdso.data, origin->vdso.size));
    struct wanted_file wanted = {build_id_bytes(&origin->build_id), ROLE_CODE};
    struct elf_file *own = if_it_suits(origin, copy_own_vdso());
    if (own && (origin->build_id.size
                    ? elf_file_is_build(own, wanted.build_id)
                    : recorded_kernel_is_running(recorded_kernel_of(image->finder, origin))))
        return own;
    elf_file_close(own);
    struct elf_file *file = finder_search(image->finder, &wanted);
    return if_it_suits(origin, file ? file : finder_download(image->finder, &wanted));
}

void image_load_vdso(struct image *image)
{
    image->code_file = find_vdso(image);
    if (!image->code_file) {
        const struct image_origin *origin = &image->origin;
        bool is_compatibility = origin->is_32_bit_process && origin->host->architecture.is_64_bit;
        image_set_problem(image, NOTE_MISSING_BINARY, "%s: %s", origin->path,
                          is_compatibility
                              ? "perf keeps no copy of a 32-bit process's; `hotloop record` does"
                              : "the recorded build is not here; copy ~/.debug from where it ran");
        return;
    }
    find_stripped_parts(image, image->origin.path);
    image_use_elf_symbols(image);
}
