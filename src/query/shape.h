// What can be done to all stacks before anything looks at them.
#pragma once

#include "profile/profile.h"

enum stack_root {
    ROOT_NONE,
    ROOT_THREAD_NAME,
    ROOT_PROCESS,
    ROOT_THREAD
};

// All zeros leaves stacks as they were recorded.
struct stack_shape {
    int root;                  // enum stack_root
    string_list hidden, shown; // patterns: a frame stays if it fits a shown one and no hidden one
    bool folds_recursion;
};

// The locations that reshaped stacks need beside the recorded ones: see query/stand_ins.h.
struct stand_ins {
    uint32_t hidden;     // of samples that have no frame left; the others follow it
    uint32_t unselected; // of those that the selection does not take
    id_list roots;       // for each context, if stacks get roots
};

static inline bool image_is_stand_in(const struct profile *profile, uint32_t image)
{
    return image > IMAGE_ID_MISSING_CALLER &&
           image_set_origin(profile->images, image)->kind == IMAGE_UNMAPPED;
}

static inline bool shape_hides_frames(const struct stack_shape *shape)
{
    return shape->hidden.count || shape->shown.count;
}

static inline bool shape_changes_stacks(const struct stack_shape *shape)
{
    return shape->root || shape_hides_frames(shape) || shape->folds_recursion;
}
