#include "code/flow/loop_source.h"

void sample_loop_body(const struct loop_context *context, const struct loop *loop,
                      struct loop_samples *samples)
{
    const uint32_t *blocks = context->forest->members.items + loop->blocks.first;
    uint32_t stride = loop->own.instructions / MAX_BODY_SAMPLES + 1;
    samples->count = 0;
    for (uint32_t seen = 0; seen < loop->own.instructions; blocks++) {
        const struct flow_block *block = &context->flow->blocks.items[*blocks];
        for (uint32_t i = block->first_instruction; i <= flow_block_last(block); i++) {
            if (seen++ % stride)
                continue;
            code_address address = context->flow->instructions.items[i].address;
            samples->items[samples->count] =
                (struct loop_test){address, debug_info_location(context->image, address)};
            samples->count += samples->items[samples->count].location.position.line > 0;
        }
    }
}

// A test can lie in a function that is inlined into the loop statement, such as operator!=. The
// loop belongs to the innermost function that also holds three quarters of its body.
//
//     for (it = v.begin(); it != v.end(); ++it)     here, and not in operator!=
//         sum += *it;
static struct debug_location widen_to_body(struct debug_location location,
                                           const struct loop_samples *body)
{
    for (; inlining_depth(location) > 0; location = caller_location(location)) {
        uint32_t within = 0;
        for (uint32_t i = 0; i < body->count; i++)
            within += shared_inlining_depth(body->items[i].location, location) ==
                      inlining_depth(location);
        if (within * 4 >= body->count * 3)
            break;
    }
    return location;
}

// How many samples in the function of `location` come before it (-1) or after it (1).
static uint32_t count_on_side(const struct loop_samples *body, struct debug_location location,
                              int side)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < body->count; i++)
        count +=
            shared_inlining_depth(body->items[i].location, location) == inlining_depth(location) &&
            compare_debug_locations(body->items[i].location, location) == side;
    return count;
}

// Takes the condition of a `do` loop, if there is one: it goes back, with no body after it.
//
//     do {
//         step();
//         if (failed)      the earliest test, but it has code before it
//             break;
//     } while (more);      taken
static void prefer_last_test(const struct loop_context *context, const struct loop *loop,
                             const struct loop_samples *body, struct loop_test *statement)
{
    for (uint32_t i = 0; i < MINIMUM(loop->latches.count, MAX_COMPARED_LATCHES); i++) {
        uint32_t latch = context->forest->members.items[loop->latches.first + i];
        struct loop_test test = test_at_end(context->flow, context->image, latch);
        test.location = location_seen_from(test.location, inlining_depth(statement->location));
        if (flow_at_end(context->flow, latch) == FLOW_CONDITIONAL &&
            test.location.scope == statement->location.scope && test.location.position.line &&
            !count_on_side(body, test.location, 1)) {
            *statement = test;
            return;
        }
    }
}

static struct earliest_test find_earliest_test(const struct loop_context *context,
                                               const struct loop *loop)
{
    const uint32_t *members = context->forest->members.items;
    struct earliest_test earliest = {0};
    for (uint32_t i = 0; i < loop->exits.count; i++)
        consider_test(&earliest,
                      test_at_end(context->flow, context->image, members[loop->exits.first + i]));
    // A loop without a condition shows its statement only in the jump back, if at all.
    for (uint32_t i = 0; i < loop->latches.count; i++) {
        uint32_t latch = members[loop->latches.first + i];
        if (flow_at_end(context->flow, latch) == FLOW_CONDITIONAL ||
            flow_at_end(context->flow, latch) == FLOW_JUMP)
            consider_test(&earliest, test_at_end(context->flow, context->image, latch));
    }
    return earliest;
}

static bool are_on_one_line(struct debug_location a, struct debug_location b)
{
    return a.scope == b.scope && a.position.file == b.position.file &&
           a.position.line == b.position.line;
}

// Only the loop's own lines say whether its file is too short, so that its location is the same
// whatever else is analysed.
bool find_loop_text(const struct loop_context *context, struct debug_location location,
                    const struct loop_samples *body, struct loop_text *text)
{
    struct source_position at = location.position;
    if (!context->files || !at.file || !at.line || is_assembly_file(at.file))
        return false;
    for (uint32_t i = 0; i < body->count; i++)
        if (body->items[i].location.position.file == at.file)
            at.line = MAXIMUM(at.line, body->items[i].location.position.line);
    const struct source_file *file =
        source_files_find_reaching(context->files, context->image, at.file, at.line);
    if (file->problem.code)
        return false;
    *text = (struct loop_text){
        .file = file,
        .syntax = syntax_of_file(at.file),
        .run = context->run,
        .first_line = location.scope ? debug_scope_declaration(location.scope).line : 0,
    };
    return true;
}

// The keyword of an outer loop is not taken again, since this one may come from a goto:
//
//     for (;;) {                 taken for the test below, which is all that makes code
//         if (*p++ == 0)
//             break;
static void prefer_keyword(const struct loop_context *context, struct loop *loop,
                           const struct loop_samples *body)
{
    struct loop_text text;
    if (!find_loop_text(context, loop->location, body, &text))
        return;
    uint32_t line = find_loop_at(&text, loop->location.position.line).line;
    struct debug_location keyword = location_on_line(loop->location, line);
    if (line && (loop->parent == NO_ID ||
                 !are_on_one_line(keyword, context->forest->loops.items[loop->parent].location)))
        loop->location = keyword;
}

// A compiler may copy the parent's test into the exits of a loop that it has inlined. The loop's
// own statement is then the one around its header, if that has a test which can leave it too.
static void prefer_inlined_statement(const struct loop_context *context, struct loop *loop,
                                     const struct loop_samples *body)
{
    struct debug_location header = widen_to_body(
        debug_info_location(context->image, loop_header_address(context->flow, loop)), body);
    struct loop_text text;
    if (inlining_depth(header) <= inlining_depth(loop->location) ||
        !find_loop_text(context, header, body, &text))
        return;
    struct debug_location keyword =
        location_on_line(header, find_loop_at(&text, header.position.line).line);
    for (uint32_t i = 0; keyword.position.line && i < loop->exits.count; i++) {
        uint32_t block = context->forest->members.items[loop->exits.first + i];
        struct loop_test test = test_at_end(context->flow, context->image, block);
        if (are_on_one_line(test.location, keyword)) {
            loop->statement = test.address;
            loop->location = keyword;
        }
    }
}

void find_loop_statement(const struct loop_context *context, struct loop *loop)
{
    if (loops_begin_at_statement(context->image)) {
        uint32_t first = context->flow->blocks.items[loop->header].first_instruction;
        loop->statement = context->flow->instructions.items[first].address;
        loop->location = debug_info_location(context->image, loop->statement);
        return;
    }
    struct loop_samples body;
    sample_loop_body(context, loop, &body);
    struct earliest_test earliest = find_earliest_test(context, loop);
    bool has_test = earliest.test.location.position.line;
    for (uint32_t i = 0; !has_test && i < body.count; i++)
        consider_test(&earliest, body.items[i]);
    struct loop_test statement = earliest.test;
    if (!statement.location.position.line)
        return;
    statement.location =
        widen_to_body(location_seen_from(statement.location, earliest.depth), &body);
    if (count_on_side(&body, statement.location, -1) > MAX_STRAY_INSTRUCTIONS)
        prefer_last_test(context, loop, &body, &statement);
    loop->statement = statement.address;
    loop->location = statement.location;
    prefer_keyword(context, loop, &body);
    if (loop->parent != NO_ID &&
        are_on_one_line(loop->location, context->forest->loops.items[loop->parent].location))
        prefer_inlined_statement(context, loop, &body);
}

// Its test is the loop statement of both, and ends both. The path of a `continue` can become such
// a cycle, with its own copy of the test:
//
//     for (i = 0; i < n; i++) {
//         if (!a[i])
//             continue;
//         use(i);
static bool shares_test_with_parent(const struct loop_context *context, const struct loop *loop,
                                    const struct loop *parent)
{
    if (parent->header == loop->header ||
        compare_debug_locations(parent->location, loop->location) < 0)
        return false;
    uint32_t test = flow_instruction_at(context->flow, loop->statement);
    const struct flow_block *block = &context->flow->blocks.items[context->flow->steps[test].block];
    bool leaves_parent = false;
    for (uint32_t i = 0; i < block->edge_count; i++)
        leaves_parent |= !loop_contains(
            context->forest, loop->parent,
            context->forest->innermost[context->flow->edges.items[block->first_edge + i].to]);
    if (!leaves_parent)
        return false;
    struct loop_samples body;
    sample_loop_body(context, parent, &body);
    return count_on_side(&body, loop->location, -1) <= MAX_STRAY_INSTRUCTIONS;
}

// Its test is that of whether to enter the loop inside it, and it steps its parent's counter. Here
// gcc knows that `i < n` holds for as long as the inner loop is entered, and goes round without it:
//
//     for (i = 0; i < n; i++)
//         for (j = 0; j + 1 < n - i; j++)
static bool is_closed_by_inner_test(const struct loop_context *context, const struct loop *loop,
                                    const struct loop *parent)
{
    if (!loop->inner_count || !are_on_one_line(loop->location, loop[1].location) ||
        are_on_one_line(loop->location, parent->location))
        return false;
    struct loop_samples body;
    sample_loop_body(context, loop, &body);
    for (uint32_t i = 0; i < body.count; i++)
        if (are_on_one_line(body.items[i].location, parent->location))
            return true;
    return false;
}

// Its test is an `if` directly in the parent's body. Here gcc knows that 3x + 1 is not 1, and goes
// straight back to the `if`:
//
//     while (x != 1)
//         if (x & 1)
//             x = 3 * x + 1;
//
// But it is a loop of its own if it may go back to a label, or is all on one line, as in a macro.
static bool is_closed_by_choice(const struct loop_context *context, const struct loop *loop,
                                const struct loop *parent)
{
    struct loop_samples body;
    sample_loop_body(context, loop, &body);
    struct loop_text text;
    uint32_t test = loop->location.position.line;
    if (!find_loop_text(context, loop->location, &body, &text) ||
        !is_choice_line(text.file, test) ||
        debug_info_location(context->image, loop->statement).scope != loop->location.scope)
        return false;
    struct loop_statement around = find_loop_at(&text, test);
    if (!around.line || around.line == test || around.line != line_within(loop, parent->location) ||
        has_label(&text, around.first + 1, test))
        return false;
    for (uint32_t i = 0; i < body.count; i++)
        if (line_within(loop, body.items[i].location) != test)
            return true;
    return false;
}

bool is_shortcut(const struct loop_context *context, const struct loop *loop)
{
    if (loop->parent == NO_ID || loop->is_dispatch || !loop->location.position.line ||
        loops_begin_at_statement(context->image))
        return false;
    const struct loop *parent = &context->forest->loops.items[loop->parent];
    return parent->location.scope == loop->location.scope &&
           (shares_test_with_parent(context, loop, parent) ||
            is_closed_by_inner_test(context, loop, parent) ||
            is_closed_by_choice(context, loop, parent));
}
