// Where in the source a profile's locations are.
#pragma once

#include "code/image/debug_info.h"
#include "query/selection.h"

// A place for each location; zeroed outside the selected objects, unless those may be callers.
// Free it.
struct debug_location *selection_places(const struct selection *selection,
                                        enum debug_detail detail);

// Runs a task for each of the functions, which may ask for that detail of it: see debug_info_run.
void run_with_debug_info(const struct profile *profile, const id_list *functions,
                         enum debug_detail detail, worker_task *task, void *context);

// The name of an inlined function as readers know it, in `strings`.
const char *scope_name(const struct debug_scope *scope, struct string_pool *strings);

// The same from a raw name, which may be NULL.
const char *readable_name(const char *raw_name, struct string_pool *strings);

// The same, but an image can tell that a name is Ada's. `image` may be NULL.
const char *readable_name_in(struct image *image, const char *raw_name,
                             struct string_pool *strings);

// The innermost position that is not in a system header, or else that in the function `depth` calls
// deep.
struct source_position users_position_within(struct debug_location place, uint32_t depth);

static inline struct source_position users_position(struct debug_location place)
{
    return users_position_within(place, 0);
}
