#include "query/frames.h"

#include "base/text.h"
#include "base/workers.h"
#include "code/image/function_names.h"
#include "query/positions.h"
#include "query/scope_marks.h"

// Static functions of one name differ in where they are declared.
struct declaration {
    const char *raw_name, *file;
    uint32_t line, image;
    uint64_t instance;
};

typedef MAP(struct {
    struct declaration key;
    uint32_t routine_after; // the routine plus one
}) declaration_map;

static uint32_t *routine_slot(declaration_map *known, const struct profile *profile, uint32_t image,
                              const struct debug_scope *scope)
{
    const char *name = debug_scope_raw_name(scope);
    struct source_position declared = debug_scope_declaration(scope);
    struct declaration key = {.raw_name =
                                  name ? string_pool_add_string(profile->strings, name) : NULL,
                              .file = declared.file,
                              .line = declared.line,
                              .image = image,
                              .instance = debug_scope_names(scope).instance};
    return &map_entry(known, key)->routine_after;
}

bool function_is_scope(const struct profile *profile, uint32_t id, const struct debug_scope *scope)
{
    const struct function *function = &profile->functions.items[id];
    const char *raw_name = function->symbol.raw_name, *of_scope = debug_scope_raw_name(scope);
    if (!raw_name || !of_scope || text_equals(raw_name, of_scope))
        return raw_name && of_scope;
    if (strchr(raw_name, '.')) // only a variant of it
        return false;
    SCOPED_VECTOR string_list folded = {0};
    image_list_folded(profile_image(profile, function->image), &function->symbol, profile->strings,
                      &folded);
    return !folded.count;
}

// A function stands for its inlined copies too.
static void declare_functions(declaration_map *known, const struct profile *profile,
                              const struct debug_location *places)
{
    uint32_t last = NO_ID;
    vector_each(location, &profile->locations) {
        struct debug_location place = places[vector_index(&profile->locations, location)];
        if (!place.scope || location->function == last)
            continue;
        last = location->function;
        const struct debug_scope *scope = location_seen_from(place, 0).scope;
        uint32_t leader = profile_function_leader(profile, last);
        if (!function_is_scope(profile, leader, scope))
            continue;
        uint32_t *slot = routine_slot(known, profile, location->image, scope);
        *slot = *slot ? *slot : leader + 1;
    }
}

static uint32_t routine_of(struct frames *frames, declaration_map *known, uint32_t image,
                           const struct debug_scope *scope)
{
    uint32_t *slot = routine_slot(known, frames->profile, image, scope);
    if (!*slot) {
        vector_push(&frames->inlined,
                    (struct function){{.raw_name = debug_scope_raw_name(scope)}, image});
        vector_push(&frames->inlined_scopes, scope);
        *slot = frames_routine_count(frames);
    }
    return *slot - 1;
}

// gcc splits a function in two, and may then inline one part into the other. No call was written.
static bool is_rejoined(const struct debug_scope *scope)
{
    uint32_t line = debug_scope_declaration(scope).line;
    return scope->call.line == line && line == debug_scope_declaration(scope->caller).line &&
           text_compare(debug_scope_raw_name(scope), debug_scope_raw_name(scope->caller)) == 0;
}

// Follows the location's outermost frame.
static void add_inlined(struct frames *frames, declaration_map *known, uint32_t location,
                        const struct debug_scope *scope)
{
    uint32_t image = frames->profile->locations.items[location].image;
    size_t first = frames->frames.count, count = 0;
    for (const struct debug_scope *at = scope; at->caller; at = at->caller)
        count += !is_rejoined(at);
    frames->frames.count += count;
    vector_reserve(&frames->frames, frames->frames.count);
    uint32_t depth = scope->depth;
    for (; scope->caller; scope = scope->caller) {
        if (is_rejoined(scope))
            continue;
        frames->frames.items[first + --count] =
            (struct frame){.location = location,
                           .routine = routine_of(frames, known, image, scope),
                           .depth = depth,
                           .is_inlined = true};
        depth = scope->caller->depth;
    }
    frames->frames.items[first - 1].depth = depth;
}

static void mark_call(const struct profile *profile, const bool *is_part, uint32_t callers,
                      uint32_t callee, uint32_t *owners_after)
{
    uint32_t function = profile->locations.items[callee].function;
    if (is_part[function] && callers != NO_CALLERS)
        owners_after[profile->stacks.items[callers].location] =
            profile->functions.items[function].leader_after;
}

// For each location that calls an "f.part.0", one more than `f`. NULL if there are no such parts.
static uint32_t *find_calls_of_parts(const struct profile *profile)
{
    SCOPED_FREE bool *is_part = allocate(profile->functions.count, sizeof *is_part);
    bool has_parts = false;
    vector_each(function, &profile->functions) {
        const char *raw_name = function->symbol.raw_name;
        if (function->leader_after && raw_name && strstr(raw_name, ".part."))
            has_parts = is_part[vector_index(&profile->functions, function)] = true;
    }
    if (!has_parts)
        return NULL;
    uint32_t *owners_after = allocate(profile->locations.count, sizeof *owners_after);
    for (size_t id = NO_CALLERS + 1; id < profile->stacks.count; id++)
        mark_call(profile, is_part, profile->stacks.items[id].parent,
                  profile->stacks.items[id].location, owners_after);
    vector_each(tally, &profile->tallies)
        mark_call(profile, is_part, tally->callers, tally->location, owners_after);
    return owners_after;
}

static void build_frames(struct frames *frames, const struct selection *selection)
{
    const struct profile *profile = frames->profile = selection->profile;
    size_t count = profile->locations.count;
    frames->firsts = reallocate(NULL, count + 1, sizeof *frames->firsts);
    if (!selection->hides_inlining)
        frames->places = selection_places(selection, DEBUG_NAMES);
    const struct debug_location *places = frames->places;
    SCOPED_MAP declaration_map known = {0};
    if (places)
        declare_functions(&known, profile, places);
    SCOPED_FREE uint32_t *owners_after = places ? find_calls_of_parts(profile) : NULL;
    vector_reserve(&frames->frames, count);
    for (uint32_t location = 0; location < count; location++) {
        frames->firsts[location] = frames->frames.count;
        vector_push(
            &frames->frames,
            (struct frame){location, profile_function_leader(
                                         profile, profile->locations.items[location].function)});
        if (places && places[location].scope)
            add_inlined(frames, &known, location, places[location].scope);
        // gcc inlines the first tests of `f`, and those call the rest. That is one call of `f`.
        if (owners_after && frame_is_inlined(frames, frames->frames.count - 1) &&
            owners_after[location] == vector_last(&frames->frames)->routine + 1)
            frames->frames.count--;
    }
    frames->firsts[count] = frames->frames.count;
    frames->inlined_names =
        name_cache_create(profile->images, frames->inlined.items, frames->inlined.count);
    frames->inlined_marks = allocate(frames->inlined.count, sizeof *frames->inlined_marks);
}

const struct frames *selection_frames(const struct selection *selection)
{
    if (!selection->frames->profile)
        build_frames(selection->frames, selection);
    return selection->frames;
}

const struct debug_location *frames_places(const struct selection *selection)
{
    if (!selection_frames(selection)->places)
        selection->frames->places = selection_places(selection, DEBUG_INLINING);
    return selection->frames->places;
}

void frames_deinit(struct frames *frames)
{
    free(frames->places);
    free(frames->firsts);
    free(frames->frames.items);
    free(frames->inlined.items);
    free(frames->inlined_scopes.items);
    name_cache_destroy(frames->inlined_names);
    free(frames->inlined_marks);
    *frames = (struct frames){0};
}

void frames_note_new_function(struct frames *frames)
{
    vector_each(frame, &frames->frames)
        frame->routine += frame->routine >= frames->profile->functions.count - 1;
}

const char *routine_name(const struct frames *frames, uint32_t routine)
{
    return routine_is_function(frames, routine)
               ? profile_function_name(frames->profile, routine)
               : name_cache_name(frames->inlined_names, routine - frames->profile->functions.count);
}

const char *routine_type_arguments(const struct frames *frames, uint32_t routine)
{
    const struct function *function = routine_entry(frames, routine);
    struct image *image = profile_image(frames->profile, function->image);
    const struct debug_scope *scope =
        routine_is_function(frames, routine)
            ? location_seen_from(debug_info_location(image, function->symbol.start), 0).scope
            : frames->inlined_scopes.items[routine - frames->profile->functions.count];
    return scope ? debug_scope_type_arguments(scope, routine_name(frames, routine)) : NULL;
}

struct naming {
    const struct frames *frames;
    const uint32_t *routines;
    bool wants_labels;
};

static void name_slice(void *context, struct slice slice)
{
    const struct naming *naming = context;
    const struct frames *frames = naming->frames;
    for (size_t i = slice.first; i < slice.end; i++) {
        if (naming->wants_labels && routine_is_function(frames, naming->routines[i]))
            name_cache_prepare_label(frames->profile->names, naming->routines[i]);
        else
            routine_name(frames, naming->routines[i]);
    }
}

static void name_routines(const struct frames *frames, const bool *is_wanted, bool wants_labels)
{
    enum {
        NAMES_PER_SLICE = 128
    };
    SCOPED_VECTOR id_list wanted = {0};
    for (uint32_t routine = 0; routine < frames_routine_count(frames); routine++) {
        if (!is_wanted || is_wanted[routine])
            vector_push(&wanted, routine);
    }
    workers_run_slices(
        (struct slicing){
            .jobs = frames->profile->jobs, .count = wanted.count, .slice_size = NAMES_PER_SLICE},
        name_slice,
        &(struct naming){.frames = frames, .routines = wanted.items, .wants_labels = wants_labels});
}

void frames_name_routines(const struct frames *frames)
{
    name_routines(frames, NULL, false);
}

void frames_prepare_labels(const struct frames *frames, const bool *is_wanted)
{
    name_routines(frames, is_wanted, true);
}

// Leaves a mark on every inlined routine, which is empty unless another has its name.
static void mark_inlined(const struct frames *frames)
{
    SCOPED_VECTOR id_list alike = {0};
    for (uint32_t id = 0; id < frames->inlined.count; id++) {
        frames->inlined_marks[id] = "";
        if (frames->inlined.items[id].symbol.raw_name)
            vector_push(&alike, id);
    }
    keep_lookalikes(frames->inlined_names, &alike);
    SCOPED(scope_marks_deinit) struct scope_marks marks = {frames->profile->strings};
    vector_each(id, &alike)
        frames->inlined_marks[*id] = scope_mark(&marks, name_cache_name(frames->inlined_names, *id),
                                                frames->inlined_scopes.items[*id]);
}

const char *routine_label(const struct frames *frames, uint32_t routine)
{
    if (routine_is_function(frames, routine))
        return profile_function_label(frames->profile, routine);
    const char *name = routine_name(frames, routine);
    if (!name)
        return "[unnamed]";
    const char **mark = &frames->inlined_marks[routine - frames->profile->functions.count];
    if (!*mark)
        mark_inlined(frames);
    return **mark ? arena_format(&frames->profile->strings->arena, "%s [%s]", name, *mark) : name;
}

struct debug_location frame_place(const struct frames *frames, uint32_t frame,
                                  struct debug_location of_location)
{
    return location_seen_from(of_location, frames->frames.items[frame].depth);
}
