#include "analysis/executions.h"

#include "analysis/trips.h"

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
};

static uint32_t instruction_of(const struct counting *counting, uint32_t location)
{
    return instruction_at_location(counting->graph, counting->image,
                                   &counting->profile->locations.items[location]);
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
                                .graph = graph};
    vector_each(part, &graph->parts) {
        struct location_span span = locations_of(counting.profile, image, part->symbol);
        add_runs(&counting, span);
        branch_choice_edges(choice, span.first, span.end, &executions->edges);
    }
    for (size_t i = 1; i < count; i++)
        executions->instructions[i].count += executions->instructions[i - 1].count;
    attach_edges(&counting);
    if (choice->has_runs)
        count_trips(executions, image, graph, forest);
}

void executions_deinit(struct executions *executions)
{
    free(executions->instructions);
    free(executions->loops);
    vector_deinit(&executions->edges);
}
