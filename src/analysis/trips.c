#include "analysis/trips.h"

#include "code/flow/loop_condition.h"
#include "code/flow/loop_test.h"

#include <math.h>

struct trip_counting {
    const struct executions *executions;
    const struct profile *profile;
    uint32_t image;
    const struct flow_graph *graph;
    const struct loop_forest *forest;
    struct loop_conditions conditions;
};

static uint64_t count_of_block(const struct trip_counting *counting, uint32_t block)
{
    uint32_t first = counting->graph->blocks.items[block].first_instruction;
    return counting->executions->instructions[first].count;
}

// An iteration is counted each time the header is reached, unless the loop's condition then fails
// before the body begins. Run once with n = 3, this has one entry, three repeats and one early
// exit, and so three iterations:
//
//     0: cmp %rsi,%rax     # i < n
//        jge 1f
//        …
//        jmp 0b
struct loop_edge_counts {
    uint64_t entries, repeats, early_exits;
    uint64_t shortcuts, untested_shortcuts; // repeats that do not pass the header
    bool has_doubtful_entries;
    bool was_left_midway; // by a test that is not at its bottom
};

static uint32_t loop_of_block(const struct trip_counting *counting, uint32_t block)
{
    uint32_t loop = block == NO_ID ? NO_ID : counting->forest->innermost[block];
    return loop != NO_ID && counting->conditions.steps_parent[block]
               ? counting->forest->loops.items[loop].parent
               : loop;
}

// `to` is NO_ID for a way out of the function.
static void count_edge(const struct trip_counting *counting, struct loop_edge_counts *counts,
                       uint32_t from, uint32_t to, uint64_t count)
{
    const struct loop_forest *forest = counting->forest;
    const struct loop *loops = forest->loops.items;
    uint32_t source = loop_of_block(counting, from), loop = loop_of_block(counting, to);
    if (count && source != NO_ID && !loop_contains(forest, source, loop)) {
        counts[source].early_exits += counting->conditions.is_condition[from] ? count : 0;
        counts[source].was_left_midway |= !is_latch_of(forest, &loops[source], from);
    }
    // An exception's handler goes on with the iteration that threw. If it goes to a header, that
    // may be the next iteration, or the first of a loop that follows the handler.
    const struct flow_block *blocks = counting->graph->blocks.items;
    bool resumes = loop != NO_ID && !blocks[from].is_reachable && blocks[to].is_reachable;
    if (resumes) {
        uint64_t entries = loops[loop].header == to ? count : 0;
        counts[loop].entries += entries;
        counts[loop].has_doubtful_entries |= entries > 0;
        return;
    }
    for (; loop != NO_ID && !loop_contains(forest, loop, source); loop = loops[loop].parent)
        counts[loop].entries += count;
    if (loop != NO_ID && loops[loop].is_dispatch)
        return;
    if (loop != NO_ID && loops[loop].header == to)
        counts[loop].repeats += count;
    else if (loop != NO_ID && forest->shortcuts[from].kind == SHORTCUT_WITH_TEST &&
             forest->shortcuts[from].target == to)
        counts[loop].shortcuts += count;
}

static void count_edges_from(const struct trip_counting *counting, struct loop_edge_counts *counts,
                             uint32_t block)
{
    const struct flow_graph *graph = counting->graph;
    const struct flow_block *own = &graph->blocks.items[block];
    uint32_t last = flow_block_last(own);
    const struct execution *execution = &counting->executions->instructions[last];
    uint64_t not_taken = execution->count;
    for (uint32_t i = 0; i < execution->edge_count; i++) {
        const struct branch_edge *edge =
            &counting->executions->edges.items[execution->first_edge + i];
        if (!branch_is_jump(edge->kind))
            continue;
        uint32_t to = instruction_at_location(counting->graph, counting->image,
                                              &counting->profile->locations.items[edge->to]);
        count_edge(counting, counts, block, to == NO_ID ? NO_ID : graph->steps[to].block,
                   edge->tally.after_run);
        not_taken -= MINIMUM(not_taken, edge->tally.after_run);
    }
    for (uint32_t i = own->first_edge; i < own->first_edge + own->edge_count; i++) {
        if (graph->edges.items[i].kind == EDGE_FALL_THROUGH)
            count_edge(counting, counts, block, graph->edges.items[i].to, not_taken);
    }
}

// Such a block ends in a copy of the first test of the loop's body, so whichever way that goes, an
// iteration has begun.
static void count_untested_shortcut(const struct trip_counting *counting,
                                    struct loop_edge_counts *counts, uint32_t block)
{
    struct shortcut shortcut = counting->forest->shortcuts[block];
    uint32_t loop = loop_of_block(counting, block);
    if (counting->conditions.steps_parent[block] ||
        (shortcut.kind == SHORTCUT_WITHOUT_TEST && loop != NO_ID &&
         !is_latch_of(counting->forest, &counting->forest->loops.items[loop], block)))
        counts[loop].untested_shortcuts += count_of_block(counting, block);
}

// How often the loop statement's test ran, in all its copies.
static uint64_t count_tests(const struct trip_counting *counting, const struct loop *loop)
{
    struct image *image = profile_image(counting->profile, counting->image);
    struct debug_location statement = debug_info_location(image, loop->statement);
    uint64_t count = 0;
    for (uint32_t i = 0; i < loop->exits.count; i++) {
        uint32_t block = counting->forest->members.items[loop->exits.first + i];
        struct debug_location test = test_at_end(counting->graph, image, block).location;
        if (compare_debug_locations(test, statement) == 0 &&
            test.position.column == statement.position.column)
            count += count_of_block(counting, block);
    }
    return count;
}

// An interpreter begins an iteration with each jump through its table, wherever that leads.
static uint64_t count_dispatches(const struct trip_counting *counting, const struct loop *loop)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < loop->latches.count; i++) {
        uint32_t latch = counting->forest->members.items[loop->latches.first + i];
        uint32_t jump = flow_block_last(&counting->graph->blocks.items[latch]);
        count += counting->executions->instructions[jump].count;
    }
    return count;
}

// Which entry of an irreducible cycle begins an iteration is a guess, and the compiler may have put
// some of its ways round into the parent.
static bool is_or_holds_irreducible(const struct loop *loop)
{
    bool is_found = loop->is_irreducible;
    for (uint32_t i = 1; i <= loop->inner_count; i += 1 + loop[i].inner_count)
        is_found |= loop[i].is_irreducible;
    return is_found;
}

// An iteration can also begin on the way into a shortcut, where no edge goes back. Only the count
// of the tests shows that, though they in turn may be skipped.
static struct trips trips_of(const struct trip_counting *counting, uint32_t id,
                             const struct loop_edge_counts *counts)
{
    const struct loop *loop = &counting->forest->loops.items[id];
    uint64_t begun = counts->entries + counts->repeats + counts->shortcuts;
    begun += loop->is_dispatch ? count_dispatches(counting, loop) : 0;
    uint64_t tests = counts->shortcuts ? count_tests(counting, loop) : begun;
    bool is_guessed = tests != begun || counts->untested_shortcuts ||
                      counts->has_doubtful_entries || is_or_holds_irreducible(loop) ||
                      (!counting->conditions.is_told[id] && counts->was_left_midway);
    begun = MAXIMUM(begun, tests) + counts->untested_shortcuts;
    return (struct trips){.entries = counts->entries,
                          .iterations = begun - MINIMUM(begun, counts->early_exits),
                          .is_known = true,
                          .is_exact = counting->executions->choice.is_exact && !is_guessed &&
                                      !counting->conditions.is_peeled[id]};
}

void count_trips(struct executions *executions, uint32_t image, const struct flow_graph *graph,
                 const struct loop_forest *forest)
{
    struct trip_counting counting = {.executions = executions,
                                     .profile = executions->choice.selection->profile,
                                     .image = image,
                                     .graph = graph,
                                     .forest = forest};
    SCOPED_FREE struct loop_edge_counts *counts = allocate(forest->loops.count, sizeof *counts);
    loop_conditions_init(&counting.conditions, graph, forest,
                         profile_image(counting.profile, image));
    for (uint32_t block = 0; block < graph->blocks.count; block++) {
        count_edges_from(&counting, counts, block);
        count_untested_shortcut(&counting, counts, block);
    }

    // What else reaches the function's first block comes from its callers.
    uint32_t entry = flow_entry_block(graph);
    uint64_t calls = count_of_block(&counting, entry);
    for (uint32_t id = forest->innermost[entry]; id != NO_ID; id = forest->loops.items[id].parent)
        calls -= MINIMUM(calls, counts[id].repeats);
    for (uint32_t id = forest->innermost[entry]; id != NO_ID; id = forest->loops.items[id].parent)
        counts[id].entries += calls;

    for (uint32_t id = 0; id < forest->loops.count; id++)
        executions->loops[id] = trips_of(&counting, id, &counts[id]);
    loop_conditions_deinit(&counting.conditions);
}

double trips_per_entry(struct trips trips)
{
    return trips.entries ? (double)trips.iterations / (double)trips.entries : NAN;
}
