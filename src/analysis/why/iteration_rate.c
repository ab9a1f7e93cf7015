// The time for an iteration, from how far a thread got between one sample in the loop and its next.
// A pass is often over long before that, so the counters of outer loops are read too, like the hour
// hand of a clock. If even the outermost has gone round unseen, there is no answer.
#include "analysis/why/observations.h"
#include "analysis/why/passes.h"

#include <math.h>

enum {
    DEEPEST_NEST = 5,
    FEWEST_PAIRS = 16,
    MANY_PASSES = 20 // between two samples, so that where each stood in its own hardly matters
};

// As if the pairs were independent. Neighbours make up for each other, so the true error is less.
static const double most_error = 0.06;

// The spot's loop first, and then those around it.
struct nest {
    struct evidence *evidence;
    struct passes levels[DEEPEST_NEST];
    struct loop_values values[DEEPEST_NEST];
    size_t count;
};

// The compiler then chooses between the versions by tests of its own, such as for overlap.
static bool has_other_version(const struct loop_forest *forest, uint32_t id)
{
    const struct loop *own = &forest->loops.items[id];
    vector_each(other, &forest->loops) {
        if (other != own && other->parent == own->parent && own->location.position.line &&
            other->location.position.line == own->location.position.line)
            return true;
    }
    return false;
}

// Whether each iteration of the outer loop enters the inner one, unless a bound forbids.
static bool is_entered_regularly(const struct loop_values *outer, uint32_t inner)
{
    const struct value_graph *graph = outer->graph;
    const struct loop_forest *forest = graph->forest;
    uint32_t block = forest->loops.items[inner].header;
    enum evolution worst = has_other_version(forest, inner) ? EVOLUTION_COMPUTED : EVOLUTION_AFFINE;
    while (!runs_every_iteration(&graph->digraph, forest, outer->loop, block)) {
        block = graph->digraph.dominator[block];
        if (block >= graph->flow->blocks.count)
            return false;
        uint32_t last = flow_block_last(&graph->flow->blocks.items[block]);
        if (forest->innermost[block] == outer->loop &&
            graph->flow->instructions.items[last].flow == FLOW_CONDITIONAL &&
            evolution_of(outer, graph->instructions[last].condition) > worst)
            return false;
    }
    return true;
}

static void nest_init(struct nest *nest, struct evidence *evidence)
{
    *nest = (struct nest){.evidence = evidence, .count = 1};
    passes_init(&nest->levels[0], evidence, &evidence->evolution);
    const struct loop *loops = evidence->values->forest->loops.items;
    for (uint32_t inner = evidence->loop_id;
         evidence->moments.count && nest->count < DEEPEST_NEST && loops[inner].parent != NO_ID;
         inner = loops[inner].parent) {
        struct loop_values *values = &nest->values[nest->count];
        loop_values_init(values, evidence->values, loops[inner].parent);
        if (!is_entered_regularly(values, inner))
            break;
        passes_init(&nest->levels[nest->count++], evidence, values);
    }
}

static void nest_deinit(struct nest *nest)
{
    for (size_t i = 0; i < DEEPEST_NEST; i++) {
        loop_values_deinit(&nest->values[i]);
        passes_deinit(&nest->levels[i]);
    }
}

// The iterations of a loop from the moment before `later` to that one, if both are in one pass.
static double moved_within(struct evidence *evidence, const struct passes *level, uint32_t later)
{
    const struct pass_position *to = &level->positions[later], *from = to - 1;
    if (from->done >= 0 && to->done >= 0)
        return (double)(to->done - from->done);
    if (from->left >= 0 && to->left >= 0)
        return (double)(from->left - to->left);
    // The counter may be in memory, but anything that moves with it will do.
    uint32_t instruction = evidence->moments.items[later].moment.instruction;
    for (unsigned number = 1; number <= GENERAL_REGISTERS; number++) {
        uint32_t value = evidence->values->instructions[instruction].before[number];
        int64_t first = 0, second = 0, step = 0;
        if (evolution_of(level->values, value) == EVOLUTION_AFFINE &&
            evaluate(at_moment(evidence, later - 1), value, &first) &&
            evaluate(at_moment(evidence, later), value, &second) &&
            evaluate_step(&evidence->evaluator, level->values, value, &step) && step)
            return ((double)second - (double)first) / (double)step;
    }
    return NAN;
}

static double pass_length(const struct passes *level, uint32_t moment)
{
    const struct pass_position *at = &level->positions[moment];
    if (!level->trips_vary || at->done < 0 || at->left < 0)
        return level->trips;
    return (double)at->done + (double)at->left + 1;
}

// The same over some whole passes more.
static double moved_across(const struct passes *level, double passes, uint32_t later)
{
    const struct pass_position *to = &level->positions[later], *from = to - 1;
    double first = pass_length(level, later - 1), second = pass_length(level, later), within = NAN;
    if (from->done >= 0 && to->done >= 0)
        within = (double)(to->done - from->done);
    else if (from->left >= 0 && to->left >= 0)
        within = (double)(from->left - to->left);
    else if (passes >= MANY_PASSES)
        within = 0;
    if (passes == 0)
        return within;
    return fabs(first - second) <= 0.1 * first ? passes * (first + second) / 2 + within : NAN;
}

// A register that the loop leaves alone, such as the caller's own counter, shows a new pass.
static bool may_be_same_pass(const struct evidence *evidence, uint32_t loop, uint32_t later)
{
    const struct moment *a = &evidence->moments.items[later - 1].moment;
    const struct moment *b = &evidence->moments.items[later].moment;
    for (unsigned number = 1; number <= GENERAL_REGISTERS; number++) {
        uint32_t value = evidence->values->instructions[a->instruction].before[number];
        if (value != NO_VALUE &&
            value == evidence->values->instructions[b->instruction].before[number] &&
            !value_is_made_in(evidence->values, value, loop) &&
            a->registers[number] != b->registers[number])
            return false;
    }
    return true;
}

static double mean_if_certain(const observation_list *moves)
{
    double sum = 0, squares = 0, count = (double)moves->count;
    vector_each(move, moves) {
        sum += (double)move->number;
        squares += (double)move->number * (double)move->number;
    }
    return sum > 0 && squares / (sum * sum) - 1 / count <= most_error * most_error ? sum / count
                                                                                   : NAN;
}

// The iterations of the spot's loop for each of its samples, going by the levels up to `top`.
static double iterations_between_samples(const struct nest *nest, size_t top)
{
    struct evidence *evidence = nest->evidence;
    SCOPED_VECTOR observation_list moves = {0};
    size_t pairs = 0, backwards = 0;
    for (uint32_t i = 0; i < evidence->moments.count; i++) {
        if (!evidence->moments.items[i].follows_previous)
            continue;
        pairs++;
        if (!may_be_same_pass(evidence, nest->levels[top].values->loop, i))
            continue;
        double moved = moved_within(evidence, &nest->levels[top], i);
        for (size_t level = top; level-- > 0 && moved >= 0;)
            moved = moved_across(&nest->levels[level], moved, i);
        backwards += moved < 0;
        if (moved >= 0 && moved < (double)INT64_MAX)
            vector_push(&moves, (struct observation){(int64_t)moved});
    }
    if (moves.count < FEWEST_PAIRS || moves.count * 2 < pairs || backwards * 10 > moves.count)
        return NAN;
    // A pass that takes just about the time between samples seems to creep, as a wheel does in a
    // film. But its moves are then as unsteady as the timer, which true ones are not.
    sort_observations(&moves);
    if (backwards * 50 > moves.count &&
        quantile(&moves, 0.75) - quantile(&moves, 0.25) > quantile(&moves, 0.5) / 4)
        return NAN;
    return mean_if_certain(&moves);
}

// The loop's time with its callees, for each sample whose registers were inside it.
static double nanoseconds_for_each_sample(const struct evidence *evidence)
{
    const struct function_analysis *analysis = evidence->analysis;
    const struct event *event = analysis->analyser->selection->series.items[0].event;
    struct cost total = analysis_rank(analysis, evidence->loop->costs);
    uint64_t samples = evidence->loop->costs->samples;
    vector_each(outside, &evidence->attributed->outside)
        samples += outside->key.entered == NO_ID ? outside->samples : 0;
    if (!event_tells_time(event) || analysis->is_recursive || !samples)
        return NAN;
    return event_nanoseconds(event, total.samples, total.period) / (double)samples;
}

void measure_progress(struct evidence *evidence)
{
    struct nest nest;
    nest_init(&nest, evidence);
    double iterations = NAN;
    for (size_t top = nest.count; top-- > 0 && isnan(iterations);)
        iterations = iterations_between_samples(&nest, top);
    const struct passes *own = &nest.levels[0];
    evidence->progress = (struct progress){
        .trips = own->trips,
        .typical_trips = own->typical_trips,
        .nanoseconds = nanoseconds_for_each_sample(evidence) / iterations,
        .has_early_exit = own->counter.has_uncounted_exit,
        .trips_vary = own->trips_vary,
        .has_constant_count = loop_counter_is_constant(&own->counter, &evidence->evaluator),
    };
    nest_deinit(&nest);

    // Counts, from a trace or from Callgrind, need no inference.
    if (evidence->loop->trips.is_known && evidence->loop->trips.entries)
        evidence->progress.trips = evidence->progress.typical_trips =
            trips_per_entry(evidence->loop->trips);
    if (!isnan(evidence->loop->ns_per_iteration) && !evidence->loop->loop->total.calls)
        evidence->progress.nanoseconds = evidence->loop->ns_per_iteration;
}
