#include "code/files/debug_file.h"

#include "base/text.h"
#include "code/elf/inflate.h"

#include <isa-l/crc.h>

// A .gnu_debuglink section holds a file name, padding to four bytes, and that file's CRC-32.
struct debug_link {
    const struct elf_file *code;
    const char *name;
    uint32_t checksum;
    bool has_checksum;
};

static struct debug_link read_link(const struct elf_file *code)
{
    const struct elf_section *section = elf_file_section(code, ".gnu_debuglink");
    struct cursor cursor = cursor_over(section ? section->bytes : (struct bytes){0}, code->swapped);
    struct debug_link link = {code, cursor_string(&cursor)};
    cursor_take(&cursor, 3 - strlen(link.name) % 4);
    link.checksum = cursor_u32(&cursor);
    link.has_checksum = !cursor.overrun;
    return link;
}

static bool belongs_to(const struct debug_link *link, const struct elf_file *file)
{
    if (link->code->build_id.size && file->build_id.size)
        return elf_file_is_build(file, link->code->build_id);
    return link->has_checksum &&
           crc32_gzip_refl(0, file->bytes.data, file->bytes.size) == link->checksum;
}

static struct elf_file *try_folder(const struct debug_link *link, const char *root,
                                   const char *folder, const char *subfolder)
{
    struct wanted_file wanted = {.role = ROLE_DEBUG, .other_than = link->code};
    struct elf_file *file = finder_try(&wanted, "%s%s%s%s", root, folder, subfolder, link->name);
    if (file && belongs_to(link, file))
        return file;
    elf_file_close(file);
    return NULL;
}

static struct elf_file *try_beside(const struct debug_link *link, const char *folder)
{
    struct elf_file *file = try_folder(link, "", folder, "");
    return file ? file : try_folder(link, "", folder, ".debug/");
}

static struct elf_file *follow_link(const struct finder *finder, const struct debug_link *link,
                                    const char *path)
{
    SCOPED_FREE char *found_in =
        string_copy(link->code->path, path_folder_length(link->code->path));
    SCOPED_FREE char *ran_in = string_copy(path, path_folder_length(path));
    struct elf_file *file = try_beside(link, found_in);
    if (!file && !text_equals(found_in, ran_in))
        file = try_beside(link, ran_in);
    for (size_t i = 0; !file && i < finder->debug_roots.count; i++) {
        const char *root = finder->debug_roots.items[i];
        file = try_folder(link, root, ran_in[0] == '/' ? "" : "/", ran_in);
        if (!file && i < finder->paths->debug_dirs.count)
            file = try_folder(link, root, "/", "");
    }
    return file;
}

// Without a link, the debug file goes by the binary's name. Kernel modules' do so everywhere.
static struct elf_file *search_by_name(const struct finder *finder,
                                       const struct wanted_file *wanted, const char *path)
{
    static const char *const extensions[] = {".debug", ""};
    const char *module_extension = strstr(path_base_name(path), ".ko.");
    SCOPED_FREE char *plain =
        module_extension ? string_format("%.*s.ko", (int)(module_extension - path), path) : NULL;
    path = plain ? plain : path;
    struct elf_file *file = NULL;
    for (size_t i = 0; i < finder->debug_roots.count; i++)
        for (size_t j = 0; !file && j < ARRAY_LENGTH(extensions); j++) {
            const char *root = finder->debug_roots.items[i];
            file = finder_try(wanted, "%s/%s%s", root, path + (path[0] == '/'), extensions[j]);
            if (!file && i < finder->paths->debug_dirs.count)
                file = finder_try(wanted, "%s/%s%s", root, path_base_name(path), extensions[j]);
        }
    return file;
}

struct elf_file *find_debug_file(const struct finder *finder, const struct elf_file *code,
                                 const char *path)
{
    struct wanted_file wanted = {
        .build_id = code->build_id, .role = ROLE_DEBUG, .other_than = code};
    struct debug_link link = read_link(code);
    struct elf_file *file = finder_search(finder, &wanted);
    if (!file && link.has_checksum)
        file = follow_link(finder, &link, path);
    if (!file && code->build_id.size)
        file = search_by_name(finder, &wanted, path);
    return file;
}

struct elf_file *open_embedded_symbols(const struct elf_file *code)
{
    const struct elf_section *section = elf_file_section(code, ".gnu_debugdata");
    struct buffer content = {0};
    if (!section || !inflate_file(section->bytes, &content))
        return NULL;
    return elf_file_from_memory(code->path, content.items, content.count);
}
