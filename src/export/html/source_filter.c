#include "export/html/source_filter.h"

#include "base/text.h"
#include "code/source/shareable_source.h"

void source_filter_init(struct source_filter *filter, const struct html_request *request)
{
    *filter = (struct source_filter){request, source_files_create(request->paths)};
}

void source_filter_deinit(struct source_filter *filter)
{
    source_files_destroy(filter->sources);
    map_deinit(&filter->files);
    map_deinit(&filter->included);
    string_pool_deinit(&filter->paths);
}

static const struct source_file *allowed_file(struct source_filter *filter, struct image *image,
                                              const char *name)
{
    if (!name || filter->request->omits_source)
        return NULL;
    const struct source_file *file = source_files_find(filter->sources, image, name);
    if (!file->path)
        return NULL;
    size_t known = filter->files.count;
    struct checked_file *checked = map_entry(&filter->files, file);
    if (filter->files.count > known)
        checked->obstacle = source_sharing_obstacle(filter->request->paths, image, name, file);
    return checked->obstacle ? NULL : file;
}

bool source_filter_allows(struct source_filter *filter, struct image *image, const char *file)
{
    return allowed_file(filter, image, file);
}

bool source_filter_include(struct source_filter *filter, struct image *image, const char *name,
                           uint32_t line)
{
    const struct source_file *file = allowed_file(filter, image, name);
    if (file && source_file_line(file, line).size)
        map_intern(
            &filter->included,
            (struct included_line){string_pool_add_string(&filter->paths, file->path), line});
    return file;
}

// One note for all files that have the same obstacle, so that none goes unnamed.
static void note_left_out_files(const struct source_filter *filter, const char *obstacle,
                                struct notes *notes)
{
    SCOPED(string_pool_deinit) struct string_pool paths = {0};
    vector_each(file, &filter->files) {
        if (file->obstacle == obstacle)
            string_pool_add_string(&paths, file->key->path);
    }
    SCOPED_BUFFER struct buffer list = {0};
    vector_each(path, &paths.strings)
        buffer_add_format(&list, "%s%s", list.count ? ", " : "", path->text);
    notes_add(notes, NOTE_SOURCE_LEFT_OUT, 0, "source was left out: %s%s %s",
              paths.strings.count > 1 ? "each of " : "", buffer_string(&list), obstacle);
}

void source_filter_add_notes(const struct source_filter *filter, struct notes *notes)
{
    SCOPED_MAP MAP(struct { const char *key; }) obstacles = {0};
    vector_each(file, &filter->files) {
        if (file->obstacle)
            map_intern(&obstacles, file->obstacle);
    }
    vector_each(obstacle, &obstacles)
        note_left_out_files(filter, obstacle->key, notes);
    size_t lines = filter->included.count, files = filter->paths.strings.count;
    if (lines)
        notes_add(notes, NOTE_SOURCE_INCLUDED, 0,
                  "the page holds %zu line%s of source from %zu file%s; --no-source leaves it out",
                  lines, plural_ending(lines), files, plural_ending(files));
}
