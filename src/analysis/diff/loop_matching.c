// An edit usually leaves the old build without its source text. Its loops then have the lines of
// their tests, where the new build's have those of their keywords:
//
//     3   for (;;) {              the new build's loop
//     4       x = next(x);
//     5       if (x == 0)         the old build's, and in both the line of the test
//     6           break;
//
// So a loop without text takes the statement of a loop with text that has the same test.
#include "analysis/diff/loop_matching.h"

#include "code/flow/loop_source.h"
#include "query/positions.h"

#define ANY_HEIGHT NO_ID

struct function_in_build {
    struct loop_matcher *matcher;
    uint32_t build, function;
};

static const struct build *build_of(struct function_in_build where)
{
    return &where.matcher->lines->counterparts->builds.items[where.build];
}

static struct image *image_of(struct function_in_build where)
{
    const struct profile *profile = build_of(where)->selection->profile;
    return profile_image(profile, profile->functions.items[where.function].image);
}

static struct matched_line match_location(struct function_in_build where,
                                          struct debug_location location)
{
    return match_line(where.matcher->lines, where.build, where.function, users_position(location));
}

static bool has_text(struct function_in_build where, const struct loop *loop)
{
    struct source_position at = users_position(loop->location);
    return at.line && find_trusted_text(where.matcher->lines, where.build, image_of(where), at);
}

static struct loop_clue clue_from(struct function_in_build where, struct debug_location test,
                                  uint32_t height)
{
    return (struct loop_clue){.test = match_location(where, test),
                              .counterpart = build_of(where)->counterpart_of[where.function],
                              .height = height};
}

// Nested loops can have their tests on one line, and then only their heights tell them apart.
static struct loop_clue clue_of_loop(struct function_in_build where, const struct loop *loop)
{
    uint32_t height = 0;
    for (uint32_t i = 1; i <= loop->inner_count; i++)
        height = MAXIMUM(height, loop[i].depth - loop->depth);
    return clue_from(where, loop_test_location(image_of(where), loop), height);
}

static void learn(struct function_in_build where, struct loop_clue clue, const struct loop *loop)
{
    if (!clue.test.file || map_find(&where.matcher->statements, clue))
        return;
    struct matched_line statement = match_location(where, loop->location);
    map_entry(&where.matcher->statements, clue)->statement = statement;
}

// Any `if` in a loop may be the test in a build without text, where it may also close a
// cycle that only the text shows to be no loop.
static void learn_from_function(struct function_in_build where)
{
    SCOPED(function_analysis_deinit) struct function_analysis analysis;
    function_analysis_init(&analysis, line_matcher_analyser(where.matcher->lines, where.build), 0,
                           where.function);
    const struct loop *loops = analysis.loops.loops.items;
    for (size_t id = analysis.loops.loops.count; id-- > 0;) {
        if (!has_text(where, &loops[id]))
            continue;
        struct loop_clue clue = clue_of_loop(where, &loops[id]);
        learn(where, clue, &loops[id]);
        clue.height = ANY_HEIGHT;
        learn(where, clue, &loops[id]);
    }
    for (uint32_t block = 0; block < analysis.graph.blocks.count; block++) {
        uint32_t id = analysis.loops.innermost[block];
        if (id == NO_ID || flow_at_end(&analysis.graph, block) != FLOW_CONDITIONAL ||
            !has_text(where, &loops[id]))
            continue;
        struct debug_location test = test_at_end(&analysis.graph, analysis.image, block).location;
        struct source_position at = users_position(test);
        const struct source_file *text =
            at.line ? find_trusted_text(where.matcher->lines, where.build, analysis.image, at)
                    : NULL;
        if (text && is_choice_line(text, at.line))
            learn(where, clue_from(where, test, ANY_HEIGHT), &loops[id]);
    }
}

static void learn_from_other_builds(struct function_in_build where)
{
    const struct counterparts *counterparts = where.matcher->lines->counterparts;
    uint32_t counterpart = build_of(where)->counterpart_of[where.function];
    if (!map_add(&where.matcher->examined, (uint64_t)counterpart))
        return;
    for (uint32_t build = 0; build < counterparts->builds.count; build++) {
        const struct build *other = &counterparts->builds.items[build];
        for (uint32_t id = other->first_function[counterpart]; id != NO_ID;
             id = other->next_function[id])
            if (!is_same_binary(build_of(where), where.function, other, id))
                learn_from_function((struct function_in_build){
                    .matcher = where.matcher, .build = build, .function = id});
    }
}

static struct matched_line find_statement(struct function_in_build where, const struct loop *loop)
{
    if (!loop->location.position.line || has_text(where, loop))
        return match_location(where, loop->location);
    learn_from_other_builds(where);
    struct loop_clue clue = clue_of_loop(where, loop);
    __auto_type known = map_find(&where.matcher->statements, clue);
    clue.height = ANY_HEIGHT;
    known = known ? known : map_find(&where.matcher->statements, clue);
    return known ? known->statement : match_location(where, loop->location);
}

// Each of a loop's inner loops asks for it, and finding it takes a look at all of those.
static struct matched_line statement_of(struct function_in_build where,
                                        const struct loop_forest *forest, const struct loop *loop)
{
    struct loop_in_build key = {.build = where.build,
                                .function = where.function,
                                .loop = vector_index(&forest->loops, loop)};
    __auto_type known = map_find(&where.matcher->found, key);
    if (known)
        return known->statement;
    struct matched_line statement = find_statement(where, loop);
    return map_entry(&where.matcher->found, key)->statement = statement;
}

// `for (…) for (…)` on one line is two statements. A macro's loops, or a library's that were
// inlined there, count as one.
static bool are_side_by_side(const struct loop *a, const struct loop *b)
{
    struct source_position first = users_position(a->location),
                           second = users_position(b->location);
    return first.line == second.line && first.column && second.column &&
           first.column < second.column;
}

bool match_loop(struct loop_matcher *matcher, uint32_t build, uint32_t function,
                const struct loop_forest *forest, const struct loop *loop,
                struct matched_loop *matched)
{
    struct function_in_build where = {.matcher = matcher, .build = build, .function = function};
    *matched = (struct matched_loop){statement_of(where, forest, loop)};
    for (const struct loop *outer = loop; matched->line.file && outer->parent != NO_ID;) {
        outer = &forest->loops.items[outer->parent];
        struct matched_line line = statement_of(where, forest, outer);
        if (memcmp(&line, &matched->line, sizeof line) != 0)
            continue;
        if (!are_side_by_side(outer, loop))
            return false;
        matched->rank++;
    }
    return true;
}

void loop_matcher_deinit(struct loop_matcher *matcher)
{
    map_deinit(&matcher->examined);
    map_deinit(&matcher->statements);
    map_deinit(&matcher->found);
}
