#include "query/call_sites.h"

#include "base/sort.h"
#include "base/text.h"
#include "query/totals.h"
#include "view/calls.h"

struct sites_view {
    struct page *page;
    const struct frames *frames;
    struct cost whole;
    struct row_limits limits;
    bool counts_calls;
    struct totals totals; // of each routine
};

static void add_site_columns(const struct sites_view *view, struct table *table, const char *title)
{
    table_add_columns(table, {"direction", NULL, CELL_TEXT});
    add_total_columns(table);
    if (view->counts_calls)
        table_add_columns(table, {"times", "Times", CELL_COUNT});
    add_object_column(table);
    size_t label = table->columns.count;
    add_function_columns(table);
    table->columns.items[label].title = title;
    table_add_columns(table, {"inlined", NULL, CELL_FLAG}, {NULL, "Call site", CELL_TEXT},
                      {"file", NULL, CELL_PATH}, {"line", NULL, CELL_NUMBER});
}

static void add_site(struct sites_view *view, struct table *table, const struct call_site *site)
{
    const struct frames *frames = view->frames;
    struct source_position at = site->position;
    table_begin_row(table, subject_of_routine(frames, site->other));
    table_add_cells(table, {.text = site->is_incoming ? "caller" : "callee"});
    add_cost_cells(table, site->total, view->whole);
    if (view->counts_calls)
        table_add_cells(table, {.count = site->callee_samples});
    add_object_cell(table, frames->profile, routine_entry(frames, site->other)->image);
    add_routine_cells(table, frames, site->other,
                      site->is_incoming ? !routine_is_function(frames, site->other)
                                        : site->is_inlined);
    const char *place = at.line && at.file ? arena_format(&view->page->arena, "%s:%u",
                                                          path_base_name(at.file), at.line)
                                           : NULL;
    table_add_cells(table, {.count = site->is_inlined}, {.text = place}, {.text = at.file},
                    {.number = at.line ? at.line : NO_NUMBER});
}

// One subject's sites, the costliest first.
struct its_sites {
    const struct call_site *all;
    const struct sort_item *order;
    size_t count;
};

static void add_sites(struct sites_view *view, struct table *table, struct its_sites sites,
                      bool is_incoming)
{
    size_t shown = 0, left_out = 0;
    struct cost rest = {0};
    for (size_t i = 0; i < sites.count; i++) {
        const struct call_site *site = &sites.all[sites.order[i].index];
        if (site->is_incoming != is_incoming)
            continue;
        if (row_limits_allow(view->limits, shown, cost_share(site->total, view->whole))) {
            add_site(view, table, site);
            shown++;
        } else {
            cost_add(&rest, site->total);
            left_out++;
        }
    }
    note_left_out(view->page, table, left_out, "other", cost_share(rest, view->whole));
}

static void add_for_readers(struct sites_view *view, uint32_t routine, struct its_sites sites)
{
    const struct set_total *cost = &view->totals.of_set[routine];
    const char *object =
        profile_image_path(view->frames->profile, routine_entry(view->frames, routine)->image);
    const char *title = arena_format(&view->page->arena, "%s   %s   %.2f%% in total, %.2f%% itself",
                                     routine_label(view->frames, routine), path_base_name(object),
                                     100 * cost_share(cost->total, view->whole),
                                     100 * cost_share(cost->self, view->whole));
    struct table *callers = page_add_table(view->page, "callers", title);
    add_site_columns(view, callers, "Called by");
    add_sites(view, callers, sites, true);
    if (!callers->rows.count && !callers->footer)
        callers->footer = "No caller is known.";
    struct table *callees = page_add_table(view->page, "callees", NULL);
    add_site_columns(view, callees, "Calls");
    add_sites(view, callees, sites, false);
}

static struct table *add_function_table(struct page *page)
{
    struct table *table = page_add_table(page, "functions", NULL);
    add_function_columns(table);
    add_object_column(table);
    add_total_columns(table);
    add_self_columns(table);
    table_add_columns(table, {"calls", NULL, CELL_TABLE});
    return table;
}

static void add_for_programs(struct sites_view *view, struct table *table, uint32_t routine,
                             struct its_sites sites)
{
    struct table *calls = table_create("calls", NULL);
    add_site_columns(view, calls, NULL);
    add_sites(view, calls, sites, true);
    add_sites(view, calls, sites, false);
    table_begin_row(table, NO_SUBJECT);
    add_routine_cells(table, view->frames, routine, false);
    add_object_cell(table, view->frames->profile, routine_entry(view->frames, routine)->image);
    add_cost_cells(table, view->totals.of_set[routine].total, view->whole);
    add_cost_cells(table, view->totals.of_set[routine].self, view->whole);
    table_add_cells(table, {.table = calls});
}

static int compare_routines(const void *first, const void *second, void *context)
{
    const struct totals *totals = context;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    int order = cost_compare(totals->of_set[a].total, totals->of_set[b].total);
    return order ? order : COMPARE(a, b);
}

void view_call_sites(struct page *page, const struct selection *selection, id_list *routines,
                     struct row_limits limits, bool is_for_readers)
{
    const struct frames *frames = selection_frames(selection);
    struct sites_view view = {page, frames, selection_total(selection), limits,
                              selection->series.items[0].event->counts_calls};
    SCOPED_FREE uint32_t *sets = reallocate(NULL, frames->frames.count, sizeof *sets);
    for (size_t i = 0; i < frames->frames.count; i++)
        sets[i] = frames->frames.items[i].routine;
    totals_init(&view.totals,
                (struct location_sets){frames_routine_count(frames), frames->firsts, sets});
    traverse_series(&view.totals.traversal, selection, 0);
    vector_sort_with(routines, compare_routines, &view.totals);

    SCOPED_VECTOR call_site_list sites = {0};
    find_call_sites(selection, routines, &sites);
    SCOPED_FREE struct sort_item *order = reallocate(NULL, sites.count, sizeof *order);
    for (uint32_t i = 0; i < sites.count; i++)
        order[i] = (struct sort_item){sites.items[i].subject + 1, i};
    sort_by_key(order, sites.count);

    struct table *table = is_for_readers ? NULL : add_function_table(page);
    vector_each(routine, routines) {
        size_t first = count_up_to(order, sites.count, key, *routine);
        struct its_sites its = {sites.items, order + first,
                                count_up_to(order, sites.count, key, *routine + 1) - first};
        if (is_for_readers)
            add_for_readers(&view, *routine, its);
        else
            add_for_programs(&view, table, *routine, its);
    }
    totals_deinit(&view.totals);
}
