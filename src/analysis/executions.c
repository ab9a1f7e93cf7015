#include "analysis/executions.h"

#include "code/flow/loop_condition.h"

#include <math.h>

struct location_span {
    uint32_t first, end;
};

static struct location_span locations_of(const struct profile *profile, uint32_t image,
                                         struct symbol symbol)
{
    return (struct location_span){
        profile_first_location(profile, image, symbol.start),
        profile_first_location(profile, image, saturating_add(symbol.start, symbol.size))};
}

void observe_indirect_jumps(const struct branch_choice *choice, uint32_t image,
                            struct symbol function, observed_list *jumps)
{
    const struct profile *profile = choice->selection->profile;
    const struct location *locations = profile->locations.items;
    struct location_span span = locations_of(profile, image, function);
    SCOPED_VECTOR edge_list edges = {0};
    branch_choice_edges(choice, span.first, span.end, &edges);
    vector_each(edge, &edges) {
        if (edge->kind == BRANCH_INDIRECT_JUMP && locations[edge->to].image == image)
            vector_push(jumps, (struct observed_branch){locations[edge->from].address,
                                                        locations[edge->to].address});
    }
}

struct counting {
    struct executions *executions;
    const struct profile *profile;
    uint32_t image;
    const struct flow_graph *graph;
    const struct loop_forest *forest;
    struct loop_conditions conditions;
};

static uint32_t instruction_of(const struct counting *counting, uint32_t location)
{
    const struct location *at = &counting->profile->locations.items[location];
    return at->image == counting->image ? flow_instruction_at(counting->graph, at->address) : NO_ID;
}

// Leaves in each count its difference from the one before. A run that leaves the function without
// a branch joins records that do not belong together.
static void add_runs(struct counting *counting, struct location_span span)
{
    const struct branch_counts *counts = &counting->profile->branches;
    for (size_t i = profile_first_run(counting->profile, span.first);
         i < counts->runs.count && counts->runs.items[i].first < span.end; i++) {
        const struct branch_run *run = &counts->runs.items[i];
        uint32_t first = instruction_of(counting, run->first);
        uint32_t last = instruction_of(counting, run->last);
        if (first == NO_ID || last == NO_ID ||
            !branch_choice_takes(&counting->executions->choice, run->event))
            continue;
        counting->executions->instructions[first].count += run->count;
        counting->executions->instructions[last + 1].count -= run->count;
    }
}

static int compare_edges(const void *first, const void *second)
{
    const struct branch_edge *a = first, *b = second;
    if (a->from != b->from)
        return COMPARE(a->from, b->from);
    return a->tally.count != b->tally.count ? COMPARE(b->tally.count, a->tally.count)
                                            : COMPARE(a->to, b->to);
}

static void attach_edges(struct counting *counting)
{
    edge_list *edges = &counting->executions->edges;
    vector_sort(edges, compare_edges);
    size_t kept = 0;
    vector_each(edge, edges) {
        uint32_t from = instruction_of(counting, edge->from);
        if (from == NO_ID || edge->kind == BRANCH_INTERRUPT)
            continue;
        struct execution *execution = &counting->executions->instructions[from];
        if (execution->edge_count++ == 0)
            execution->first_edge = kept;
        branch_tally_add(&execution->taken, &edge->tally);
        edges->items[kept++] = *edge;
    }
    edges->count = kept;
}

static uint64_t count_of_block(const struct counting *counting, uint32_t block)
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
    bool was_left_midway; // by a test that is not at its bottom
};

// `to` is NO_ID for a way out of the function.
static void count_edge(const struct counting *counting, struct loop_edge_counts *counts,
                       uint32_t from, uint32_t to, uint64_t count)
{
    const struct loop_forest *forest = counting->forest;
    const struct loop *loops = forest->loops.items;
    uint32_t source = forest->innermost[from], loop = to == NO_ID ? NO_ID : forest->innermost[to];
    if (count && source != NO_ID && !loop_contains(forest, source, loop)) {
        counts[source].early_exits += counting->conditions.is_condition[from] ? count : 0;
        counts[source].was_left_midway |= !is_latch_of(forest, &loops[source], from);
    }
    for (; loop != NO_ID && !loop_contains(forest, loop, source); loop = loops[loop].parent)
        counts[loop].entries += count;
    if (loop != NO_ID && loops[loop].header == to)
        counts[loop].repeats += count;
}

static void count_edges_from(const struct counting *counting, struct loop_edge_counts *counts,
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
        uint32_t to = instruction_of(counting, edge->to);
        count_edge(counting, counts, block, to == NO_ID ? NO_ID : graph->steps[to].block,
                   edge->tally.after_run);
        not_taken -= MINIMUM(not_taken, edge->tally.after_run);
    }
    for (uint32_t i = own->first_edge; i < own->first_edge + own->edge_count; i++) {
        if (graph->edges.items[i].kind == EDGE_FALL_THROUGH)
            count_edge(counting, counts, block, graph->edges.items[i].to, not_taken);
    }
}

static void count_trips(struct counting *counting)
{
    const struct loop_forest *forest = counting->forest;
    SCOPED_FREE struct loop_edge_counts *counts = allocate(forest->loops.count, sizeof *counts);
    loop_conditions_init(&counting->conditions, counting->graph, forest,
                         profile_image(counting->profile, counting->image));
    for (uint32_t block = 0; block < counting->graph->blocks.count; block++)
        count_edges_from(counting, counts, block);

    // What else reaches the function's first block comes from its callers.
    uint32_t entry = flow_entry_block(counting->graph);
    uint64_t calls = count_of_block(counting, entry);
    for (uint32_t id = forest->innermost[entry]; id != NO_ID; id = forest->loops.items[id].parent)
        calls -= MINIMUM(calls, counts[id].repeats);
    for (uint32_t id = forest->innermost[entry]; id != NO_ID; id = forest->loops.items[id].parent)
        counts[id].entries += calls;

    vector_each(loop, &forest->loops) {
        uint32_t id = vector_index(&forest->loops, loop);
        uint64_t iterations = counts[id].entries + counts[id].repeats;
        iterations -= MINIMUM(iterations, counts[id].early_exits);
        bool is_guessed = !counting->conditions.is_told[id] && counts[id].was_left_midway;
        counting->executions->loops[id] =
            (struct trips){.entries = counts[id].entries,
                           .iterations = iterations,
                           .is_known = true,
                           .is_exact = counting->executions->choice.is_exact && !is_guessed &&
                                       !counting->conditions.is_peeled[id]};
    }
    loop_conditions_deinit(&counting->conditions);
}

static bool lacks_counts(const struct branch_choice *choice, uint32_t image,
                         const struct flow_graph *graph)
{
    const struct profile *profile = choice->selection->profile;
    const bool *lacks = profile->branches.lacks_counts;
    if (!lacks || !choice->selection->series.items[choice->series].event->is_counted)
        return false;
    vector_each(part, &graph->parts) {
        struct location_span span = locations_of(profile, image, part->symbol);
        if (!part->symbol.size || (span.first < span.end && lacks[span.first]))
            return true;
    }
    return false;
}

void executions_init(struct executions *executions, const struct branch_choice *choice,
                     uint32_t image, const struct flow_graph *graph,
                     const struct loop_forest *forest)
{
    *executions = (struct executions){0};
    if (choice->series == NO_ID || lacks_counts(choice, image, graph))
        return;
    size_t count = graph->instructions.count;
    *executions = (struct executions){.choice = *choice,
                                      .instructions = allocate(count + 1, sizeof(struct execution)),
                                      .loops = allocate(forest->loops.count, sizeof(struct trips))};
    struct counting counting = {.executions = executions,
                                .profile = choice->selection->profile,
                                .image = image,
                                .graph = graph,
                                .forest = forest};
    vector_each(part, &graph->parts) {
        struct location_span span = locations_of(counting.profile, image, part->symbol);
        add_runs(&counting, span);
        branch_choice_edges(choice, span.first, span.end, &executions->edges);
    }
    for (size_t i = 1; i < count; i++)
        executions->instructions[i].count += executions->instructions[i - 1].count;
    attach_edges(&counting);
    if (choice->has_runs)
        count_trips(&counting);
}

void executions_deinit(struct executions *executions)
{
    free(executions->instructions);
    free(executions->loops);
    vector_deinit(&executions->edges);
}

double trips_per_entry(struct trips trips)
{
    return trips.entries ? (double)trips.iterations / (double)trips.entries : NAN;
}
