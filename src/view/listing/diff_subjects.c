#include "view/listing/diff_subjects.h"

#include "base/text.h"
#include "query/match.h"
#include "query/positions.h"

struct candidates {
    subject_list found;
    enum match match;
};

static struct candidates find_candidates(const struct selection *selection, const char *symbol)
{
    struct candidates candidates = {0};
    error_destroy(matching_subjects(selection, symbol, &candidates.found));
    const char *inlined = candidates.found.count ? candidates.found.items->inlined : NULL;
    SCOPED_VECTOR id_list functions = {0};
    // An inlined function may lack its mangled name, so how well that fits says little.
    candidates.match =
        inlined ? MINIMUM(match_name(symbol, inlined,
                                     readable_name(inlined, selection->profile->strings)),
                          MATCH_LAST_COMPONENTS)
                : match_functions(selection, symbol, &functions);
    return candidates;
}

static void add_subject(diff_subject_list *subjects, uint32_t counterpart, uint32_t build,
                        struct listing_subject code)
{
    vector_push(subjects,
                (struct diff_subject){.counterpart = counterpart, .build = build, .code = code});
}

// A name that fits in one build stands for its counterpart in all.
static void choose_functions(struct counterparts *counterparts, uint32_t number,
                             const bool *is_wanted, diff_subject_list *subjects)
{
    struct build *build = &counterparts->builds.items[number];
    const struct profile *profile = build->selection->profile;
    build->chosen = allocate_ids(profile->locations.count);
    for (size_t id = 0; id < profile->locations.count; id++) {
        uint32_t counterpart = build->counterpart_of[profile->locations.items[id].function];
        build->chosen[id] = is_wanted[counterpart] ? counterpart : NO_ID;
    }
    for (uint32_t function = 0; function < profile->functions.count; function++) {
        if (is_wanted[build->counterpart_of[function]])
            add_subject(subjects, build->counterpart_of[function], number,
                        (struct listing_subject){function});
    }
}

static void choose_inlined(struct counterparts *counterparts, uint32_t number,
                           const subject_list *copies, diff_subject_list *subjects)
{
    struct build *build = &counterparts->builds.items[number];
    const struct profile *profile = build->selection->profile;
    SCOPED_MAP MAP(struct {
        const char *key; // pooled
    }) names = {0};
    vector_each(copy, copies) {
        map_entry(&names, copy->inlined);
        add_subject(subjects,
                    counterpart_of_inlined(counterparts, build, copy->function, copy->inlined),
                    number, *copy);
    }
    SCOPED_FREE struct debug_location *places = selection_places(build->selection, DEBUG_NAMES);
    for (size_t id = 0; id < profile->locations.count; id++) {
        for (const struct debug_scope *scope = places[id].scope; scope && scope->caller;
             scope = scope->caller) {
            const char *name = debug_scope_raw_name(scope);
            if (name && map_find(&names, string_pool_add_string(profile->strings, name)))
                build->chosen[id] = counterpart_of_inlined(
                    counterparts, build, profile->locations.items[id].function, name);
        }
    }
}

static int compare_subjects(const void *first, const void *second)
{
    const struct diff_subject *a = first, *b = second;
    int order = COMPARE(a->counterpart, b->counterpart);
    order = order ? order : COMPARE(a->build, b->build);
    order = order ? order : COMPARE(a->code.function, b->code.function);
    return order ? order : text_compare(a->code.inlined, b->code.inlined);
}

void choose_diff_subjects(struct counterparts *counterparts, const char *symbol, bool joins_copies,
                          diff_subject_list *subjects)
{
    const struct build *builds = counterparts->builds.items;
    size_t count = counterparts->builds.count;
    SCOPED_FREE struct candidates *all = allocate(count, sizeof *all);
    enum match best = MATCH_NONE;
    for (size_t build = 0; build < count; build++) {
        all[build] = find_candidates(builds[build].selection, symbol);
        best = MAXIMUM(best, all[build].match);
    }
    SCOPED_FREE bool *is_wanted = allocate(counterparts->functions.count, sizeof *is_wanted);
    for (size_t build = 0; build < count; build++) {
        vector_each(found, &all[build].found) {
            if (!found->inlined && all[build].match == best)
                is_wanted[builds[build].counterpart_of[found->function]] = true;
        }
        vector_keep_if(found, &all[build].found,
                       found->inlined && all[build].match >= MINIMUM(best, MATCH_LAST_COMPONENTS));
        if (joins_copies && !all[build].found.count)
            matching_copies(builds[build].selection, symbol, &all[build].found);
    }
    for (uint32_t build = 0; build < count; build++) {
        choose_functions(counterparts, build, is_wanted, subjects);
        if (all[build].found.count)
            choose_inlined(counterparts, build, &all[build].found, subjects);
        vector_deinit(&all[build].found);
    }
    vector_sort(subjects, compare_subjects);
}

size_t count_diff_functions(const diff_subject_list *subjects)
{
    size_t count = 0;
    vector_each(subject, subjects)
        count += subject == subjects->items || subject->counterpart != subject[-1].counterpart;
    return count;
}
