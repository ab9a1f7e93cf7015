// The spots of a profile without their analysis: its hot loops and its waits.
#include "analysis/loop_ranking.h"
#include "analysis/why/findings/waiting.h"

#include <math.h>

const char *access_pattern_name(enum access_pattern pattern)
{
    static const char *const names[] = {NULL,      "fixed",     "sequential",
                                        "strided", "scattered", "chased"};
    return names[pattern];
}

static int compare_spots(const void *first, const void *second)
{
    const struct spot *a = first, *b = second;
    int order = cost_compare(a->cost, b->cost);
    return order ? order : COMPARE(a->header, b->header);
}

void why_report_init(struct why_report *report, const struct selection *selection,
                     const struct why_request *request)
{
    *report = (struct why_report){.total = selection_total(selection),
                                  .has_registers = selection->series.items->event->has_registers};
    add_waiting_spots(report, selection, request);
    SCOPED_VECTOR id_list hot = {0};
    functions_with_hot_loops(selection, false, request->least_share, &hot);
    SCOPED(loop_ranking_deinit) struct loop_ranking ranking;
    loop_ranking_init(&ranking, selection,
                      request->functions && request->functions->count ? request->functions : &hot);
    vector_each(ranked, &ranking.order) {
        const struct loop_report *loop = (*ranked)->report;
        if (loop->own_costs->samples &&
            cost_share(*loop->own_costs, report->total) >= request->least_share)
            vector_push(&report->spots, (struct spot){.function = (*ranked)->owner->function,
                                                      .is_loop = true,
                                                      .header = loop->header,
                                                      .position = loop->position,
                                                      .cost = *loop->own_costs,
                                                      .trips = NAN,
                                                      .ns_per_iteration = NAN});
    }
    vector_sort(&report->spots, compare_spots);
}

void why_report_deinit(struct why_report *report)
{
    vector_each(spot, &report->spots)
        vector_deinit(&spot->findings);
    vector_deinit(&report->spots);
    arena_deinit(&report->arena);
}
