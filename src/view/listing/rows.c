#include "view/listing/rows.h"

// Of a function's cost. Lower, and a long run would unfold everything that ever ran.
static const double least_warm_share = 0.002;

struct listing_row *add_row(struct listing *listing, enum row_kind kind, uint32_t instruction)
{
    const struct function_analysis *analysis = &listing->analysis;
    for (size_t i = 0; i < analysis->width; i++)
        vector_push(&listing->row_costs, (struct cost){0});
    struct listing_row *row =
        vector_push(&listing->rows, (struct listing_row){.kind = kind,
                                                         .instruction = instruction,
                                                         .loop = NO_ID,
                                                         .node = NO_ID,
                                                         .target = NO_ID,
                                                         .label = NO_ID});
    for (size_t lane = 0; lane < MAX_LANES; lane++)
        row->lanes[lane] = NO_ID;
    if (instruction != NO_ID)
        row->loop = loop_of_instruction(&analysis->loops, &analysis->graph, instruction);
    return row;
}

bool is_warm(const struct listing *listing, const struct cost *costs)
{
    for (size_t i = 0; i < listing->analysis.width; i++) {
        if (cost_share(costs[i], listing->totals[i]) >= least_warm_share)
            return true;
    }
    return false;
}

void add_loop_title(struct listing *listing, uint32_t loop, uint32_t instruction)
{
    add_row(listing, ROW_LOOP, instruction)->loop = loop;
}
