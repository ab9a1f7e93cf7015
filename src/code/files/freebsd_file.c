#include "code/files/freebsd_file.h"

#include "base/text.h"
#include "code/files/archived_layout.h"
#include "code/files/find.h"
#include "code/files/same_build.h"

#include <errno.h>

struct search {
    const struct search_paths *paths;
    const struct host *host;
    const char *recorded, *installed, *remedy;
    struct arena *arena;
    struct freebsd_file *result;
};

// Linux programs run on FreeBSD too, from a tree of their own.
static bool suits_system(const struct elf_file *file, const char *recorded)
{
    return file->is_for_freebsd || text_starts_with(recorded, "/compat/");
}

static struct image_problem objection_to(const struct search *search, const struct elf_file *file,
                                         bool is_chosen)
{
    if (!suits_system(file, search->recorded))
        return (struct image_problem){NOTE_MISSING_BINARY, "not built for FreeBSD"};
    if (!host_could_run(search->host, file->architecture))
        return (struct image_problem){NOTE_BUILD_ID_MISMATCH, "built for another processor"};
    if (!file->is_whole || !file->has_code)
        return (struct image_problem){NOTE_MISSING_BINARY, "cut short, or holds no code"};
    if (!is_chosen && was_written_since(search->host, file))
        return (struct image_problem){NOTE_BUILD_ID_MISMATCH, "changed since it was recorded"};
    return (struct image_problem){0};
}

static void describe(struct search *search, const struct elf_file *file)
{
    struct elf_segment *code = arena_allocate(search->arena, file->segments.count, sizeof *code);
    size_t count = 0;
    vector_each(segment, &file->segments)
        if (segment->is_executable && segment->size)
            code[count++] = *segment;
    if (!count)
        return;
    struct bytes interpreter = bytes_before_nul(file->interpreter);
    *search->result = (struct freebsd_file){
        .path = arena_string(search->arena, file->path),
        .installed_path = search->installed,
        .is_movable = file->type != ET_EXEC,
        .first_address = file->type == ET_REL ? 0 : file->segments.items[0].address,
        .entry = file->entry,
        .interpreter =
            interpreter.size ? arena_copy(search->arena, interpreter.data, interpreter.size) : NULL,
        .code = code,
        .code_count = count,
    };
}

// True if there is a file at the path, which ends the search whether or not it will do.
static bool try_path(struct search *search, const char *folder, const char *name, bool is_chosen)
{
    SCOPED_FREE char *path =
        folder ? string_format("%s/%s", folder, name + (*name == '/')) : string_duplicate(name);
    struct elf_file *file = elf_file_open(path);
    bool exists = file || errno != ENOENT;
    struct image_problem problem =
        file ? objection_to(search, file, is_chosen)
             : (struct image_problem){NOTE_MISSING_BINARY, elf_open_error_text(errno)};
    if (!problem.code) {
        describe(search, file);
        problem = (struct image_problem){NOTE_MISSING_BINARY, "holds no code"};
    }
    if (!search->result->path && (exists || !search->result->problem.code))
        search->result->problem =
            (struct image_problem){problem.code, arena_format(search->arena, "%s: %s; %s", path,
                                                              problem.message, search->remedy)};
    elf_file_close(file);
    return exists;
}

static bool try_in_tree(struct search *search, const char *path)
{
    return try_path(search, search->paths->symfs, path, search->paths->symfs);
}

// Users name the kernel's file, or like pmcstat's -k the folder that has it and its modules.
static bool try_chosen_kernel(struct search *search)
{
    const char *chosen = search->paths->vmlinux, *name = path_base_name(search->recorded);
    struct stat status;
    if (stat(chosen, &status) == 0 && S_ISDIR(status.st_mode))
        return try_path(search, chosen, name, true) || !text_ends_with(name, ".ko");
    if (!text_ends_with(name, ".ko"))
        return try_path(search, NULL, chosen, true);
    SCOPED_FREE char *beside = string_format("%.*s%s", path_folder_length(chosen), chosen, name);
    return try_path(search, NULL, beside, true);
}

// Older drivers log only a module's file name, as all do for one that is loaded meanwhile.
static void find_in_kernel(struct search *search)
{
    static const char *const folders[] = {"/boot/kernel", "/boot/modules"};
    bool has_folder = search->recorded[0] == '/';
    if (!has_folder)
        search->installed = arena_format(search->arena, "%s/%s", folders[0], search->recorded);
    // A port's module may have the name of one of the kernel's own.
    bool is_port = text_starts_with(search->recorded, folders[1]);
    if (search->paths->vmlinux && !is_port && try_chosen_kernel(search))
        return;
    if (has_folder) {
        try_in_tree(search, search->recorded);
        return;
    }
    for (size_t i = 0; i < ARRAY_LENGTH(folders); i++) {
        search->installed = arena_format(search->arena, "%s/%s", folders[i], search->recorded);
        if (try_in_tree(search, search->installed))
            return;
    }
}

static const struct freebsd_file *search_for(const struct search_paths *paths,
                                             const struct host *host, const char *recorded,
                                             bool is_in_kernel, struct arena *arena)
{
    struct search search = {.paths = paths,
                            .host = host,
                            .recorded = recorded,
                            .installed = recorded,
                            .remedy = is_in_kernel
                                          ? "give the recorded system's tree with --symfs, or its "
                                            "/boot/kernel with -k"
                                          : "give the recorded system's tree with --symfs",
                            .arena = arena,
                            .result = arena_allocate(arena, 1, sizeof *search.result)};
    if (is_in_kernel)
        find_in_kernel(&search);
    else
        try_in_tree(&search, recorded);
    return search.result;
}

const struct freebsd_file *freebsd_file_find(struct finder *finder, const struct host *host,
                                             const char *recorded, bool is_in_kernel,
                                             struct arena *arena)
{
    struct manifest_key key = {.kind = ENTRY_LAYOUT,
                               .input = host->input,
                               .object = recorded,
                               .name = is_in_kernel ? "kernel" : "user"};
    const struct freebsd_file *file = layout_recall(finder, key, arena);
    if (!file->path && find_may_search(finder, key))
        file = search_for(finder->paths, host, recorded, is_in_kernel, arena);
    layout_note(finder, key, file);
    return file;
}
