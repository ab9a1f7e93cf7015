#include "base/text.h"
#include "code/dwarf/file.h"
#include "code/files/find.h"

struct shared_link {
    const char *path;
    struct bytes id;
    bool is_build_id; // DWARF 5 has a checksum, which the shared file repeats in its own link
    bool is_in_shared_file;
};

static struct shared_link read_shared_link(const struct elf_file *elf)
{
    const struct elf_section *gnu = elf_file_section(elf, ".gnu_debugaltlink");
    const struct elf_section *section = gnu ? gnu : elf_file_section(elf, ".debug_sup");
    struct cursor cursor = cursor_over(section ? section->bytes : (struct bytes){0}, elf->swapped);
    cursor_take(&cursor, gnu ? 0 : sizeof(uint16_t)); // a version
    bool is_in_shared_file = !gnu && cursor_u8(&cursor);
    const char *path = cursor_string(&cursor);
    struct bytes id = gnu ? cursor_rest(&cursor) : cursor_take(&cursor, cursor_uleb128(&cursor));
    return (struct shared_link){
        .path = path, .id = id, .is_build_id = gnu, .is_in_shared_file = is_in_shared_file};
}

static struct elf_file *try_shared(struct shared_link link, const char *folder, const char *path)
{
    SCOPED_FREE char *whole = string_format("%s/%s", folder, path);
    struct elf_file *elf = elf_file_open(whole);
    if (!elf)
        return NULL;
    struct shared_link its = read_shared_link(elf);
    struct build_id wanted = build_id_from(link.id), checksum = build_id_from(its.id);
    if (link.is_build_id ? elf_file_is_build(elf, link.id)
                         : its.is_in_shared_file && build_id_equals(&checksum, &wanted))
        return elf;
    elf_file_close(elf);
    return NULL;
}

static struct elf_file *search_for_shared(void *referrer)
{
    const struct dwarf_file *file = referrer;
    struct shared_link link = read_shared_link(file->elf);
    struct finder *finder = file->context->finder;
    // A relative link starts where the file really is, not at its entry in .build-id.
    SCOPED_FREE char *folder = realpath(file->elf->path, NULL);
    if (folder)
        *strrchr(folder, '/') = '\0';
    const char *beside = folder ? folder : ".";
    struct elf_file *elf = try_shared(link, link.path[0] == '/' ? "" : beside, link.path);
    if (!elf && finder->paths->symfs)
        elf = try_shared(link, finder->paths->symfs, link.path);
    const char *in_root = strstr(link.path, "/.dwz/");
    for (size_t i = 0; !elf && in_root && i < finder->debug_roots.count; i++)
        elf = try_shared(link, finder->debug_roots.items[i], in_root + 1);
    if (!elf)
        elf = try_shared(link, beside, path_base_name(link.path));
    struct wanted_file wanted = {link.id, ROLE_DEBUG};
    if (!elf)
        elf = finder_search(finder, &wanted);
    return elf ? elf : finder_download(finder, &wanted);
}

static struct elf_file *open_shared(struct dwarf_file *file, struct shared_link link)
{
    struct elf_request request = {
        .key = file_key(file->context->image_key, ENTRY_SHARED_DEBUG, link.path),
        .expected_path = link.path,
        .search = search_for_shared,
        .context = file,
        .is_unverified = !link.id.size, // such a link could name any ELF file
    };
    return find_elf(file->context->finder, &request);
}

bool dwarf_has_shared_file(const struct dwarf_file *file)
{
    return *read_shared_link(file->elf).path;
}

struct dwarf_file *dwarf_shared_file(struct dwarf_file *file)
{
    if (once_begin(&file->shared_once)) {
        struct shared_link link = read_shared_link(file->elf);
        if (*link.path)
            file->shared = dwarf_file_adopt(file->context, open_shared(file, link), DWARF_ORDINARY);
        if (!*link.path)
            dwarf_report_damage(file, SECTION_INFO);
        else if (!file->shared)
            dwarf_report(file->context, NOTE_MISSING_DEBUG_FILE,
                         "%s: its shared debug file %s is missing or of another build, so some "
                         "inlined calls have no names; install it, or give --debug-dir",
                         file->elf->path, link.path);
        once_end(&file->shared_once);
    }
    return file->shared;
}
