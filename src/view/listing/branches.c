// Labels and arrows. Both join rows, not instructions, so a branch into folded code leads to its
// fold and every label resolves within what is shown.
#include "base/sort.h"
#include "view/listing/labels.h"
#include "view/listing/rows.h"

enum {
    LANES_FOR_LOOPS = 4,
    LANES_FOR_ALL = 6
};

static bool is_arrived_at(const struct listing *listing, const struct listing_row *row)
{
    const struct arrivals *arrivals = &listing->arrivals[row->instruction];
    return arrivals->from_above || arrivals->from_below || arrivals->table_entries;
}

static void find_targets(struct listing *listing)
{
    const struct flow_graph *graph = &listing->analysis.graph;
    vector_each(row, &listing->rows) {
        if (row->kind != ROW_INSTRUCTION)
            continue;
        if (is_arrived_at(listing, row))
            row->label = 0;
        uint32_t target = graph->steps[row->instruction].target;
        if (target != NO_ID && graph->instructions.items[row->instruction].flow != FLOW_CALL) {
            row->target = listing->row_of[target];
            listing->rows.items[row->target].label = 0;
        }
    }
}

static void number_rows(struct listing *listing)
{
    SCOPED_VECTOR VECTOR(struct label) labels = {0};
    struct listing_row *rows = listing->rows.items;
    vector_reserve(&labels, 1);
    for (uint32_t row = 0; row < listing->rows.count; row++) {
        if (rows[row].label == NO_ID)
            continue;
        rows[row].label = labels.count;
        vector_push(&labels, (struct label){.row = row, .first = row, .last = row});
    }
    for (uint32_t row = 0; row < listing->rows.count; row++) {
        if (rows[row].target == NO_ID)
            continue;
        struct label *label = &labels.items[rows[rows[row].target].label];
        label->first = MINIMUM(label->first, row);
        label->last = MAXIMUM(label->last, row);
    }
    number_labels(labels.items, labels.count);
    vector_each(label, &labels)
        rows[label->row].label = label->number;
}

bool listing_row_repeats(const struct listing *listing, uint32_t row)
{
    const struct listing_row *branch = &listing->rows.items[row];
    if (branch->target > row || branch->loop == NO_ID)
        return false;
    const struct function_analysis *analysis = &listing->analysis;
    uint32_t target = analysis->graph.steps[branch->instruction].target;
    uint32_t loop = loop_of_instruction(&analysis->loops, &analysis->graph, target);
    return loop != NO_ID && (loop_contains(&analysis->loops, loop, branch->loop) ||
                             loop_contains(&analysis->loops, branch->loop, loop));
}

// Hot loops first, inner before outer; then the rest by the cost of the rows that they join.
static uint64_t importance(const struct listing *listing, const struct arrow *arrow,
                           const uint64_t *samples_before)
{
    uint64_t samples = samples_before[arrow->last + 1] - samples_before[arrow->first];
    double density = (double)samples / (double)(samples_before[listing->rows.count] + 1) /
                     (double)(arrow->last - arrow->first + 1);
    return (uint64_t)arrow->is_loop << 62 | (uint64_t)(density * 0x1p61);
}

static void gather_arrows(struct listing *listing, bool only_loops)
{
    SCOPED_MAP MAP(struct { uint64_t key; }) sides = {0};
    for (uint32_t row = 0; row < listing->rows.count; row++) {
        uint32_t target = listing->rows.items[row].target;
        if (target == NO_ID || target == row || (only_loops && !listing_row_repeats(listing, row)))
            continue;
        uint32_t id = map_intern(&sides, 2 * (uint64_t)target + (target < row));
        if (id >= listing->arrows.count)
            vector_push(&listing->arrows,
                        (struct arrow){.target = target, .first = target, .last = target});
        struct arrow *arrow = &listing->arrows.items[id];
        arrow->first = MINIMUM(arrow->first, row);
        arrow->last = MAXIMUM(arrow->last, row);
        arrow->is_loop |= listing_row_repeats(listing, row);
    }
}

static void lay_arrows(struct listing *listing, uint32_t lane_limit)
{
    size_t count = listing->arrows.count, row_count = listing->rows.count;
    SCOPED_FREE uint64_t *samples_before = allocate(row_count + 1, sizeof *samples_before);
    for (uint32_t row = 0; row < row_count; row++)
        samples_before[row + 1] =
            samples_before[row] +
            analysis_rank(&listing->analysis, listing_row_costs(listing, row)).samples;
    SCOPED_FREE struct sort_item *order = allocate(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] =
            (struct sort_item){~importance(listing, &listing->arrows.items[i], samples_before), i};
    sort_by_key(order, count);

    SCOPED_FREE struct lane_claim *claims = allocate(count, sizeof *claims);
    for (size_t i = 0; i < count; i++) {
        const struct arrow *arrow = &listing->arrows.items[order[i].index];
        claims[i] = (struct lane_claim){arrow->first, arrow->last};
    }
    listing->lane_count = assign_lanes(claims, count, row_count, lane_limit);
    for (size_t i = 0; i < count; i++) {
        for (uint32_t row = claims[i].first; claims[i].lane != NO_ID && row <= claims[i].last;
             row++)
            listing->rows.items[row].lanes[claims[i].lane] = order[i].index;
    }
}

void connect_branches(struct listing *listing)
{
    find_targets(listing);
    number_rows(listing);
    enum arrow_choice choice = listing->annotator->settings.arrows;
    if (choice == ARROWS_NONE)
        return;
    gather_arrows(listing, choice == ARROWS_LOOPS);
    lay_arrows(listing, choice == ARROWS_LOOPS ? LANES_FOR_LOOPS : LANES_FOR_ALL);
}
