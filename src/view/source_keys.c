#include "view/source_keys.h"

#include "query/positions.h"
#include "view/code_notes.h"

static struct source_position position_of(const struct key_sources *sources, uint32_t id)
{
    struct debug_location place = sources->places[id];
    return sources->hides_inlining ? place_seen_from(place, 0).position : place.position;
}

// One header is in many images, under one name but not one pointer.
static uint64_t file_identity(struct key_sources *sources, uint32_t id)
{
    const char *file = position_of(sources, id).file;
    uint32_t *number = &map_entry(&sources->file_numbers, file)->number;
    if (file && !*number) {
        const char *pooled = string_pool_add_string(&sources->profile->strings, file);
        uint32_t first = 1 + map_intern(&sources->file_numbers, pooled);
        number = &map_entry(&sources->file_numbers, file)->number;
        *number = first;
    }
    return *number;
}

static uint64_t line_identity(struct key_sources *sources, uint32_t id)
{
    return file_identity(sources, id) << 32 | position_of(sources, id).line;
}

// With both keys, the file's field is there once.
static void add_file_columns(struct table *table)
{
    table_add_columns(table, {NULL, "File", CELL_PATH},
                      {table_find_column(table, "file") ? NULL : "file", NULL, CELL_PATH});
}

static void add_file(struct table *table, struct key_sources *sources, uint32_t id)
{
    const char *file = position_of(sources, id).file;
    table_add_cells(table, {.text = file ? file : "[unknown]"}, {.text = file});
}

static void add_line_columns(struct table *table)
{
    add_file_columns(table);
    table_add_columns(table, {"line", "Line", CELL_NUMBER});
}

static void add_line(struct table *table, struct key_sources *sources, uint32_t id)
{
    uint32_t line = position_of(sources, id).line;
    add_file(table, sources, id);
    table_add_cells(table, {.number = line ? line : NO_NUMBER});
}

static uint64_t inlined_identity(struct key_sources *sources, uint32_t id)
{
    struct debug_location place = sources->places[id];
    return innermost_function(&sources->innermost, sources->profile,
                              sources->profile->locations.items[key_location(sources, id)].function,
                              sources->hides_inlining ? place_seen_from(place, 0).scope
                                                      : place.scope);
}

static void add_inlined_columns(struct table *table)
{
    table_add_columns(table, {NULL, "Innermost function", CELL_SYMBOL},
                      {"inline", NULL, CELL_SYMBOL});
}

static void add_inlined(struct table *table, struct key_sources *sources, uint32_t id)
{
    const struct innermost_function *function =
        innermost_named(&sources->innermost, sources->profile, inlined_identity(sources, id));
    table_add_cells(table, {.text = function->label}, {.text = function->name});
}

const struct sort_key source_line_key = {
    "srcline", NULL, ROWS_ARE_PLACES, 0, line_identity, add_line_columns, add_line,
};
const struct sort_key source_file_key = {
    "srcfile", NULL, ROWS_ARE_PLACES, 0, file_identity, add_file_columns, add_file,
};
const struct sort_key inlined_key = {
    "inline", NULL, ROWS_ARE_PLACES, 0, inlined_identity, add_inlined_columns, add_inlined,
};

static void note_missing_lines(const struct selection *selection, struct notes *notes)
{
    const struct profile *profile = selection->profile;
    SCOPED_FREE struct cost *costs = selection_function_costs(selection);
    SCOPED_FREE uint64_t *samples = allocate(profile->images->images.count, sizeof *samples);
    for (size_t id = 0; id < profile->functions.count; id++)
        samples[profile->functions.items[id].image] += costs[id].samples;
    struct code_notes code_notes = code_notes_after(notes);
    for (uint32_t image = 0; image < profile->images->images.count; image++) {
        if (samples[image])
            code_notes_add_lines(&code_notes, profile_image(profile, image), samples[image]);
    }
}

static void narrow_to_frames(struct key_sources *sources)
{
    const struct frames *frames = sources->frames;
    SCOPED_FREE struct debug_location *of_location = sources->places;
    sources->places = reallocate(NULL, frames->frames.count, sizeof *sources->places);
    for (uint32_t id = 0; id < frames->frames.count; id++)
        sources->places[id] = frame_place(frames, id, of_location[key_location(sources, id)]);
}

void key_sources_read_places(struct key_sources *sources, const sort_key_list *keys,
                             const struct selection *selection, struct notes *notes)
{
    bool needs_lines = false, needs_scopes = sources->hides_inlining || sources->frames;
    vector_each(key, keys) {
        needs_lines |= *key == &source_line_key || *key == &source_file_key || *key == &inlined_key;
        needs_scopes |= *key == &inlined_key;
    }
    if (!needs_lines)
        return;
    sources->places = selection_places(selection, needs_scopes ? DEBUG_NAMES : DEBUG_LINES);
    if (sources->frames)
        narrow_to_frames(sources);
    note_missing_lines(selection, notes);
}
