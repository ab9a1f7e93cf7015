#include "analysis/diff/comparison.h"

#include "analysis/loop_ranking.h"
#include "query/positions.h"
#include "query/waits.h"

#include <math.h>

enum {
    // In all runs together. A row with fewer can hardly stand out, so it is never flagged, and need
    // not widen the errors of the others.
    FEWEST_TELLING_SAMPLES = 10
};

struct comparing {
    struct comparison *comparison;
    struct counterparts *counterparts;
    struct line_matcher matcher;
    struct loop_matcher loops;
    const bool *wanted;
    uint32_t run;
    VECTOR(struct cost) costs; // for each row and run
    VECTOR(struct counted_loop {
        uint32_t row, run;
        uint32_t outer; // the nearest one around it, or NO_ID
        struct cost cost;
    }) counted_loops;
};

static const struct run *current_run(const struct comparing *comparing)
{
    return &comparing->counterparts->runs.items[comparing->run];
}

static bool is_wanted(const struct comparing *comparing, uint32_t function)
{
    return !comparing->wanted ||
           comparing->wanted[current_run(comparing)->counterpart_of[function]];
}

static struct compared *add_cost(struct comparing *comparing, uint32_t function,
                                 struct compared_key key, struct source_position position,
                                 struct cost cost)
{
    size_t run_count = comparing->counterparts->runs.count;
    key.counterpart = current_run(comparing)->counterpart_of[function];
    uint32_t id = map_intern(&comparing->comparison->rows, key);
    while (comparing->costs.count < (id + 1) * run_count)
        vector_push(&comparing->costs, (struct cost){0});
    cost_add(&comparing->costs.items[id * run_count + comparing->run], cost);
    struct compared *row = &comparing->comparison->rows.items[id];
    *(comparing->run < comparing->counterparts->old_count ? &row->old_position
                                                          : &row->new_position) = position;
    return row;
}

static void add_lines(struct comparing *comparing, const struct cost *costs)
{
    const struct selection *selection = current_run(comparing)->selection;
    SCOPED_FREE struct debug_location *debug_locations =
        selection_places(selection, DEBUG_INLINING);
    for (size_t id = 0; id < selection->profile->locations.count; id++) {
        uint32_t function = selection->profile->locations.items[id].function;
        struct cost cost = costs[id];
        if (!cost.samples || !is_wanted(comparing, function))
            continue;
        struct source_position position = users_position(debug_locations[id]);
        struct compared_key key = {
            match_line(&comparing->matcher, comparing->run, function, position)};
        add_cost(comparing, function, key, position, cost);
    }
}

// Copies of one loop, such as a vector loop and its remainder, add up.
static void add_loops(struct comparing *comparing, const id_list *functions)
{
    SCOPED(loop_ranking_deinit) struct loop_ranking ranking;
    loop_ranking_init(&ranking, current_run(comparing)->selection, functions);
    SCOPED_MAP MAP(struct {
        const struct loop *key;
        uint32_t id; // of the counted loop that has its cost
    }) counted = {0};
    vector_each(entry, &ranking.order) {
        const struct ranked_loop *ranked = *entry;
        const struct loop *loop = ranked->report->loop;
        __auto_type parent =
            loop->parent == NO_ID
                ? NULL
                : map_find(&counted, &ranked->owner->forest.loops.items[loop->parent]);
        uint32_t outer = parent ? parent->id : NO_ID;
        map_entry(&counted, loop)->id = outer;
        uint32_t function = ranked->owner->function;
        struct matched_loop matched;
        if (!ranked->report->costs->samples ||
            !match_loop(&comparing->loops, comparing->run, function, &ranked->owner->forest, loop,
                        &matched))
            continue;
        struct source_position position = users_position(loop->location);
        struct compared_key key = {matched.line, .rank = matched.rank};
        if (!key.line.file) {
            key.line.line = ranked - ranked->owner->loops;
            key.rank = loop->depth;
        }
        struct compared *row = add_cost(comparing, function, key, position, *ranked->report->costs);
        map_entry(&counted, loop)->id = comparing->counted_loops.count;
        vector_push(&comparing->counted_loops,
                    (struct counted_loop){.row = vector_index(&comparing->comparison->rows, row),
                                          .run = comparing->run,
                                          .outer = outer,
                                          .cost = *ranked->report->costs});
        row->depth = row->depth ? MINIMUM(row->depth, loop->depth) : loop->depth;
        if (!key.line.file) {
            SCOPED_BUFFER struct buffer number = {0};
            add_loop_number(&number, &ranked->owner->forest, key.line.line);
            row->loop_number = arena_string(&comparing->comparison->arena, buffer_string(&number));
        }
    }
}

static bool is_on_both_sides(const struct comparing *comparing, uint32_t row)
{
    size_t run_count = comparing->counterparts->runs.count;
    bool has_side[2] = {false, false};
    for (size_t run = 0; run < run_count; run++)
        has_side[run < comparing->counterparts->old_count] |=
            comparing->costs.items[row * run_count + run].samples > 0;
    return has_side[0] && has_side[1];
}

// A loop that only one side has does not take with it the inner loops that both have. If the
// compiler unrolls the outer loop here, only the counting of `r` is gone:
//
//     for (int r = 0; r < 2; r++)
//         for (int i = 0; i < n; i++)
//             work(i);
static void discount_surviving_loops(struct comparing *comparing)
{
    const struct counted_loop *loops = comparing->counted_loops.items;
    vector_each(inner, &comparing->counted_loops) {
        if (!is_on_both_sides(comparing, inner->row))
            continue;
        for (uint32_t id = inner->outer; id != NO_ID && !is_on_both_sides(comparing, loops[id].row);
             id = loops[id].outer) {
            struct cost *cost =
                &comparing->costs
                     .items[loops[id].row * comparing->counterparts->runs.count + inner->run];
            cost->samples -= MINIMUM(cost->samples, inner->cost.samples);
            cost->period -= MINIMUM(cost->period, inner->cost.period);
        }
    }
}

// Gives the run's cost in all that is wanted.
static struct cost add_run(struct comparing *comparing)
{
    const struct selection *selection = current_run(comparing)->selection;
    enum comparison_unit unit = comparing->comparison->unit;
    const struct profile *profile = selection->profile;
    SCOPED_FREE struct cost *location_costs = selection_costs_by_waiter(selection);
    SCOPED_FREE struct cost *costs = allocate(profile->functions.count, sizeof *costs);
    for (size_t id = 0; id < profile->locations.count; id++)
        cost_add(&costs[profile->locations.items[id].function], location_costs[id]);
    SCOPED_VECTOR id_list functions = {0};
    struct cost total = {0};
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        if (!costs[id].samples || !is_wanted(comparing, id))
            continue;
        cost_add(&total, costs[id]);
        vector_push(&functions, id);
        if (unit == COMPARE_FUNCTIONS)
            add_cost(comparing, id, (struct compared_key){0}, (struct source_position){0},
                     costs[id]);
    }
    if (unit == COMPARE_LINES)
        add_lines(comparing, location_costs);
    else if (unit == COMPARE_LOOPS)
        add_loops(comparing, &functions);
    return total;
}

static bool is_telling(const struct cost *costs, size_t run_count)
{
    uint64_t samples = 0;
    for (size_t run = 0; run < run_count; run++)
        samples += costs[run].samples;
    return samples >= FEWEST_TELLING_SAMPLES;
}

static void judge(struct compared *row, const struct counterparts *counterparts,
                  const struct cost *costs, struct error_bars *bars)
{
    size_t run_count = counterparts->runs.count;
    row->difference =
        difference_of(costs, counterparts->old_count, run_count - counterparts->old_count);
    row->error = error_bar(bars, row->difference);
    row->is_significant = is_telling(costs, run_count) &&
                          fabs(row->difference.new - row->difference.old) > row->error;
}

static int compare_rows(const void *first, const void *second)
{
    const struct compared *a = first, *b = second;
    int order = COMPARE(fabs(b->difference.new - b->difference.old),
                        fabs(a->difference.new - a->difference.old));
    order = order ? order : COMPARE(b->difference.old, a->difference.old);
    order = order ? order : COMPARE(a->key.counterpart, b->key.counterpart);
    order = order ? order : COMPARE(a->key.line.line, b->key.line.line);
    return order ? order : COMPARE(a->key.rank, b->key.rank);
}

void comparison_init(struct comparison *comparison, struct counterparts *counterparts,
                     enum comparison_unit unit, const bool *wanted)
{
    *comparison = (struct comparison){unit};
    for (size_t id = 0; wanted && id < counterparts->functions.count; id++)
        comparison->chosen_count += wanted[id];
    struct comparing comparing = {
        .comparison = comparison, .counterparts = counterparts, .wanted = wanted};
    size_t run_count = counterparts->runs.count;
    SCOPED_FREE struct cost *totals = allocate(run_count, sizeof *totals);
    line_matcher_init(&comparing.matcher, counterparts);
    comparing.loops.lines = &comparing.matcher;
    for (; comparing.run < run_count; comparing.run++)
        totals[comparing.run] = add_run(&comparing);
    discount_surviving_loops(&comparing);
    vector_deinit(&comparing.counted_loops);
    loop_matcher_deinit(&comparing.loops);
    line_matcher_deinit(&comparing.matcher);

    judge(&comparison->total, counterparts, totals, &(struct error_bars){1});
    struct error_bars bars = {0};
    for (size_t first = 0; first < comparing.costs.count; first += run_count)
        bars.comparisons += is_telling(&comparing.costs.items[first], run_count);
    for (size_t first = 0; first < comparing.costs.count; first += run_count)
        judge(&comparison->rows.items[first / run_count], counterparts,
              &comparing.costs.items[first], &bars);
    vector_keep_if(row, &comparison->rows,
                   unit != COMPARE_LOOPS || row->difference.old || row->difference.new);
    vector_sort(&comparison->rows, compare_rows);
    vector_deinit(&comparing.costs);
}

void comparison_deinit(struct comparison *comparison)
{
    map_deinit(&comparison->rows);
    arena_deinit(&comparison->arena);
}
