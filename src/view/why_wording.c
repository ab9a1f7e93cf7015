#include "view/why_wording.h"

#include "base/buffer.h"
#include "base/units.h"

#include <math.h>

enum {
    MOST_ACCESSES = 3,
    LEAST_PERCENT = 10,
    LEAST_TELLING_SPAN = 64 << 10 // by itself; a smaller one is in the nearest caches
};

const char *spot_pace_text(struct arena *arena, const struct spot *spot)
{
    const char *time =
        isnan(spot->ns_per_iteration) ? NULL : duration_text(arena, spot->ns_per_iteration);
    if (isnan(spot->trips))
        return time ? arena_format(arena, "%s an iteration", time) : "";
    const char *trips = spot->trips < 10 && spot->trips == floor(spot->trips)
                            ? arena_format(arena, "%.0f", spot->trips)
                            : amount_text(arena, spot->trips);
    return arena_format(arena, "%s iteration%s a pass%s%s%s", trips, spot->trips == 1 ? "" : "s",
                        time ? ", " : "", time ? time : "", time ? " each" : "");
}

static const char *movement_text(struct arena *arena, const struct spot_access *access)
{
    if (access->pattern == PATTERN_FIXED)
        return " at one address";
    if (access->pattern == PATTERN_SCATTERED)
        return " at addresses that come from data";
    if (access->pattern == PATTERN_CHASED)
        return " by following pointers";
    if (!access->has_stride)
        return access->pattern == PATTERN_SEQUENTIAL ? " in order"
               : access->pattern == PATTERN_STRIDED  ? " in equal steps"
                                                     : "";
    uint64_t step = magnitude(access->stride);
    return arena_format(arena, "%s in steps of %s", access->stride < 0 ? " backwards" : "",
                        size_text(arena, step));
}

static const char *named_access_text(struct arena *arena, const struct spot_access *access,
                                     const char *name)
{
    const char *movement = movement_text(arena, access);
    bool has_span = access->span && access->pattern != PATTERN_FIXED;
    if (!*movement && access->span < LEAST_TELLING_SPAN)
        return NULL;
    const char *verb = access->is_store ? access->is_load ? "updates" : "writes" : "reads";
    return arena_format(arena, "%s%s%s%s%s%s", verb, *name ? " " : "", name, movement,
                        has_span ? " over " : "", has_span ? size_text(arena, access->span) : "");
}

const char *access_text(struct arena *arena, const struct spot_access *access)
{
    return access->pattern == PATTERN_FIXED ? NULL : named_access_text(arena, access, "");
}

static void add_accesses(struct buffer *text, struct arena *arena, const struct spot *spot)
{
    SCOPED_VECTOR string_list parts = {0};
    vector_each(access, &spot->accesses) {
        const char *part = named_access_text(arena, access, access->name ? access->name : "memory");
        bool is_telling = (access->name && access->pattern != PATTERN_FIXED) || access->stride ||
                          access->samples * 100 >= spot->cost.samples * LEAST_PERCENT;
        bool is_new = part && is_telling;
        vector_each(earlier, &parts)
            is_new = is_new && strcmp(*earlier, part) != 0;
        if (is_new && parts.count < MOST_ACCESSES)
            vector_push(&parts, part);
    }
    for (size_t i = 0; i < parts.count; i++)
        buffer_add_format(text, "%s%s%s",
                          i == 0                 ? "It "
                          : i + 1 == parts.count ? ", and "
                                                 : ", ",
                          parts.items[i], i + 1 == parts.count ? ". " : "");
}

const char *spot_measurements_text(struct arena *arena, const struct spot *spot)
{
    SCOPED_BUFFER struct buffer text = {0};
    if (spot->is_mostly_unsampled)
        buffer_add_string(&text, "Between its samples the thread was mostly waiting or in the "
                                 "kernel, which was not sampled. ");
    if (spot->problem.code)
        buffer_add_string(&text, "Its code could not be read. ");
    else if (!spot->is_loop)
        buffer_add_string(&text, "This code is in no loop, so the cost is in how often it is "
                                 "called. ");
    if (spot->lanes > 1)
        buffer_add_format(&text, "It is vectorised, %u elements at a time. ", spot->lanes);
    else if (spot->unrolling > 1)
        buffer_add_format(&text, "It is unrolled %u times. ", spot->unrolling);
    add_accesses(&text, arena, spot);
    if (spot->samples_elsewhere &&
        spot->samples_elsewhere * 100 >= spot->cost.samples * LEAST_PERCENT)
        buffer_add_format(&text, "%.0f%% of its cost is in libraries or the kernel%s%s. ",
                          100 * (double)spot->samples_elsewhere / (double)spot->cost.samples,
                          spot->callee ? ", above all under " : "",
                          spot->callee ? spot->callee : "");
    return arena_copy(arena, buffer_string(&text), text.count - (text.count > 0));
}
