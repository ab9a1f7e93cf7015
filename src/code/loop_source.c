#include "code/loop_source.h"

enum {
    MAX_SHARED_LATCHES = 16, // more come from a switch
    MAX_BODY_SAMPLES = 16,
    MAX_TEST_DISTANCE = 4, // in dominators, from a latch up to the test that leads to it
    MAX_STRAY_INSTRUCTIONS = 1,
};

// Where an instruction is in the source, from the function inwards. Unknown if `count` is zero.
struct origin {
    code_address address;
    size_t count;
    struct loop_position levels[MAX_LOOP_POSITIONS];
};

static void locate(const struct loop_locator *locator, code_address address, struct origin *origin)
{
    origin->address = address;
    origin->count = locator->locate(locator->context, address, origin->levels);
    while (origin->count && !origin->levels[origin->count - 1].line)
        origin->count--;
}

// A branch that stands for several has no line; the comparison before it often has.
static void locate_end(const struct flow_graph *graph, const struct loop_locator *locator,
                       uint32_t block_id, struct origin *origin)
{
    const struct flow_block *block = &graph->blocks.items[block_id];
    const struct instruction *last = &graph->instructions.items[flow_block_last(block)];
    locate(locator, last->address, origin);
    if (!origin->count && block->instruction_count > 1)
        locate(locator, last[-1].address, origin);
}

static enum flow last_flow(const struct flow_graph *graph, uint32_t block)
{
    return block < graph->blocks.count
               ? graph->instructions.items[flow_block_last(&graph->blocks.items[block])].flow
               : FLOW_JUMP;
}

static size_t count_shared_levels(const struct origin *a, const struct origin *b)
{
    size_t count = 0;
    while (count < a->count && count < b->count && a->levels[count].scope == b->levels[count].scope)
        count++;
    return count;
}

// By line, in the innermost function that holds both. The unknown comes last.
static int compare_origins(const struct origin *a, const struct origin *b)
{
    size_t shared = count_shared_levels(a, b);
    return shared ? COMPARE(a->levels[shared - 1].line, b->levels[shared - 1].line)
                  : COMPARE(!a->count, !b->count);
}

// The earliest of some tests, and how many of its levels hold them all.
struct earliest {
    struct origin origin;
    size_t levels;
};

static void consider(struct earliest *earliest, const struct origin *test)
{
    if (!test->count)
        return;
    size_t shared =
        earliest->origin.count ? count_shared_levels(&earliest->origin, test) : test->count;
    earliest->levels = earliest->origin.count ? MINIMUM(earliest->levels, shared) : shared;
    if (compare_origins(test, &earliest->origin) < 0)
        earliest->origin = *test;
}

// A test can lie in a function that is inlined into the loop statement, such as operator!=. The
// loop belongs to the innermost function that also holds nearly all of its body.
static size_t count_levels_around_body(const struct flow_graph *graph,
                                       const struct loop_locator *locator, const uint32_t *blocks,
                                       const struct loop *loop, const struct earliest *test)
{
    uint32_t samples = 0, within[MAX_LOOP_POSITIONS + 1] = {0};
    uint32_t stride = loop->own.instructions / MAX_BODY_SAMPLES + 1, seen = 0;
    for (; seen < loop->own.instructions; blocks++) {
        const struct flow_block *block = &graph->blocks.items[*blocks];
        for (uint32_t i = 0; i < block->instruction_count; i++) {
            struct origin origin;
            if (seen++ % stride)
                continue;
            locate(locator, graph->instructions.items[block->first_instruction + i].address,
                   &origin);
            samples += origin.count > 0;
            for (size_t level = count_shared_levels(&origin, &test->origin); level > 0; level--)
                within[level]++;
        }
    }
    size_t levels = test->levels;
    while (levels > 1 && within[levels] * 4 < samples * 3)
        levels--;
    return levels;
}

void find_loop_statement(const struct flow_graph *graph, const struct loop_locator *locator,
                         const struct loop_forest *forest, struct loop *loop)
{
    const uint32_t *members = forest->members.items;
    struct earliest earliest = {.origin.count = 0};
    struct origin origin;
    for (uint32_t i = 0; i < loop->exits.count; i++) {
        locate_end(graph, locator, members[loop->exits.first + i], &origin);
        consider(&earliest, &origin);
    }
    // A loop without a condition shows its statement only in the jump back.
    for (uint32_t i = 0; i < loop->latches.count; i++) {
        uint32_t latch = members[loop->latches.first + i];
        locate_end(graph, locator, latch, &origin);
        if (last_flow(graph, latch) == FLOW_CONDITIONAL || last_flow(graph, latch) == FLOW_JUMP)
            consider(&earliest, &origin);
    }
    if (!earliest.origin.count) {
        locate(locator, loop_header_address(graph, loop), &origin);
        consider(&earliest, &origin);
    }
    if (earliest.levels > 1)
        earliest.levels =
            count_levels_around_body(graph, locator, members + loop->blocks.first, loop, &earliest);
    if (earliest.levels) {
        loop->statement = earliest.origin.address;
        loop->position = earliest.origin.levels[earliest.levels - 1];
    }
}

struct nodes {
    uint32_t *items;
    size_t count, capacity;
};

// Puts first the latches whose tests come last in the source, as an inner loop's do.
static void sort_latches(const struct header_splitter *splitter, uint32_t header,
                         struct latch *latches, size_t count)
{
    SCOPED_FREE struct origin *tests = reallocate(NULL, count, sizeof *tests);
    for (size_t i = 0; i < count; i++) {
        struct latch latch = latches[i];
        struct origin test = {.count = 0};
        uint32_t node = latch.node;
        for (unsigned up = 0; up < MAX_TEST_DISTANCE && node != header &&
                              last_flow(splitter->flow, node) != FLOW_CONDITIONAL;
             up++)
            node = splitter->graph->dominator[node];
        if (node < splitter->flow->blocks.count)
            locate_end(splitter->flow, splitter->locator, node, &test);
        size_t place = i;
        for (; place > 0; place--) {
            int order = compare_origins(&test, &tests[place - 1]);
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
        struct origin test;
        if (furthest > own)
            locate_end(splitter->flow, splitter->locator, *node, &test);
        for (uint32_t layer = own; layer < furthest && layer < count; layer++)
            consider(&statements[layer], &test);
    }
}

// A `continue` that skips the loop's own test also makes an inner cycle. Unlike a loop, that holds
// the statements before its test.
static bool holds_lines_between(const struct header_splitter *splitter, const struct nodes *body,
                                uint32_t layer, const struct origin *outer,
                                const struct origin *inner)
{
    unsigned strays = 0;
    vector_each(node, body) {
        if (splitter->layer[*node] > layer || *node >= splitter->flow->blocks.count)
            continue;
        const struct flow_block *block = &splitter->flow->blocks.items[*node];
        for (uint32_t i = block->first_instruction; i <= flow_block_last(block); i++) {
            struct origin origin;
            locate(splitter->locator, splitter->flow->instructions.items[i].address, &origin);
            if (compare_origins(outer, &origin) < 0 && compare_origins(&origin, inner) < 0 &&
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
    SCOPED_FREE struct earliest *statements = allocate(count, sizeof *statements);
    find_statements(splitter, &body, statements, count);

    const struct origin *outer = &statements[count - 1].origin;
    for (size_t layer = count - 1; layer-- > 0;) {
        const struct origin *inner = &statements[layer].origin;
        if (inner->count && compare_origins(outer, inner) < 0 &&
            !holds_lines_between(splitter, &body, layer, outer, inner)) {
            latches[layer].closes_cycle = true;
            outer = inner;
        }
    }
    vector_each(node, &body)
        splitter->layer[*node] = NO_ID;
}
