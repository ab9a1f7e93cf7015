#include "code/flow/loop_source.h"

#include "code/flow/loop_test.h"
#include "code/flow/loop_text.h"
#include "code/generated.h"

enum {
    MAX_BODY_SAMPLES = 16
};

// Some of a loop's own instructions, spread evenly, that have a line.
struct samples {
    struct loop_test items[MAX_BODY_SAMPLES];
    uint32_t count;
};

static void sample_body(const struct loop_survey *survey, const struct loop *loop,
                        struct samples *samples)
{
    const uint32_t *blocks = survey->forest->members.items + loop->blocks.first;
    uint32_t stride = loop->own.instructions / MAX_BODY_SAMPLES + 1;
    samples->count = 0;
    for (uint32_t seen = 0; seen < loop->own.instructions; blocks++) {
        const struct flow_block *block = &survey->flow->blocks.items[*blocks];
        for (uint32_t i = block->first_instruction; i <= flow_block_last(block); i++) {
            if (seen++ % stride)
                continue;
            code_address address = survey->flow->instructions.items[i].address;
            samples->items[samples->count] =
                (struct loop_test){address, debug_info_place(survey->image, address)};
            samples->count += samples->items[samples->count].place.position.line > 0;
        }
    }
}

// A test can lie in a function that is inlined into the loop statement, such as operator!=. The
// loop belongs to the innermost function that also holds three quarters of its body.
static struct debug_place widen_to_body(struct debug_place place, const struct samples *body)
{
    for (; place_depth(place) > 0; place = place_caller(place)) {
        uint32_t within = 0;
        for (uint32_t i = 0; i < body->count; i++)
            within += shared_place_depth(body->items[i].place, place) == place_depth(place);
        if (within * 4 >= body->count * 3)
            break;
    }
    return place;
}

// How many samples in the function of `place` come before it (-1) or after it (1).
static uint32_t count_on_side(const struct samples *body, struct debug_place place, int side)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < body->count; i++)
        count += shared_place_depth(body->items[i].place, place) == place_depth(place) &&
                 compare_places(body->items[i].place, place) == side;
    return count;
}

// Takes the condition of a `do` loop, if there is one: it goes back, with no body after it.
static void prefer_last_test(const struct loop_survey *survey, const struct loop *loop,
                             const struct samples *body, struct loop_test *statement)
{
    for (uint32_t i = 0; i < MINIMUM(loop->latches.count, MAX_COMPARED_LATCHES); i++) {
        uint32_t latch = survey->forest->members.items[loop->latches.first + i];
        struct loop_test test = test_at_end(survey->flow, survey->image, latch);
        test.place = place_seen_from(test.place, place_depth(statement->place));
        if (flow_at_end(survey->flow, latch) == FLOW_CONDITIONAL &&
            test.place.scope == statement->place.scope && test.place.position.line &&
            !count_on_side(body, test.place, 1)) {
            *statement = test;
            return;
        }
    }
}

static struct earliest_test find_earliest_test(const struct loop_survey *survey,
                                               const struct loop *loop)
{
    const uint32_t *members = survey->forest->members.items;
    struct earliest_test earliest = {0};
    for (uint32_t i = 0; i < loop->exits.count; i++)
        consider_test(&earliest,
                      test_at_end(survey->flow, survey->image, members[loop->exits.first + i]));
    // A loop without a condition shows its statement only in the jump back, if at all.
    for (uint32_t i = 0; i < loop->latches.count; i++) {
        uint32_t latch = members[loop->latches.first + i];
        if (flow_at_end(survey->flow, latch) == FLOW_CONDITIONAL ||
            flow_at_end(survey->flow, latch) == FLOW_JUMP)
            consider_test(&earliest, test_at_end(survey->flow, survey->image, latch));
    }
    return earliest;
}

static bool are_on_one_line(struct debug_place a, struct debug_place b)
{
    return a.scope == b.scope && a.position.file == b.position.file &&
           a.position.line == b.position.line;
}

// Only the loop's own lines say whether its file is too short, so that its place is the same
// whatever else is studied.
static const struct source_file *find_text(const struct loop_survey *survey,
                                           struct source_position at, const struct samples *body)
{
    if (!survey->files || !at.file)
        return NULL;
    for (uint32_t i = 0; i < body->count; i++)
        if (body->items[i].place.position.file == at.file)
            at.line = MAXIMUM(at.line, body->items[i].place.position.line);
    return source_files_find_reaching(survey->files, survey->image, at.file, at.line);
}

// The loop statement that the text shows at or around `place`; `place` itself if it shows none.
static struct debug_place find_in_text(const struct loop_survey *survey, struct debug_place place,
                                       const struct samples *body, bool *is_choice)
{
    const struct source_file *file = find_text(survey, place.position, body);
    if (!file || file->problem.code)
        return place;
    uint32_t line = find_loop_keyword(file, place.position.line,
                                      place.scope ? debug_scope_declaration(place.scope).line : 0);
    if (!line || line == place.position.line)
        return place;
    *is_choice = is_choice_line(file, place.position.line);
    place.position =
        (struct source_position){place.position.file, line, .is_system = place.position.is_system};
    return place;
}

// A statement that belongs to an outer loop is not taken again: then this one comes from a macro,
// a goto or the compiler.
static void prefer_keyword(const struct loop_survey *survey, struct loop *loop,
                           const struct samples *body)
{
    struct debug_place keyword = find_in_text(survey, loop->place, body, &(bool){false});
    if (loop->parent == NO_ID ||
        !are_on_one_line(keyword, survey->forest->loops.items[loop->parent].place))
        loop->place = keyword;
}

// V8 heads each loop with its statement. Tests say nothing there: any check can leave the loop, to
// deoptimise, and the lines of inlined functions are not told from the function's own.
static bool is_from_v8(const struct image *image)
{
    const struct generated_code *code = image_origin(image)->generated;
    return code && code->dialect.is_from_v8;
}

void find_loop_statement(const struct loop_survey *survey, struct loop *loop)
{
    if (is_from_v8(survey->image)) {
        uint32_t first = survey->flow->blocks.items[loop->header].first_instruction;
        loop->statement = survey->flow->instructions.items[first].address;
        loop->place = debug_info_place(survey->image, loop->statement);
        return;
    }
    struct samples body;
    sample_body(survey, loop, &body);
    struct earliest_test earliest = find_earliest_test(survey, loop);
    bool has_test = earliest.test.place.position.line;
    for (uint32_t i = 0; !has_test && i < body.count; i++)
        consider_test(&earliest, body.items[i]);
    struct loop_test statement = earliest.test;
    if (!statement.place.position.line)
        return;
    statement.place = widen_to_body(place_seen_from(statement.place, earliest.depth), &body);
    if (count_on_side(&body, statement.place, -1) > MAX_STRAY_INSTRUCTIONS)
        prefer_last_test(survey, loop, &body, &statement);
    loop->statement = statement.address;
    loop->place = statement.place;
    prefer_keyword(survey, loop, &body);
}

// Its test is the loop statement of both, and ends both.
static bool shares_test_with_parent(const struct loop_survey *survey, const struct loop *loop,
                                    const struct loop *parent)
{
    if (parent->header == loop->header || compare_places(parent->place, loop->place) < 0)
        return false;
    uint32_t test = flow_instruction_at(survey->flow, loop->statement);
    const struct flow_block *block = &survey->flow->blocks.items[survey->flow->steps[test].block];
    bool leaves_parent = false;
    for (uint32_t i = 0; i < block->edge_count; i++)
        leaves_parent |= !loop_contains(
            survey->forest, loop->parent,
            survey->forest->innermost[survey->flow->edges.items[block->first_edge + i].to]);
    if (!leaves_parent)
        return false;
    struct samples body;
    sample_body(survey, parent, &body);
    return count_on_side(&body, loop->place, -1) <= MAX_STRAY_INSTRUCTIONS;
}

// Its test is that of whether to enter the loop inside it, and it steps its parent's counter.
static bool is_closed_by_inner_test(const struct loop_survey *survey, const struct loop *loop,
                                    const struct loop *parent)
{
    if (!loop->inner_count || !are_on_one_line(loop->place, loop[1].place) ||
        are_on_one_line(loop->place, parent->place))
        return false;
    struct samples body;
    sample_body(survey, loop, &body);
    for (uint32_t i = 0; i < body.count; i++)
        if (are_on_one_line(body.items[i].place, parent->place))
            return true;
    return false;
}

// Its test is an `if` directly in the parent's body.
static bool is_closed_by_choice(const struct loop_survey *survey, const struct loop *loop,
                                const struct loop *parent)
{
    struct samples body;
    sample_body(survey, loop, &body);
    bool is_choice = false;
    struct debug_place keyword = find_in_text(survey, loop->place, &body, &is_choice);
    return is_choice && are_on_one_line(keyword, parent->place) &&
           debug_info_place(survey->image, loop->statement).scope == loop->place.scope;
}

bool is_shortcut(const struct loop_survey *survey, const struct loop *loop)
{
    if (loop->parent == NO_ID || !loop->place.position.line || is_from_v8(survey->image))
        return false;
    const struct loop *parent = &survey->forest->loops.items[loop->parent];
    return parent->place.scope == loop->place.scope &&
           (shares_test_with_parent(survey, loop, parent) ||
            is_closed_by_inner_test(survey, loop, parent) ||
            is_closed_by_choice(survey, loop, parent));
}
