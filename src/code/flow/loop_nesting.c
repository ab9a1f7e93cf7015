// Optimisers move tests from one loop to another, so a test's line can belong to the wrong
// statement. With the text at hand, the statements must nest as the loops do.
#include "code/flow/loop_source.h"

struct fitting {
    const struct loop_context *context;
    const struct loop *loop;
    struct loop_samples body;
    struct loop_text text;
};

static const struct loop *parent_of(const struct fitting *fitting)
{
    uint32_t parent = fitting->loop->parent;
    return parent == NO_ID ? NULL : &fitting->context->forest->loops.items[parent];
}

// Zero unless the parent's statement is in the same function.
static uint32_t parents_line(const struct fitting *fitting)
{
    const struct loop *parent = parent_of(fitting);
    return parent && parent->location.scope == fitting->loop->location.scope
               ? line_within(fitting->loop, parent->location)
               : 0;
}

static uint32_t line_at(const struct fitting *fitting, code_address address)
{
    return line_within(fitting->loop, debug_info_location(fitting->context->image, address));
}

// Whether one of the loop's own instructions is from this line, as the step of its counter is.
static bool has_code_from(const struct fitting *fitting, uint32_t line)
{
    const struct flow_graph *flow = fitting->context->flow;
    const uint32_t *blocks = fitting->context->forest->members.items + fitting->loop->blocks.first;
    for (uint32_t seen = 0; seen < fitting->loop->own.instructions; blocks++) {
        const struct flow_block *block = &flow->blocks.items[*blocks];
        seen += block->instruction_count;
        for (uint32_t i = block->first_instruction; i <= flow_block_last(block); i++)
            if (line_at(fitting, flow->instructions.items[i].address) == line)
                return true;
    }
    return false;
}

// How many samples of the loop's own code lie inside a statement, and how many outside.
struct coverage {
    uint32_t inside, outside;
};

static struct coverage measure_coverage(const struct fitting *fitting,
                                        struct loop_statement statement)
{
    struct coverage coverage = {0};
    for (uint32_t i = 0; i < fitting->body.count; i++) {
        uint32_t line = line_within(fitting->loop, fitting->body.items[i].location);
        if (line)
            ++*(statement_holds(statement, line) ? &coverage.inside : &coverage.outside);
    }
    return coverage;
}

enum fit {
    FIT_NONE,
    FIT_SHARED, // it holds all, but is also an inner loop's statement
    FIT_WHOLE,
};

// A statement fits if it holds the inner loops, or else at least half of the loop's code.
static enum fit judge(const struct fitting *fitting, struct loop_statement statement)
{
    const struct loop *loop = fitting->loop;
    enum fit fit = FIT_WHOLE;
    for (uint32_t i = 1; i <= loop->inner_count; i += 1 + loop[i].inner_count) {
        uint32_t line = line_within(loop, loop[i].location);
        if (line && !statement_holds(statement, line))
            return FIT_NONE;
        if (line == statement.line && loop[i].location.scope == loop->location.scope)
            fit = FIT_SHARED;
    }
    struct coverage coverage = measure_coverage(fitting, statement);
    return loop->inner_count || coverage.inside >= coverage.outside ? fit : FIT_NONE;
}

// Goes outwards from `line` to the statements that fit, but not as far as the parent's. Takes the
// first that left code in the loop. One that left none may have been unrolled, so it is taken only
// if `accepts_any`.
static uint32_t search_from(const struct fitting *fitting, uint32_t line, bool accepts_any)
{
    uint32_t innermost = 0, limit = parents_line(fitting);
    for (struct loop_statement statement = find_loop_at(&fitting->text, line);
         statement.line && statement.line != limit;
         statement = find_outer_loop(&fitting->text, statement)) {
        if (judge(fitting, statement) != FIT_WHOLE)
            continue;
        if (has_code_from(fitting, statement.line))
            return statement.line;
        innermost = innermost ? innermost : statement.line;
    }
    return accepts_any ? innermost : 0;
}

// A line that is certainly in the loop's statement: an inner loop's, or one amid its code.
static uint32_t line_in_body(const struct fitting *fitting)
{
    const struct loop *loop = fitting->loop;
    if (loop->inner_count)
        return line_within(loop, loop[1].location);
    return line_within(loop, fitting->body.items[fitting->body.count / 2].location);
}

// All the code of a loop in a macro has the line where the macro is used:
//
//     for (int r = 0; r < 2; r++)     unrolled, and no loop any more
//         SUM(values, count);         the loop
//
// A vector loop may have only its body's line too, so that says nothing.
static bool is_in_macro(const struct fitting *fitting, uint32_t line)
{
    for (uint32_t i = 0; i < fitting->body.count; i++)
        if (line_within(fitting->loop, fitting->body.items[i].location) != line)
            return false;
    const struct loop_body *own = &fitting->loop->own;
    return fitting->loop->exits.count && !own->packed_operations && !own->vector_moves &&
           is_macro_line(&fitting->text, line);
}

// gcc lets the test of whether to enter line 2's loop end line 1's as well, and after unroll and
// jam both loops have their tests on line 3. Either way the two seem to be line 2's:
//
//     1   do j = 1, n
//     2       do i = j + 1, n
//     3           y(i) = y(i) + a(i, j)
//
// And where the test comes from line 4, that statement does not even hold the inner loop:
//
//     1   for (i = 0; i < n; i++) {
//     2       for (j = 0; j <= i; j++)
//     3           a[i][j] = j;
//     4       for (j = i + 1; j < n; j++)     became a call of memset
//     5           a[i][j] = 0;
static uint32_t choose_line(const struct fitting *fitting)
{
    uint32_t test = line_at(fitting, fitting->loop->statement);
    struct loop_statement statement = find_loop_at(&fitting->text, test);
    if (!statement.line || is_in_macro(fitting, test))
        return test;
    enum fit fit = judge(fitting, statement);
    uint32_t better = 0;
    if (fit == FIT_NONE) {
        better = search_from(fitting, line_in_body(fitting), true);
    } else if (fit == FIT_SHARED) {
        // One statement can also make two nested loops, and then all their code lies in it.
        bool is_doubtful = test != statement.line ||
                           measure_coverage(fitting, statement).outside > MAX_STRAY_INSTRUCTIONS;
        better = search_from(fitting, test, is_doubtful);
    }
    return better ? better : statement.line;
}

// A loop with no keyword of its own, from a `goto` or an operation on whole arrays, has found one
// that an outer loop needs. It goes back to the line of its test.
//
//     do j = 1, n
//         a(:, j) = 0
static uint32_t yield_to_parent(const struct fitting *fitting)
{
    uint32_t line = fitting->loop->location.position.line, parent = parents_line(fitting);
    struct loop_statement statement = find_loop_at(&fitting->text, line);
    return parent && !fitting->loop->is_dispatch && statement.line == line &&
                   statement_holds(statement, parent)
               ? line_at(fitting, fitting->loop->statement)
               : line;
}

static void move_statement(const struct loop_context *context, struct loop *loop,
                           uint32_t (*choose)(const struct fitting *))
{
    struct fitting fitting = {context, loop};
    sample_loop_body(context, loop, &fitting.body);
    uint32_t line = find_loop_text(context, loop->location, &fitting.body, &fitting.text)
                        ? choose(&fitting)
                        : 0;
    if (line)
        loop->location = location_on_line(loop->location, line);
}

void fit_statements_to_text(const struct loop_context *context, struct loop_forest *forest)
{
    if (!context->image || !context->files || loops_begin_at_statement(context->image))
        return;
    for (size_t id = forest->loops.count; id-- > 0;)
        move_statement(context, &forest->loops.items[id], choose_line);
    vector_each(loop, &forest->loops)
        if (loop->parent != NO_ID)
            move_statement(context, loop, yield_to_parent);
}

// gcc gives the iterations that skip the `if` a copy of the loop's test, and a cycle of their own:
//
//     do j = 1, n
//         if (x(j) /= 0) then
//
// Two statements on one line have different columns, unless both come from a macro.
bool repeats_parent(const struct loop_context *context, const struct loop *loop)
{
    struct fitting fitting = {context, loop};
    struct source_position own = loop->location.position;
    if (!own.line || loop->is_dispatch || parents_line(&fitting) != own.line ||
        loops_begin_at_statement(context->image))
        return false;
    uint32_t column = parent_of(&fitting)->location.position.column;
    sample_loop_body(context, loop, &fitting.body);
    struct loop_statement one_line = {.line = own.line, .first = own.line, .last = own.line};
    return (!column || column == own.column) && measure_coverage(&fitting, one_line).outside &&
           find_loop_text(context, loop->location, &fitting.body, &fitting.text) &&
           find_loop_at(&fitting.text, own.line).line == own.line &&
           !is_macro_line(&fitting.text, own.line);
}
