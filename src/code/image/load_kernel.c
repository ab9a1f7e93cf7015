// Loads the images of the kernel and its modules.
//
// Each boot puts the kernel somewhere else, but in one piece: any list of that build's symbols
// serves once it is slid to where the recording saw `_text`. Modules move on their own.
#include "base/text.h"
#include "code/files/kcore.h"
#include "code/image/image_private.h"

#include <unistd.h>

enum {
    MODULE_ALIGNMENT = 4096,
    MAX_RUNNING_FUNCTION_SIZE = 1 << 20
};

static const char *base_symbol_of(const struct image *image)
{
    return image->origin.base_symbol ? image->origin.base_symbol : "_text";
}

// `base` is where the list has the image's offset zero.
static void use_list(struct image *image, const struct kallsyms *list, const char *path,
                     runtime_address base)
{
    image->kallsyms = list;
    image->kallsyms_shift = base - image->bias;
    image->symbol_path = path;
}

static bool use_kallsyms(struct image *image, enum kallsyms_source source)
{
    const struct kallsyms_copy *copy = recorded_kernel_kallsyms(image->kernel, source);
    if (!kallsyms_has_addresses(&copy->list))
        return false;
    runtime_address recorded = image->origin.base;
    runtime_address listed = recorded ? kallsyms_address_of(&copy->list, base_symbol_of(image)) : 0;
    // Where the slide is unknown, only a list that is meant for this recording will do.
    if (!listed && source != KALLSYMS_CHOSEN && source != KALLSYMS_CARRIED)
        return false;
    use_list(image, &copy->list, copy->path, listed ? listed : recorded);
    return true;
}

// "snd_hda" from "[snd_hda]" or from "/lib/modules/6.1.0/kernel/sound/snd-hda.ko.xz".
static char *module_name(const char *path)
{
    const char *start = path_base_name(path) + (path[0] == '[' && !strchr(path, '/'));
    char *name = string_copy(start, strcspn(start, ".]"));
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return name;
}

void image_adopt_kallsyms(struct image *image, const struct image_origin *other)
{
    __auto_type lists = &image->tables->later_kallsyms;
    struct bytes last = lists->count ? vector_last(lists)->text : image->origin.kallsyms;
    if (!other->kallsyms.size || !image->origin.kallsyms.size)
        image->needs_whole_kallsyms = true;
    if (other->kallsyms.size && other->kallsyms.data != last.data)
        vector_push(lists, (struct later_kallsyms){other->kallsyms, other->base});
}

// A list describes a module only if it has it where the recording does.
static bool copy_module_lines(struct kallsyms *list, const struct kallsyms *all, const char *name,
                              runtime_address base)
{
    kallsyms_init_module(list, all, name);
    runtime_address first = kallsyms_first_code(list);
    if (first && first - base < MODULE_ALIGNMENT)
        return true;
    kallsyms_deinit(list);
    return false;
}

// Adds them to the first recording's list, if the image has that. Gives whether it then has any.
static bool use_later_kallsyms(struct image *image)
{
    SCOPED_FREE char *name = module_name(image->origin.path);
    vector_each(later, &image->tables->later_kallsyms) {
        kallsyms_deinit(&later->list);
        kallsyms_init(&later->list, later->text, true);
        if (image->origin.kind == IMAGE_MODULE) {
            SCOPED(kallsyms_deinit) struct kallsyms all = later->list;
            copy_module_lines(&later->list, &all, name, later->base);
        }
        if (!image->kallsyms && kallsyms_has_addresses(&later->list))
            use_list(image, &later->list,
                     recorded_kernel_kallsyms(image->kernel, KALLSYMS_CARRIED)->path, later->base);
    }
    return image->kallsyms;
}

static bool use_carried_kallsyms(struct image *image)
{
    use_kallsyms(image, KALLSYMS_CARRIED);
    return use_later_kallsyms(image);
}

static void check_chosen_kallsyms(struct image *image)
{
    const struct kallsyms_copy *copy = recorded_kernel_kallsyms(image->kernel, KALLSYMS_CHOSEN);
    if (!copy->path || kallsyms_has_addresses(&copy->list))
        return;
    const char *cause = copy->error             ? strerror(copy->error)
                        : copy->list.lines.size ? "all addresses are zero"
                                                : "not a list of kernel symbols";
    image_set_problem(image, NOTE_MISSING_BINARY,
                      "%s: %s; copy /proc/kallsyms as root on the recorded machine", copy->path,
                      cause);
}

static struct elf_file *search_for_vmlinux(const struct image *image, struct bytes build_id)
{
    // Each is followed by the kernel's release, then the second part.
    static const char *const places[][2] = {{"/usr/lib/debug/boot/vmlinux-", ""},
                                            {"/usr/lib/debug/lib/modules/", "/vmlinux"},
                                            {"/lib/modules/", "/build/vmlinux"},
                                            {"/boot/vmlinux-", ""}};
    const struct search_paths *paths = image->finder->paths;
    const char *release = image->origin.host->kernel_release;
    struct wanted_file wanted = {build_id, ROLE_DEBUG};
    struct elf_file *file = finder_search(image->finder, &wanted);
    for (size_t i = 0; !file && i < paths->debug_dirs.count; i++)
        file = finder_try(&wanted, "%s/vmlinux", paths->debug_dirs.items[i]);
    for (size_t i = 0; !file && release && i < ARRAY_LENGTH(places); i++)
        file = finder_try(&wanted, "%s%s%s%s", paths->symfs ? paths->symfs : "", places[i][0],
                          release, places[i][1]);
    return file;
}

static code_address address_of_label(const struct elf_file *file, const char *name)
{
    struct symbol_table table = symbol_table_of(file, SHT_SYMTAB);
    for (uint32_t i = table.count; i-- > 0;) {
        struct symbol_entry entry = symbol_table_entry(&table, i);
        if (entry.section != SHN_UNDEF && (entry.type != STT_FUNC || !entry.size) &&
            text_equals(elf_string(table.names, entry.name), name))
            return entry.address;
    }
    return 0;
}

// Takes over `file`, which may be NULL. From here on the image has the file's addresses.
static bool adopt_vmlinux(struct image *image, struct elf_file *file)
{
    code_address base = address_of_label(file, base_symbol_of(image));
    if (!base) {
        elf_file_close(file);
        return false;
    }
    *(file->has_code ? &image->code_file : &image->debug_file) = file;
    image->bias = base;
    return true;
}

static bool adopt_chosen_vmlinux(struct image *image)
{
    const char *path = image->finder->paths->vmlinux;
    if (!path)
        return false;
    if (adopt_vmlinux(image, image_open_checked(image, path, true)))
        return true;
    image_set_problem(image, NOTE_MISSING_BINARY,
                      "%s: has no symbol %s; pass an unstripped vmlinux", path,
                      base_symbol_of(image));
    return false;
}

static bool name_slid_kernel(struct image *image)
{
    struct build_id id = recorded_kernel_build_id(image->kernel);
    struct wanted_file wanted = {build_id_bytes(&id), ROLE_DEBUG};
    bool is_chosen = adopt_chosen_vmlinux(image);
    if (!is_chosen && id.size)
        adopt_vmlinux(image, search_for_vmlinux(image, wanted.build_id));
    return use_kallsyms(image, KALLSYMS_CHOSEN) || (is_chosen && image_use_elf_symbols(image)) ||
           (!image->needs_whole_kallsyms && use_carried_kallsyms(image)) ||
           use_kallsyms(image, KALLSYMS_CACHED) || image_use_elf_symbols(image) ||
           use_kallsyms(image, KALLSYMS_RUNNING) || use_carried_kallsyms(image) ||
           (adopt_vmlinux(image, finder_download(image->finder, &wanted)) &&
            image_use_elf_symbols(image));
}

static const char *why_unnamed(struct image *image)
{
    if (!image->origin.base)
        return "its address was hidden from the recorder; set kernel.kptr_restrict=0 and record "
               "again, or pass that boot's --kallsyms";
    if (recorded_kernel_kallsyms(image->kernel, KALLSYMS_RUNNING)->list.lines.size)
        return "/proc/kallsyms hides its addresses; run as root or set kernel.kptr_restrict=0";
    return "no symbols of the recorded kernel are here; pass --kallsyms or --vmlinux";
}

void image_load_kernel(struct image *image)
{
    check_chosen_kallsyms(image);
    bool is_named = image->origin.base
                        ? name_slid_kernel(image)
                        : use_kallsyms(image, KALLSYMS_CHOSEN) || use_carried_kallsyms(image);
    const char *path = image->origin.path;
    if (!is_named) {
        image_set_problem(image, NOTE_MISSING_BINARY, "%s: %s", path, why_unnamed(image));
    } else if (!image->problem.code && !image->code_file) {
        image_set_problem(image, NOTE_MISSING_BINARY,
                          "%s: has names, but no instructions or loops; for those, pass --vmlinux",
                          path);
        image->is_problem_harmless = true;
    }
}

static bool copy_module_list(const struct image *image, enum kallsyms_source source,
                             struct kallsyms *list)
{
    SCOPED_FREE char *name = module_name(image->origin.path);
    *list = (struct kallsyms){0};
    if (source == KALLSYMS_RUNNING && !module_may_be_running(name, &image->origin.build_id))
        return false;
    return copy_module_lines(list, &recorded_kernel_kallsyms(image->kernel, source)->list, name,
                             image->origin.base);
}

static bool use_module_kallsyms(struct image *image, enum kallsyms_source source)
{
    if (!copy_module_list(image, source, &image->tables->module_kallsyms))
        return false;
    use_list(image, &image->tables->module_kallsyms,
             recorded_kernel_kallsyms(image->kernel, source)->path, image->origin.base);
    return true;
}

static bool use_carried_module_kallsyms(struct image *image)
{
    use_module_kallsyms(image, KALLSYMS_CARRIED);
    return use_later_kallsyms(image);
}

void image_load_module(struct image *image)
{
    if (image->origin.base)
        image_find_files(image);
    if (image->code_file || image->debug_file)
        image->bias = 0;
    // The cache keeps one list for each kernel, from whichever build of the module it met first.
    bool was_rebuilt =
        image->problem.code && text_equals(image->problem.code, NOTE_BUILD_ID_MISMATCH);
    image->is_problem_harmless =
        use_module_kallsyms(image, KALLSYMS_CHOSEN) ||
        (!image->needs_whole_kallsyms && use_carried_module_kallsyms(image)) ||
        image_use_elf_symbols(image) ||
        (!was_rebuilt && use_module_kallsyms(image, KALLSYMS_CACHED)) ||
        use_module_kallsyms(image, KALLSYMS_RUNNING) || use_carried_module_kallsyms(image);
    if (!image->code_file)
        image_set_problem(image, NOTE_MISSING_BINARY, "%s: the module's file was not found; %s",
                          image->origin.path,
                          image->is_problem_harmless ? "pass its folder as --debug-dir"
                                                     : "pass the recorded boot's --kallsyms");
}

// Where this boot has the image's offset zero; zero if it does not run the image.
static runtime_address running_base(const struct image *image)
{
    if (image->origin.kind == IMAGE_KERNEL)
        return kallsyms_address_of(&recorded_kernel_kallsyms(image->kernel, KALLSYMS_RUNNING)->list,
                                   base_symbol_of(image));
    SCOPED(kallsyms_deinit) struct kallsyms list = {0};
    return copy_module_list(image, KALLSYMS_RUNNING, &list) ? image->origin.base : 0;
}

struct bytes image_read_running_code(struct image *image, struct symbol function)
{
    static const char path[] = "/proc/kcore";
    if (!image->origin.base || function.size > MAX_RUNNING_FUNCTION_SIZE || access(path, R_OK) != 0)
        return (struct bytes){0};
    runtime_address base = running_base(image);
    uint8_t *bytes = arena_allocate(&image->tables->strings.arena, function.size, 1);
    bool was_read =
        base && kcore_read(path, base + (function.start - image->bias), bytes, function.size);
    return was_read ? (struct bytes){bytes, function.size} : (struct bytes){0};
}
