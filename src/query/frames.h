// Stacks as programmers think of them, with inlined calls as frames of their own.
//
// A location is one frame, of its function, and one more for each call that was inlined there. What
// a frame runs is a routine: one of the profile's functions, under the same id, or after those one
// that was met only inlined. A function's inlined copies and its own body are one routine.
#pragma once

#include "code/image/debug_info.h"
#include "query/selection.h"

struct frame {
    uint32_t location, routine;
    uint32_t depth : 31; // of its scope
    uint32_t is_inlined : 1;
};

struct frames {
    const struct profile *profile;
    uint32_t *firsts; // each location's first frame, which is its outermost; then the count
    struct debug_location *places; // of each location; NULL until they are needed
    VECTOR(struct frame) frames;
    VECTOR(struct function) inlined;                   // of their symbols, only the names are known
    VECTOR(const struct debug_scope *) inlined_scopes; // one copy of each
    struct name_cache *inlined_names;
    const char **inlined_marks; // each NULL until the first label
};

// Made once, on first use, since that reads debug information. Lasts as long as the selection.
const struct frames *selection_frames(const struct selection *selection);
void frames_deinit(struct frames *frames);

// Renumbers the inlined routines after a function was added to the profile.
void frames_note_new_function(struct frames *frames);

// As selection_places, also where inlining is hidden. They last as long as the frames.
const struct debug_location *frames_places(const struct selection *selection);

static inline size_t frames_routine_count(const struct frames *frames)
{
    return frames->profile->functions.count + frames->inlined.count;
}

static inline bool routine_is_function(const struct frames *frames, uint32_t routine)
{
    return routine < frames->profile->functions.count;
}

static inline const struct function *routine_entry(const struct frames *frames, uint32_t routine)
{
    return routine_is_function(frames, routine)
               ? &frames->profile->functions.items[routine]
               : &frames->inlined.items[routine - frames->profile->functions.count];
}

// As profile_function_leader.
static inline uint32_t routine_leader(const struct frames *frames, uint32_t routine)
{
    return routine_is_function(frames, routine) ? profile_function_leader(frames->profile, routine)
                                                : routine;
}

// As profile_function_name and profile_function_label. Only one thread may ask for labels.
const char *routine_name(const struct frames *frames, uint32_t routine);
const char *routine_label(const struct frames *frames, uint32_t routine);

// As debug_scope_type_arguments. The routine must have a name.
const char *routine_type_arguments(const struct frames *frames, uint32_t routine);

// Each works ahead on all workers: for routine_name, or for routine_label. NULL wants all routines.
void frames_name_routines(const struct frames *frames);
void frames_prepare_labels(const struct frames *frames, const bool *is_wanted);

static inline bool frame_is_inlined(const struct frames *frames, uint32_t frame)
{
    return frames->frames.items[frame].is_inlined;
}

// Whether a function is the one that its scope describes, and not a clone or one of several that
// were folded. Their names can differ: the symbol may be an alias, or be the only mangled one.
bool function_is_scope(const struct profile *profile, uint32_t id, const struct debug_scope *scope);

// Narrows the place of a frame's location to the frame: its own scope, and its line in that.
struct debug_location frame_place(const struct frames *frames, uint32_t frame,
                                  struct debug_location of_location);
