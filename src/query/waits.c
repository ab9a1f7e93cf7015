#include "query/waits.h"

#include "base/text.h"
#include "format/wait.h"
#include "query/system_code.h"

#include <ctype.h>

enum ownership {
    OWNED_BY_NOBODY,   // a marker
    OWNED_BY_LANGUAGE, // the kernel, the C library, a standard library, or other code without a
                       // name
    OWNED_BY_STRIPPED, // the program's own file, where it has no name
    OWNED_BY_LIBRARY,  // another of the system's, whose names say more about the wait
    OWNED_BY_RUNTIME,
    OWNED_BY_PROGRAM,
    OWNED_BY_SCRIPT, // generated code, to which a runtime's own code is as the system's
};

// The innermost frames of a stack that are the program's own, and then NO_ID.
struct waiter {
    uint32_t frames[WAITER_DEPTH];
};

// Its code counts as the program's where it runs, but its helper threads wait as a runtime's do.
static bool is_node(const struct image_origin *origin)
{
    static const char *const names[] = {"node", "nodejs", "libnode.so*"};
    return TEXT_FITS_ANY(path_base_name(origin->path), text_matches, names);
}

static bool is_standard_routine(const struct frames *frames, uint32_t id)
{
    const struct function *routine = routine_entry(frames, id);
    return routine->symbol.raw_name &&
           is_standard_function(profile_image(frames->profile, routine->image),
                                routine_name(frames, id));
}

static enum ownership ownership_of(const struct frames *frames, uint32_t frame)
{
    uint32_t id = frames->frames.items[frame].routine;
    const struct function *routine = routine_entry(frames, id);
    const struct image_origin *origin = image_set_origin(frames->profile->images, routine->image);
    if (image_is_marker(routine->image) || image_is_stand_in(frames->profile, routine->image))
        return OWNED_BY_NOBODY;
    if (!routine->symbol.raw_name)
        return origin->kind == IMAGE_FILE && !is_system_image(origin) ? OWNED_BY_STRIPPED
                                                                      : OWNED_BY_LANGUAGE;
    if (is_standard_routine(frames, id))
        return OWNED_BY_LANGUAGE;
    if (is_system_image(origin))
        return origin->kind != IMAGE_FILE || is_language_library(origin) ? OWNED_BY_LANGUAGE
                                                                         : OWNED_BY_LIBRARY;
    if (is_runtime_image(origin) || is_node(origin))
        return OWNED_BY_RUNTIME;
    return origin->generated ? OWNED_BY_SCRIPT : OWNED_BY_PROGRAM;
}

// The frames that are most the program's own. Of this stack, those are `add` and `serve`:
//
//     __lll_lock_wait  pthread_mutex_lock  std::mutex::lock  add  serve  start_thread
static struct waiter waiter_of(const struct selection *selection, uint32_t callers)
{
    const struct frames *frames = selection_frames(selection);
    const struct waiter nobody = {{NO_ID, NO_ID, NO_ID}};
    struct waiter waiter = nobody;
    enum ownership best = OWNED_BY_LANGUAGE;
    size_t count = 0;
    for (; callers != NO_CALLERS; callers = selection->profile->stacks.items[callers].parent) {
        uint32_t location = selection->profile->stacks.items[callers].location;
        for (uint32_t frame = frames->firsts[location + 1]; frame-- > frames->firsts[location];) {
            enum ownership ownership = ownership_of(frames, frame);
            if (ownership > best) {
                best = ownership;
                waiter = nobody;
                count = 0;
            }
            if (ownership == best && count < WAITER_DEPTH)
                waiter.frames[count++] = frame;
        }
    }
    return waiter;
}

const struct series *selection_wait_series(const struct selection *selection, const char *name)
{
    vector_each(series, &selection->series) {
        if (series->event->times_waits && series->total.samples && text_equals(series->name, name))
            return series;
    }
    return NULL;
}

static bool is_in(const struct selection *selection, const struct series *series,
                  const struct tally *tally)
{
    return series &&
           selection_series_of(selection, tally) == vector_index(&selection->series, series);
}

static bool is_wait_for_cpu(const struct profile *profile, const struct tally *tally)
{
    uint32_t leaf = profile->locations.items[tally->location].function;
    return !text_compare(profile->functions.items[leaf].symbol.raw_name, wait_name(WAIT_CPU));
}

struct thread_times *times_of_threads(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    const struct series *wall = selection_wait_series(selection, WALL_EVENT);
    const struct series *off_cpu = selection_wait_series(selection, OFF_CPU_EVENT);
    struct thread_times *times = allocate(profile->contexts.count, sizeof *times);
    vector_each(tally, &profile->tallies) {
        struct thread_times *thread = &times[tally->context];
        double time = (double)tally->cost.period;
        if (is_in(selection, wall, tally)) {
            thread->running += time;
        } else if (is_in(selection, off_cpu, tally)) {
            thread->running -= time;
            *(is_wait_for_cpu(profile, tally) ? &thread->runnable : &thread->blocked) += time;
        }
    }
    return times;
}

struct wait_shares selection_wait_shares(const struct selection *selection)
{
    struct selection recorded = selection_as_recorded(selection);
    SCOPED_FREE struct thread_times *times = times_of_threads(&recorded);
    // Go passes one busy goroutine from thread to thread, and parks the others.
    const struct series *off_cpu = selection_wait_series(&recorded, OFF_CPU_EVENT);
    vector_each(tally, &recorded.profile->tallies) {
        if (is_in(&recorded, off_cpu, tally) && !is_wait_for_cpu(recorded.profile, tally) &&
            is_wait_of_runtime(&recorded, tally))
            times[tally->context].blocked -= (double)tally->cost.period;
    }
    struct wait_shares sum = {0};
    double weights = 0;
    for (size_t i = 0; i < selection->profile->contexts.count; i++) {
        struct thread_times thread = times[i];
        if (thread.running <= 0)
            continue;
        double weight = thread_running_share(thread);
        sum.blocked += weight * thread.blocked;
        sum.runnable += weight * thread.runnable;
        weights += thread.running;
    }
    return weights > 0 ? (struct wait_shares){sum.blocked / weights, sum.runnable / weights} : sum;
}

// Marks each context that ran for at least a twentieth as long as the busiest. Free it.
static bool *find_busy_threads(const struct selection *selection)
{
    const double least_share = 0.05;
    size_t count = selection->profile->contexts.count;
    SCOPED_FREE struct thread_times *times = times_of_threads(selection);
    double most = 0;
    for (size_t i = 0; i < count; i++)
        most = MAXIMUM(most, times[i].running);
    bool *is_busy = allocate(count, sizeof *is_busy);
    for (size_t i = 0; i < count; i++)
        is_busy[i] = times[i].running >= least_share * most;
    return is_busy;
}

static int compare_groups(const void *first, const void *second)
{
    const struct wait_group *a = first, *b = second;
    int order = COMPARE(b->is_programs, a->is_programs);
    order = order ? order : COMPARE(b->has_busy_thread, a->has_busy_thread);
    order = order ? order : cost_compare(a->cost, b->cost);
    order = order ? order : text_compare(a->key.pool, b->key.pool);
    order = order ? order : COMPARE(a->key.leaf, b->key.leaf);
    for (size_t i = 0; i < WAITER_DEPTH; i++)
        order = order ? order : text_compare(a->key.functions[i], b->key.functions[i]);
    order = order ? order : text_compare(a->key.file, b->key.file);
    return order ? order : COMPARE(a->key.line, b->key.line);
}

// "worker-*" for "worker-12".
static const char *pool_of(const struct profile *profile, const char *name)
{
    size_t length = name ? strlen(name) : 0;
    while (length > 0 && isdigit((uint8_t)name[length - 1]))
        length--;
    if (!name || !name[length])
        return name;
    SCOPED_FREE char *pattern = string_format("%.*s*", (int)length, name);
    return string_pool_add_string(profile->strings, pattern);
}

static void describe_waiter(const struct selection *selection, struct waiter waiter,
                            struct wait_key *key)
{
    const struct frames *frames = selection_frames(selection);
    struct string_pool *strings = selection->profile->strings;
    uint32_t first = waiter.frames[0];
    if (first == NO_ID)
        return;
    for (size_t i = 0; i < WAITER_DEPTH && waiter.frames[i] != NO_ID; i++) {
        uint32_t routine = frames->frames.items[waiter.frames[i]].routine;
        const char *name = routine_name(frames, routine);
        key->functions[i] =
            string_pool_add_string(strings, name ? name : routine_label(frames, routine));
    }
    struct debug_location place = frames_places(selection)[frames->frames.items[first].location];
    struct source_position position = frame_place(frames, first, place).position;
    key->file = position.file ? string_pool_add_string(strings, position.file) : NULL;
    key->line = position.line;
}

wait_groups selection_waits(const struct selection *shown)
{
    struct selection recorded = selection_as_recorded(shown), *selection = &recorded;
    const struct profile *profile = selection->profile;
    const struct series *off_cpu = selection_wait_series(selection, OFF_CPU_EVENT);
    SCOPED_FREE bool *is_busy = find_busy_threads(selection);
    SCOPED_MAP MAP(struct { uint64_t key; }) members = {0};
    uint64_t long_wait_for_cpu = (profile->activity.span.last - profile->activity.span.first) / 10;
    wait_groups groups = {0};
    vector_each(tally, &profile->tallies) {
        if (!is_in(selection, off_cpu, tally))
            continue;
        const char *name = profile->contexts.items[tally->context].thread_name;
        struct wait_key key = {.pool = pool_of(profile, name),
                               .leaf = profile->locations.items[tally->location].function};
        // Where a thread loses its CPU is chance.
        bool is_for_cpu = is_wait_for_cpu(profile, tally);
        struct waiter waiter = waiter_of(selection, is_for_cpu ? NO_CALLERS : tally->callers);
        describe_waiter(selection, waiter, &key);
        struct wait_group *group = map_entry(&groups, key);
        cost_add(&group->cost, tally->cost);
        group->thread_name = !group->threads || group->thread_name == name ? name : key.pool;
        uint32_t first = waiter.frames[0];
        group->has_busy_thread |= is_busy[tally->context];
        group->is_programs =
            is_for_cpu ? group->has_busy_thread && group->cost.period >= long_wait_for_cpu
                       : first != NO_ID &&
                             ownership_of(selection_frames(selection), first) >= OWNED_BY_PROGRAM;
        group->threads +=
            map_add(&members, (uint64_t)vector_index(&groups, group) << 32 | tally->context);
    }
    vector_sort(&groups, compare_groups);
    return groups;
}

static bool is_wait(const struct selection *selection, const struct tally *tally)
{
    const struct profile *profile = selection->profile;
    return selection->series.items->event->times_waits && profile->is_by_stack &&
           text_equals(profile_image_path(profile, profile->locations.items[tally->location].image),
                       WAITS_IMAGE);
}

bool is_wait_of_runtime(const struct selection *selection, const struct tally *tally)
{
    const struct frames *frames = selection_frames(selection);
    uint32_t frame = waiter_of(selection, tally->callers).frames[0];
    if (frame == NO_ID)
        return false;
    return ownership_of(frames, frame) == OWNED_BY_RUNTIME ||
           is_standard_routine(frames, frames->frames.items[frame].routine);
}

uint32_t location_of_waiter(const struct selection *selection, const struct tally *tally)
{
    const struct frames *frames = selection_frames(selection);
    uint32_t frame = waiter_of(selection, tally->callers).frames[0];
    return frame == NO_ID ? NO_ID : frames->frames.items[frame].location;
}

void charge_waits_to_waiters(const struct selection *selection, struct cost *function_costs)
{
    const struct location *locations = selection->profile->locations.items;
    vector_each(tally, &selection->profile->tallies) {
        if (!is_wait(selection, tally) || selection_series_of(selection, tally) != 0)
            continue;
        function_costs[locations[tally->location].function] = (struct cost){0};
        uint32_t waiter = location_of_waiter(selection, tally);
        if (waiter != NO_ID)
            cost_add(&function_costs[locations[waiter].function], tally->cost);
    }
}

struct cost *selection_costs_by_waiter(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    struct cost *costs = allocate(profile->locations.count, sizeof *costs);
    vector_each(tally, &profile->tallies) {
        if (selection_series_of(selection, tally) != 0)
            continue;
        uint32_t waiter = is_wait(selection, tally) && !is_wait_for_cpu(profile, tally)
                              ? location_of_waiter(selection, tally)
                              : NO_ID;
        cost_add(&costs[waiter == NO_ID ? tally->location : waiter], tally->cost);
    }
    return costs;
}
