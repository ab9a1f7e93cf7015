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

static void site_columns(const struct sites_view *view, struct table *table, const char *title,
                         const struct call_site *site)
{
    const struct frames *frames = view->frames;
    bool is_incoming = site->side != CALL_TO_CALLEE;
    text_column(table, "direction", NULL, is_incoming ? "caller" : "callee");
    total_columns(table, site->total, view->whole);
    if (view->counts_calls)
        count_column(table, "times", "Times", site->callee_samples);
    path_column(table, "dso", "Object", routine_object(frames, site->other));
    routine_columns(table, title, frames, site->other,
                    is_incoming ? !routine_is_function(frames, site->other) : site->is_inlined);
    flag_column(table, "inlined", NULL, site->is_inlined);
    text_column(table, NULL, "Call site", page_position(view->page, site->position));
    path_column(table, "file", NULL, site->position.file);
    number_column(table, "line", NULL, number_unless_zero(site->position.line));
}

// One subject's sites, the costliest first.
struct subject_sites {
    const struct call_site *all;
    const struct sort_item *order;
    size_t count;
};

static void add_sites(struct sites_view *view, struct table *table, struct subject_sites sites,
                      enum call_side side)
{
    size_t shown = 0, left_out = 0;
    struct cost rest = {0};
    for (size_t i = 0; i < sites.count; i++) {
        const struct call_site *site = &sites.all[sites.order[i].index];
        if (site->side != side)
            continue;
        if (row_limits_allow(view->limits, shown, cost_share(site->total, view->whole))) {
            table_begin_row(table, subject_of_routine(view->frames, site->other));
            site_columns(view, table, NULL, site);
            shown++;
        } else {
            cost_add(&rest, site->total);
            left_out++;
        }
    }
    note_left_out(view->page, table, left_out, "other", cost_share(rest, view->whole));
}

static void add_for_readers(struct sites_view *view, uint32_t routine, struct subject_sites sites)
{
    const struct set_total *cost = &view->totals.of_set[routine];
    const char *object = routine_object(view->frames, routine);
    const char *title = arena_format(&view->page->arena, "%s   %s   %.2f%% in total, %.2f%% itself",
                                     routine_label(view->frames, routine), path_base_name(object),
                                     100 * cost_share(cost->total, view->whole),
                                     100 * cost_share(cost->self, view->whole));
    struct table *callers = page_add_table(view->page, "callers", title);
    site_columns(view, callers, "Called by", &(struct call_site){0});
    add_sites(view, callers, sites, CALL_FROM_CALLER);
    if (!callers->rows.count && !callers->footer)
        callers->footer = "No caller is known.";
    struct table *own = page_add_table(view->page, "own_callers", NULL);
    site_columns(view, own, "Reached from", &(struct call_site){0});
    add_sites(view, own, sites, CALL_FROM_OWN_CODE);
    struct table *callees = page_add_table(view->page, "callees", NULL);
    site_columns(view, callees, "Calls", &(struct call_site){0});
    add_sites(view, callees, sites, CALL_TO_CALLEE);
}

static struct table *create_site_table(struct sites_view *view, struct subject_sites sites)
{
    struct table *table = table_create("calls", NULL);
    site_columns(view, table, NULL, &(struct call_site){0});
    add_sites(view, table, sites, CALL_FROM_CALLER);
    add_sites(view, table, sites, CALL_TO_CALLEE);
    return table;
}

static struct table *create_own_caller_table(struct sites_view *view, struct subject_sites sites)
{
    struct table *table = table_create("own_callers", NULL);
    site_columns(view, table, NULL, &(struct call_site){0});
    add_sites(view, table, sites, CALL_FROM_OWN_CODE);
    return table;
}

// Programs get one table of functions, each with its sites.
static void subject_columns(struct sites_view *view, struct table *table, uint32_t routine,
                            struct subject_sites sites)
{
    struct set_total cost = IF_ROW(table, view->totals.of_set[routine]);
    routine_columns(table, NULL, view->frames, routine, false);
    path_column(table, "dso", NULL, routine_object(view->frames, routine));
    total_columns(table, cost.total, view->whole);
    self_columns(table, cost.self, view->whole);
    nested_column(table, "calls", NULL, create_site_table(view, sites));
    nested_column(table, "own_callers", NULL, create_own_caller_table(view, sites));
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
    struct sites_view view = {.page = page,
                              .frames = frames,
                              .whole = selection_total(selection),
                              .limits = limits,
                              .counts_calls = selection->series.items[0].event->counts_calls};
    SCOPED_FREE uint32_t *sets = reallocate(NULL, frames->frames.count, sizeof *sets);
    for (size_t i = 0; i < frames->frames.count; i++)
        sets[i] = frames->frames.items[i].routine;
    totals_init(&view.totals, (struct location_sets){.count = frames_routine_count(frames),
                                                     .firsts = frames->firsts,
                                                     .sets = sets});
    traverse_series(&view.totals.traversal, selection, 0);
    vector_sort_with(routines, compare_routines, &view.totals);

    SCOPED_VECTOR call_site_list sites = {0};
    find_call_sites(selection, routines, &sites);
    SCOPED_FREE struct sort_item *order = reallocate(NULL, sites.count, sizeof *order);
    for (uint32_t i = 0; i < sites.count; i++)
        order[i] = (struct sort_item){sites.items[i].subject + 1, i};
    sort_by_key(order, sites.count);

    struct table *table = is_for_readers ? NULL : page_add_table(page, "functions", NULL);
    if (table)
        subject_columns(&view, table, 0, (struct subject_sites){0});
    vector_each(routine, routines) {
        size_t first = count_up_to(order, sites.count, key, *routine);
        struct subject_sites its = {.all = sites.items,
                                    .order = order + first,
                                    .count =
                                        count_up_to(order, sites.count, key, *routine + 1) - first};
        if (table) {
            table_begin_row(table, NO_SUBJECT);
            subject_columns(&view, table, *routine, its);
        } else {
            add_for_readers(&view, *routine, its);
        }
    }
    totals_deinit(&view.totals);
}
