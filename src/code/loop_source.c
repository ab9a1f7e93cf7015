#include "code/loop_source.h"

#include "base/sort.h"

enum {
    MAX_SHARED_LATCHES = 16, // more come from a switch
    MAX_BODY_SAMPLES = 16,
    MAX_TEST_DISTANCE = 4, // in dominators, from a latch up to the test that leads to it
    MAX_STRAY_INSTRUCTIONS = 1,
};

static uint32_t depth_of(struct debug_place place)
{
    return place.scope ? place.scope->depth : 0;
}

// The call that `place` was inlined at.
static struct debug_place caller_of(struct debug_place place)
{
    return (struct debug_place){place.scope->call, place.scope->caller};
}

// The same place as the function `depth` calls deep sees it.
static struct debug_place seen_from(struct debug_place place, uint32_t depth)
{
    while (depth_of(place) > depth)
        place = caller_of(place);
    return place;
}

// The depth of the innermost function that holds both.
static uint32_t shared_depth(struct debug_place a, struct debug_place b)
{
    uint32_t depth = MINIMUM(depth_of(a), depth_of(b));
    for (a = seen_from(a, depth), b = seen_from(b, depth); depth > 0 && a.scope != b.scope;
         depth--) {
        a = caller_of(a);
        b = caller_of(b);
    }
    return depth;
}

// By line, in the innermost function that holds both. The unknown comes last.
static int compare_places(struct debug_place a, struct debug_place b)
{
    if (!a.position.line || !b.position.line)
        return COMPARE(!a.position.line, !b.position.line);
    uint32_t depth = shared_depth(a, b);
    uint32_t first = seen_from(a, depth).position.line, second = seen_from(b, depth).position.line;
    return COMPARE(first, second);
}

// An instruction that decides whether a loop goes on. Its line is zero if unknown.
struct test {
    code_address address;
    struct debug_place place;
};

// A branch that stands for several has no line; the comparison before it often has.
static struct test locate_end(const struct flow_graph *graph, struct image *image, uint32_t id)
{
    const struct flow_block *block = &graph->blocks.items[id];
    struct test test = {0};
    for (uint32_t i = 0; i < MINIMUM(block->instruction_count, 2) && !test.place.position.line;
         i++) {
        test.address = graph->instructions.items[flow_block_last(block) - i].address;
        test.place = debug_info_place(image, test.address);
    }
    return test;
}

static enum flow last_flow(const struct flow_graph *graph, uint32_t block)
{
    return block < graph->blocks.count
               ? graph->instructions.items[flow_block_last(&graph->blocks.items[block])].flow
               : FLOW_JUMP;
}

// The earliest of some tests, and the depth of the innermost function that holds them all.
struct earliest {
    struct test test;
    uint32_t depth;
};

static void consider(struct earliest *earliest, struct test test)
{
    if (!test.place.position.line)
        return;
    if (!earliest->test.place.position.line)
        *earliest = (struct earliest){test, depth_of(test.place)};
    earliest->depth = shared_depth(seen_from(earliest->test.place, earliest->depth), test.place);
    if (compare_places(test.place, earliest->test.place) < 0)
        earliest->test = test;
}

// Some of a loop's own instructions, spread evenly, that have a line.
struct samples {
    struct test items[MAX_BODY_SAMPLES];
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
                (struct test){address, debug_info_place(survey->image, address)};
            samples->count += samples->items[samples->count].place.position.line > 0;
        }
    }
}

// A test can lie in a function that is inlined into the loop statement, such as operator!=. The
// loop belongs to the innermost function that also holds three quarters of its body.
static struct debug_place widen_to_body(struct debug_place place, const struct samples *body)
{
    for (; depth_of(place) > 0; place = caller_of(place)) {
        uint32_t within = 0;
        for (uint32_t i = 0; i < body->count; i++)
            within += shared_depth(body->items[i].place, place) == depth_of(place);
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
        count += shared_depth(body->items[i].place, place) == depth_of(place) &&
                 compare_places(body->items[i].place, place) == side;
    return count;
}

// Takes the condition of a `do` loop, if there is one: it goes back, with no body after it.
static void prefer_last_test(const struct loop_survey *survey, const struct loop *loop,
                             const struct samples *body, struct test *statement)
{
    for (uint32_t i = 0; i < MINIMUM(loop->latches.count, MAX_SHARED_LATCHES); i++) {
        uint32_t latch = survey->forest->members.items[loop->latches.first + i];
        struct test test = locate_end(survey->flow, survey->image, latch);
        test.place = seen_from(test.place, depth_of(statement->place));
        if (last_flow(survey->flow, latch) == FLOW_CONDITIONAL &&
            test.place.scope == statement->place.scope && test.place.position.line &&
            !count_on_side(body, test.place, 1)) {
            *statement = test;
            return;
        }
    }
}

static struct earliest find_earliest_test(const struct loop_survey *survey, const struct loop *loop)
{
    const uint32_t *members = survey->forest->members.items;
    struct earliest earliest = {0};
    for (uint32_t i = 0; i < loop->exits.count; i++)
        consider(&earliest,
                 locate_end(survey->flow, survey->image, members[loop->exits.first + i]));
    // A loop without a condition shows its statement only in the jump back, if at all.
    for (uint32_t i = 0; i < loop->latches.count; i++) {
        uint32_t latch = members[loop->latches.first + i];
        if (last_flow(survey->flow, latch) == FLOW_CONDITIONAL ||
            last_flow(survey->flow, latch) == FLOW_JUMP)
            consider(&earliest, locate_end(survey->flow, survey->image, latch));
    }
    return earliest;
}

void find_loop_statement(const struct loop_survey *survey, struct loop *loop)
{
    struct samples body;
    sample_body(survey, loop, &body);
    struct earliest earliest = find_earliest_test(survey, loop);
    bool has_test = earliest.test.place.position.line;
    for (uint32_t i = 0; !has_test && i < body.count; i++)
        consider(&earliest, body.items[i]);
    struct test statement = earliest.test;
    if (!statement.place.position.line)
        return;
    statement.place = widen_to_body(seen_from(statement.place, earliest.depth), &body);
    if (count_on_side(&body, statement.place, -1) > MAX_STRAY_INSTRUCTIONS)
        prefer_last_test(survey, loop, &body, &statement);
    loop->statement = statement.address;
    loop->place = statement.place;
}

bool is_shortcut(const struct loop_survey *survey, const struct loop *loop)
{
    const struct loop_forest *forest = survey->forest;
    if (loop->parent == NO_ID || !loop->place.position.line)
        return false;
    const struct loop *parent = &forest->loops.items[loop->parent];
    if (parent->header == loop->header || parent->place.scope != loop->place.scope ||
        compare_places(parent->place, loop->place) < 0)
        return false;
    uint32_t test = flow_instruction_at(survey->flow, loop->statement);
    const struct flow_block *block = &survey->flow->blocks.items[survey->flow->steps[test].block];
    bool leaves_parent = false;
    for (uint32_t i = 0; i < block->edge_count; i++)
        leaves_parent |=
            !loop_contains(forest, loop->parent,
                           forest->innermost[survey->flow->edges.items[block->first_edge + i].to]);
    if (!leaves_parent)
        return false;
    struct samples body;
    sample_body(survey, parent, &body);
    return count_on_side(&body, loop->place, -1) <= MAX_STRAY_INSTRUCTIONS;
}

struct nodes {
    uint32_t *items;
    size_t count, capacity;
};

// Puts first the latches whose tests come last in the source, as an inner loop's do.
static void sort_latches(const struct header_splitter *splitter, uint32_t header,
                         struct latch *latches, size_t count)
{
    struct debug_place tests[MAX_SHARED_LATCHES];
    for (size_t i = 0; i < count; i++) {
        struct latch latch = latches[i];
        struct debug_place test = {0};
        uint32_t node = latch.node;
        for (unsigned up = 0; up < MAX_TEST_DISTANCE && node != header &&
                              last_flow(splitter->flow, node) != FLOW_CONDITIONAL;
             up++)
            node = splitter->graph->dominator[node];
        if (node < splitter->flow->blocks.count)
            test = locate_end(splitter->flow, splitter->image, node).place;
        size_t place = i;
        for (; place > 0; place--) {
            int order = compare_places(test, tests[place - 1]);
            if (order < 0 || (order == 0 && splitter->graph->rank[latch.node] >=
                                                splitter->graph->rank[latches[place - 1].node]))
                break;
            latches[place] = latches[place - 1];
            tests[place] = tests[place - 1];
        }
        latches[place] = latch;
        tests[place] = test;
    }
}

// Layer n is what latch n adds to the cycle of those before it. Gives the nodes layer by layer.
static struct nodes find_layers(const struct header_splitter *splitter, uint32_t header,
                                const struct latch *latches, size_t count)
{
    struct nodes body = {0};
    splitter->layer[*vector_push(&body, header)] = 0;
    for (size_t layer = 0, next = 1; layer < count; layer++) {
        if (splitter->layer[latches[layer].node] == NO_ID)
            splitter->layer[*vector_push(&body, latches[layer].node)] = layer;
        for (; next < body.count; next++) {
            uint32_t node = body.items[next];
            each_neighbour(from, &splitter->graph->predecessors, node)
                if (splitter->layer[*from] == NO_ID)
                    splitter->layer[*vector_push(&body, *from)] = layer;
        }
    }
    return body;
}

// For each n, the earliest test that leaves layers 0 to n.
static void find_statements(const struct header_splitter *splitter, const struct nodes *body,
                            struct earliest *statements, size_t count)
{
    vector_each(node, body) {
        if (last_flow(splitter->flow, *node) != FLOW_CONDITIONAL)
            continue;
        uint32_t own = splitter->layer[*node], furthest = own;
        each_neighbour(next, &splitter->graph->successors, *node)
            furthest = MAXIMUM(furthest, splitter->layer[*next]);
        if (furthest == own)
            continue;
        struct test test = locate_end(splitter->flow, splitter->image, *node);
        for (uint32_t layer = own; layer < furthest && layer < count; layer++)
            consider(&statements[layer], test);
    }
}

// A `continue` that skips the loop's own test also makes an inner cycle. Unlike a loop, that holds
// the statements before its test.
static bool holds_lines_between(const struct header_splitter *splitter, const struct nodes *body,
                                uint32_t layer, struct debug_place outer, struct debug_place inner)
{
    unsigned strays = 0;
    vector_each(node, body) {
        if (splitter->layer[*node] > layer || *node >= splitter->flow->blocks.count)
            continue;
        const struct flow_block *block = &splitter->flow->blocks.items[*node];
        for (uint32_t i = block->first_instruction; i <= flow_block_last(block); i++) {
            struct debug_place place =
                debug_info_place(splitter->image, splitter->flow->instructions.items[i].address);
            if (compare_places(outer, place) < 0 && compare_places(place, inner) < 0 &&
                ++strays > MAX_STRAY_INSTRUCTIONS)
                return true;
        }
    }
    return false;
}

void group_latches_by_source(void *context, uint32_t header, struct latch *latches, size_t count)
{
    const struct header_splitter *splitter = context;
    if (count > MAX_SHARED_LATCHES || header >= splitter->flow->blocks.count)
        return;
    sort_latches(splitter, header, latches, count);
    SCOPED_VECTOR struct nodes body = find_layers(splitter, header, latches, count);
    struct earliest statements[MAX_SHARED_LATCHES] = {0};
    find_statements(splitter, &body, statements, count);

    struct debug_place outer = statements[count - 1].test.place;
    for (size_t layer = count - 1; layer-- > 0;) {
        struct debug_place inner = statements[layer].test.place;
        if (inner.position.line && compare_places(outer, inner) < 0 &&
            !holds_lines_between(splitter, &body, layer, outer, inner)) {
            latches[layer].closes_cycle = true;
            outer = inner;
        }
    }
    vector_each(node, &body)
        splitter->layer[*node] = NO_ID;
}
