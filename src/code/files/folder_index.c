#include "code/files/folder_index.h"

#include "base/file.h"
#include "base/text.h"
#include "code/elf/elf_file.h"

#include <dirent.h>
#include <unistd.h>

enum {
    MAX_ENTRIES = 20000 // below one folder, which take about a tenth of a second
};

// Spares elf_file_open from inflating every compressed file.
static bool starts_as_elf(const char *path)
{
    struct stat status;
    char magic[SELFMAG];
    SCOPED_CLOSE int descriptor = file_open_regular(path, &status);
    return descriptor >= 0 && read(descriptor, magic, SELFMAG) == SELFMAG &&
           memcmp(magic, ELFMAG, SELFMAG) == 0;
}

static void add_file(struct folder_index *index, const char *path)
{
    struct elf_file *file = starts_as_elf(path) ? elf_file_open(path) : NULL;
    if (file && file->build_id.size)
        vector_push(&index->files, (struct indexed_file){build_id_from(file->build_id), path});
    elf_file_close(file);
}

// Breadth first, and through no link to a folder.
static void add_tree(struct folder_index *index, const char *top)
{
    struct stat status, root;
    if (stat(top, &status) != 0 || (stat("/", &root) == 0 && file_is_same(&status, &root)))
        return;
    SCOPED_VECTOR string_list paths = {0};
    vector_push(&paths, top);
    for (size_t next = 0; next < paths.count; next++) {
        const char *path = paths.items[next];
        if (next && (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode))) {
            add_file(index, path);
            continue;
        }
        DIR *folder = opendir(path);
        if (!folder)
            continue;
        size_t first = paths.count;
        for (const struct dirent *entry; paths.count < MAX_ENTRIES && (entry = readdir(folder));) {
            if (entry->d_name[0] != '.' || text_equals(entry->d_name, ".debug") ||
                text_equals(entry->d_name, ".libs"))
                vector_push(&paths, arena_format(&index->arena, "%s/%s", path, entry->d_name));
        }
        closedir(folder);
        qsort(paths.items + first, paths.count - first, sizeof *paths.items, compare_strings);
    }
}

void folder_index_read(struct folder_index *index, const struct search_paths *paths)
{
    if (!once_begin(&index->once))
        return;
    vector_each(folder, &paths->debug_dirs)
        add_tree(index, *folder);
    if (paths->symfs)
        add_tree(index, paths->symfs);
    once_end(&index->once);
}

void folder_index_deinit(struct folder_index *index)
{
    vector_deinit(&index->files);
    arena_deinit(&index->arena);
}
