#include "view/source_keys.h"

#include "query/positions.h"
#include "view/code_notes.h"

static struct source_position position_of(const struct key_sources *sources, uint32_t id)
{
    struct debug_location debug = sources->debug_locations[id];
    return sources->hides_inlining ? location_seen_from(debug, 0).position : debug.position;
}

// One header is in many images, under one name but not one pointer.
static uint64_t file_identity(struct key_sources *sources, uint32_t id)
{
    const char *file = position_of(sources, id).file;
    uint32_t *number = &map_entry(&sources->file_numbers, file)->number;
    if (file && !*number) {
        const char *pooled = string_pool_add_string(sources->profile->strings, file);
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
static void file_columns(struct table *table, struct key_sources *sources, uint32_t id)
{
    const char *file = IF_ROW(table, position_of(sources, id).file);
    path_column(table, NULL, "File", file ? file : "[unknown]");
    path_column(table, table_find_column(table, "file") ? NULL : "file", NULL, file);
}

static void line_columns(struct table *table, struct key_sources *sources, uint32_t id)
{
    file_columns(table, sources, id);
    number_column(table, "line", "Line", number_unless_zero(position_of(sources, id).line));
}

static uint64_t inlined_identity(struct key_sources *sources, uint32_t id)
{
    struct debug_location debug = sources->debug_locations[id];
    return innermost_function(&sources->innermost, sources->profile,
                              sources->profile->locations.items[key_location(sources, id)].function,
                              sources->hides_inlining ? location_seen_from(debug, 0).scope
                                                      : debug.scope);
}

static void inlined_columns(struct table *table, struct key_sources *sources, uint32_t id)
{
    const struct innermost_function *function =
        IF_ROW(table, innermost_named(&sources->innermost, sources->profile,
                                      inlined_identity(sources, id)));
    symbol_column(table, NULL, "Innermost function", function->label);
    symbol_column(table, "inline", NULL, function->name);
}

const struct sort_key source_line_key = {
    .name = "srcline",
    .perf_name = NULL,
    .meaning = ROWS_ARE_WITHIN_FUNCTIONS,
    .dimensions = 0,
    .identity = line_identity,
    .columns = line_columns,
};
const struct sort_key source_file_key = {
    .name = "srcfile",
    .perf_name = NULL,
    .meaning = ROWS_ARE_WITHIN_FUNCTIONS,
    .dimensions = 0,
    .identity = file_identity,
    .columns = file_columns,
};
const struct sort_key inlined_key = {
    .name = "inline",
    .perf_name = NULL,
    .meaning = ROWS_ARE_WITHIN_FUNCTIONS,
    .dimensions = 0,
    .identity = inlined_identity,
    .columns = inlined_columns,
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
    SCOPED_FREE struct debug_location *of_location = sources->debug_locations;
    sources->debug_locations =
        reallocate(NULL, frames->frames.count, sizeof *sources->debug_locations);
    for (uint32_t id = 0; id < frames->frames.count; id++)
        sources->debug_locations[id] =
            frame_place(frames, id, of_location[key_location(sources, id)]);
}

void key_sources_read_debug_info(struct key_sources *sources, const sort_key_list *keys,
                                 const struct selection *selection, struct notes *notes)
{
    bool needs_lines = false, needs_scopes = sources->hides_inlining || sources->frames;
    vector_each(key, keys) {
        needs_lines |= *key == &source_line_key || *key == &source_file_key || *key == &inlined_key;
        needs_scopes |= *key == &inlined_key;
    }
    if (!needs_lines)
        return;
    sources->debug_locations =
        selection_places(selection, needs_scopes ? DEBUG_NAMES : DEBUG_LINES);
    if (sources->frames)
        narrow_to_frames(sources);
    note_missing_lines(selection, notes);
}
