#include "view/listing/subjects.h"

#include "base/text.h"
#include "query/match.h"
#include "query/positions.h"
#include "query/waits.h"
#include "view/listing/loop_subjects.h"

#include <inttypes.h>

enum {
    MOST_OVERLAPPING = 64
};

static int compare_subjects(const void *first, const void *second, void *function_costs)
{
    const struct listing_subject *a = first, *b = second;
    const struct cost *costs = function_costs;
    int order = cost_compare(costs[a->function], costs[b->function]);
    order = order ? order : COMPARE(a->function, b->function);
    return order || !a->inlined || !b->inlined ? order : strcmp(a->inlined, b->inlined);
}

size_t hottest_subjects(const struct selection *selection, struct row_limits limits,
                        subject_list *subjects)
{
    SCOPED_FREE struct cost *costs = selection_function_costs(selection);
    charge_waits_to_waiters(selection, costs);
    for (uint32_t id = 0; id < selection->profile->functions.count; id++) {
        if (costs[id].samples)
            vector_push(subjects, (struct listing_subject){id});
    }
    vector_sort_with(subjects, compare_subjects, costs);
    size_t all = subjects->count;
    for (subjects->count = 0; subjects->count < all; subjects->count++) {
        struct cost cost = costs[subjects->items[subjects->count].function];
        if (!row_limits_allow(limits, subjects->count,
                              cost_share(cost, selection_total(selection))))
            break;
    }
    return all - subjects->count;
}

// Replaces `subjects` by the sampled inlined functions that fit better than `best`, if any do.
static void match_inlined(const struct selection *selection, const char *pattern, enum match best,
                          subject_list *subjects)
{
    const struct profile *profile = selection->profile;
    SCOPED_FREE struct debug_location *debug_locations = selection_places(selection, DEBUG_NAMES);
    SCOPED_MAP MAP(struct { const struct debug_scope *key; }) scopes = {0};
    struct copy {
        const char *name;
        uint64_t function;
    };
    SCOPED_MAP MAP(struct { struct copy key; }) copies = {0};
    enum match to_beat = best;
    for (size_t id = 0; id < profile->locations.count; id++) {
        uint32_t function = profile->locations.items[id].function;
        for (const struct debug_scope *scope = debug_locations[id].scope; scope && scope->caller;
             scope = scope->caller) {
            if (!map_add(&scopes, scope))
                break;
            const char *raw_name = debug_scope_raw_name(scope);
            enum match match =
                match_name(pattern, raw_name, readable_name(raw_name, profile->strings));
            if (match <= to_beat || match < best)
                continue;
            if (match > best)
                subjects->count = 0;
            best = match;
            raw_name = string_pool_add_string(profile->strings, raw_name);
            size_t known = copies.count;
            if (map_intern(&copies, (struct copy){raw_name, function}) == known)
                vector_push(subjects, (struct listing_subject){function, raw_name});
        }
    }
}

struct error *matching_subjects(const struct selection *selection, const char *pattern,
                                subject_list *subjects)
{
    size_t earlier = subjects->count;
    TRY(subjects_at_line(selection, pattern, subjects));
    if (subjects->count > earlier)
        return NULL;
    SCOPED_VECTOR id_list functions = {0};
    SCOPED_VECTOR subject_list found = {0};
    enum match best = match_functions(selection, pattern, &functions);
    vector_each(function, &functions)
        vector_push(&found, (struct listing_subject){*function});
    // Looking at inlining means reading the debug information of every object.
    if (best < MATCH_LAST_COMPONENTS)
        match_inlined(selection, pattern, best, &found);
    if (!found.count)
        return match_error(selection, pattern);

    SCOPED_FREE struct cost *costs = selection_function_costs(selection);
    vector_sort_with(&found, compare_subjects, costs);
    vector_each(subject, &found)
        vector_push(subjects, *subject);
    return NULL;
}

void matching_copies(const struct selection *selection, const char *pattern, subject_list *subjects)
{
    SCOPED_VECTOR subject_list found = {0};
    match_inlined(selection, pattern, MATCH_SUBSTRING, &found);
    vector_each(subject, &found)
        vector_push(subjects, *subject);
}

void compilation_subjects(const struct selection *selection, uint32_t function,
                          subject_list *subjects)
{
    const struct profile *profile = selection->profile;
    SCOPED_FREE struct cost *costs = selection_function_costs(selection);
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        if (id == function ||
            (costs[id].samples && profile_function_leader(profile, id) == function))
            vector_push(subjects, (struct listing_subject){id});
    }
    vector_sort_with(subjects, compare_subjects, costs);
}

static int compare_starts(const void *first, const void *second)
{
    const struct function *a = *(const struct function *const *)first;
    const struct function *b = *(const struct function *const *)second;
    return a->image != b->image ? COMPARE(a->image, b->image)
                                : COMPARE(a->symbol.start, b->symbol.start);
}

struct error *check_overlap(const struct profile *profile, const subject_list *subjects)
{
    SCOPED_VECTOR VECTOR(const struct function *) functions = {0};
    vector_each(subject, subjects)
        vector_push(&functions, &profile->functions.items[subject->function]);
    vector_sort(&functions, compare_starts);

    const struct function *open[MOST_OVERLAPPING];
    size_t open_count = 0;
    vector_each(each, &functions) {
        const struct function *next = *each;
        size_t kept = 0;
        for (size_t i = 0; i < open_count; i++) {
            uint64_t distance = next->symbol.start - open[i]->symbol.start;
            if (open[i]->image == next->image && distance && distance < open[i]->symbol.size)
                open[kept++] = open[i];
        }
        if (kept == MOST_OVERLAPPING)
            return error_create("%s: over %d functions share the code at %#" PRIx64
                                ", which would be listed under each; name fewer, or raise "
                                "--percent-limit",
                                profile_image_path(profile, next->image), MOST_OVERLAPPING,
                                next->symbol.start);
        open[kept] = next;
        open_count = kept + 1;
    }
    return NULL;
}
