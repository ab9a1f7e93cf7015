#include "view/overview.h"

#include "analysis/why/report.h"
#include "base/text.h"
#include "query/stack_notes.h"
#include "query/system_code.h"
#include "view/info.h"
#include "view/loops.h"
#include "view/report.h"
#include "view/waiting.h"

static double share_in(const struct selection *selection,
                       bool (*is_wanted)(const struct image_origin *))
{
    const struct profile *profile = selection->profile;
    struct cost cost = {0};
    SCOPED_FREE bool *wanted = allocate(profile->images->images.count, sizeof *wanted);
    for (uint32_t image = 0; image < profile->images->images.count; image++)
        wanted[image] = is_wanted(image_set_origin(profile->images, image));
    vector_each(tally, &profile->tallies) {
        if (selection_series_of(selection, tally) == 0 &&
            wanted[profile->locations.items[tally->location].image])
            cost_add(&cost, tally->cost);
    }
    return cost_share(cost, selection_total(selection));
}

static bool is_python(const struct image_origin *origin)
{
    const char *name = path_base_name(origin->path);
    return text_starts_with(name, "python3") || text_starts_with(name, "libpython3");
}

static bool has_named_generated_code(const struct image_set *images)
{
    for (uint32_t image = 0; image < images->images.count; image++) {
        if (image_set_origin(images, image)->generated)
            return true;
    }
    return false;
}

// Cost in an interpreter, malloc, memcpy or the kernel is mended in their callers, which this
// screen does not show.
static void point_to_callers(struct page *page, const struct selection *selection)
{
    const double least_share = 0.4;
    bool has_stacks = event_has_stacks(selection->series.items->event);
    double in_python = share_in(selection, is_python);
    double in_system = share_in(selection, is_system_image);
    if (in_python >= least_share && has_stacks &&
        has_named_generated_code(selection->profile->images))
        page_add_table(page, "advice", NULL)->footer = arena_format(
            &page->arena,
            "%.0f%% is in Python's interpreter. For the script's functions, look for py:: in "
            "`hotloop report --children`",
            100 * in_python);
    else if (in_system >= least_share)
        page_add_table(page, "advice", NULL)->footer =
            arena_format(&page->arena,
                         "%.0f%% is in the kernel and system libraries. To see what calls them, %s",
                         100 * in_system,
                         has_stacks ? "use `hotloop loops --children` or `hotloop calls`"
                                    : how_to_get_stacks(selection->series.items->event));
}

// Where registers were recorded, the first cause that was found in one of the costliest spots.
static void point_to_cause(struct page *page, const struct selection *selection)
{
    if (!selection->profile->register_samples.count)
        return;
    SCOPED_WHY_REPORT struct why_report report;
    why_report_init(&report, selection, &(struct why_request){.least_share = 0.1, .most_spots = 3});
    const char *line = "For what was measured in the hot spots, use `hotloop why`";
    vector_each(spot, &report.spots) {
        if (!spot->findings.count)
            continue;
        const struct finding *finding = spot->findings.items;
        const char *place = page_position(page, finding->position);
        line = arena_format(
            &page->arena, "%s %s %s (%.0f%%). For the evidence and a remedy, use `hotloop why`",
            finding->title, place ? "at" : "in",
            place ? place : profile_function_label(selection->profile, spot->function),
            100 * cost_share(spot->cost, report.total));
        break;
    }
    page_add_table(page, "advice", NULL)->footer = line;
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
    if (request->is_for_readers) {
        point_to_callers(page, selection);
        point_to_cause(page, selection);
    }
}
