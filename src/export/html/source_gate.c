#include "export/html/source_gate.h"

#include "base/text.h"
#include "code/source/shareable_source.h"

void source_gate_deinit(struct source_gate *gate)
{
    map_deinit(&gate->files);
    map_deinit(&gate->passed);
    string_pool_deinit(&gate->paths);
}

static const struct source_file *admitted(struct source_gate *gate, const struct listing *listing,
                                          const char *name)
{
    if (!name || gate->request->omits_source)
        return NULL;
    struct image *image = listing->analysis.image;
    const struct source_file *file = source_files_find(listing->annotator->sources, image, name);
    if (!file->path)
        return NULL;
    size_t known = gate->files.count;
    struct gated_file *gated = map_entry(&gate->files, file);
    if (gate->files.count > known)
        gated->obstacle = source_sharing_obstacle(gate->request->paths, image, name, file);
    return gated->obstacle ? NULL : file;
}

bool source_gate_admits(struct source_gate *gate, const struct listing *listing, const char *file)
{
    return admitted(gate, listing, file);
}

bool source_gate_pass(struct source_gate *gate, const struct listing *listing,
                      const struct listing_row *row)
{
    const struct source_file *file = admitted(gate, listing, row->file);
    if (file && source_file_line(file, row->line).size)
        map_intern(&gate->passed, (struct passed_line){
                                      string_pool_add_string(&gate->paths, file->path), row->line});
    return file;
}

// One note for all files that have the same obstacle, so that none goes unnamed.
static void note_left_out_files(const struct source_gate *gate, const char *obstacle,
                                struct notes *notes)
{
    SCOPED(string_pool_deinit) struct string_pool paths = {0};
    vector_each(file, &gate->files) {
        if (file->obstacle == obstacle)
            string_pool_add_string(&paths, file->key->path);
    }
    SCOPED_BUFFER struct buffer list = {0};
    vector_each(path, &paths.strings)
        buffer_add_format(&list, "%s%s", list.count ? ", " : "", path->text);
    notes_add(notes, NOTE_SOURCE_LEFT_OUT, 0, "source was left out: %s%s %s",
              paths.strings.count > 1 ? "each of " : "", buffer_string(&list), obstacle);
}

void source_gate_add_notes(const struct source_gate *gate, struct notes *notes)
{
    SCOPED_MAP MAP(struct { const char *key; }) obstacles = {0};
    vector_each(file, &gate->files) {
        if (file->obstacle)
            map_intern(&obstacles, file->obstacle);
    }
    vector_each(obstacle, &obstacles)
        note_left_out_files(gate, obstacle->key, notes);
    size_t lines = gate->passed.count, files = gate->paths.strings.count;
    if (lines)
        notes_add(notes, NOTE_SOURCE_INCLUDED, 0,
                  "the page holds %zu line%s of source from %zu file%s; --no-source leaves it out",
                  lines, plural_ending(lines), files, plural_ending(files));
}
