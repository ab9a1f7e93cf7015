#include "view/overview.h"

#include "query/stack_notes.h"
#include "query/system_code.h"
#include "view/info.h"
#include "view/loops.h"
#include "view/report.h"
#include "view/waiting.h"

// Cost in malloc, memcpy or the kernel is mended in their callers, which this screen does not show.
static void point_to_callers(struct page *page, const struct selection *selection)
{
    const double least_share = 0.4;
    const struct profile *profile = selection->profile;
    struct cost cost = {0};
    SCOPED_FREE bool *is_system = allocate(profile->images->images.count, sizeof *is_system);
    for (uint32_t image = 0; image < profile->images->images.count; image++)
        is_system[image] = is_system_image(image_set_origin(profile->images, image));
    vector_each(tally, &profile->tallies) {
        if (selection_series_of(selection, tally) == 0 &&
            is_system[profile->locations.items[tally->location].image])
            cost_add(&cost, tally->cost);
    }
    double share = cost_share(cost, selection_total(selection));
    if (cost.samples && share >= least_share)
        page_add_table(page, "advice", NULL)->footer = arena_format(
            &page->arena,
            "%.0f%% is in the kernel and system libraries. To see what calls them, %s", 100 * share,
            event_has_stacks(selection->series.items->event)
                ? "use `hotloop loops --children` or `hotloop calls`"
                : HOW_TO_RECORD_STACKS);
}

static bool has_several_recorded_events(const struct selection *selection)
{
    size_t count = 0;
    vector_each(series, &selection->series)
        count += !series->event->times_waits;
    return count > 1;
}

void view_overview(struct page *page, const struct open_profile *open,
                   const struct overview_request *request)
{
    const struct selection *selection = &open->selection;
    describe_selection(page, selection);
    describe_times(page, open);
    if (has_several_recorded_events(selection) || !request->is_for_readers)
        view_events(page, selection, true);
    view_waits(page, selection, request->waits);
    page->main_table = page->tables.count;
    view_functions(page, selection, request->functions);
    view_loops(page, selection, &(struct loops_request){.limits = request->loops});
    if (request->is_for_readers)
        point_to_callers(page, selection);
}
