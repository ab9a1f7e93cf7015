#include "view/overview.h"

#include "base/text.h"
#include "query/stack_notes.h"
#include "view/info.h"
#include "view/loops.h"
#include "view/report.h"

#include <fnmatch.h>

// A shared object right in one of the loader's folders. Programs and their own modules lie deeper,
// as /usr/lib/postgresql/15/bin/postgres does.
static bool is_system_library(const char *path)
{
    static const char *const patterns[] = {"/lib/*.so*", "/lib[0-9][0-9]/*.so*",
                                           "/lib/*-linux-*/*.so*"};
    const char *in_root = text_starts_with(path, "/usr/") ? path + strlen("/usr") : path;
    for (size_t i = 0; i < ARRAY_LENGTH(patterns); i++) {
        if (fnmatch(patterns[i], in_root, FNM_PATHNAME) == 0)
            return true;
    }
    return false;
}

static bool is_system_image(const struct image_origin *origin)
{
    return origin->kind == IMAGE_KERNEL || origin->kind == IMAGE_MODULE ||
           origin->kind == IMAGE_VDSO || is_system_library(origin->path);
}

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

void view_overview(struct page *page, const struct selection *selection,
                   const struct overview_request *request)
{
    describe_selection(page, selection);
    if (selection->series.count > 1 || !request->is_for_readers)
        view_events(page, selection, true);
    page->main_table = page->tables.count;
    view_functions(page, selection, request->functions);
    view_loops(page, selection, &(struct loops_request){.limits = request->loops});
    if (request->is_for_readers)
        point_to_callers(page, selection);
}
