#include "view/report.h"

#include "view/source_keys.h"

struct error *report_request_init(struct report_request *request, const string_list *key_names)
{
    static const char *defaults[] = {"dso", "sym"};
    string_list names =
        key_names->count ? *key_names : (string_list){defaults, ARRAY_LENGTH(defaults)};
    *request = (struct report_request){0};
    vector_each(name, &names)
        TRY(sort_keys_add(&request->keys, *name));
    return NULL;
}

void report_request_deinit(struct report_request *request)
{
    vector_deinit(&request->keys);
}

// Beside totals a row can be an inlined call.
static bool has_routines(const struct report_request *request)
{
    vector_each(key, &request->keys) {
        if ((*key)->meaning == ROWS_ARE_FUNCTIONS)
            return request->has_totals;
    }
    return false;
}

static void add_columns(struct page *page, struct table *table, const struct selection *selection,
                        const struct report_request *request, size_t series_count)
{
    if (request->has_totals) {
        add_total_columns(table);
        add_self_columns(table);
    } else {
        add_cost_columns(table);
    }
    for (size_t i = 1; i < series_count; i++) {
        if (request->has_totals)
            add_series_total_columns(page, table, &selection->series.items[i]);
        add_series_columns(page, table, &selection->series.items[i]);
    }
    vector_each(key, &request->keys)
        (*key)->add_columns(table);
    if (has_routines(request))
        table_add_columns(table, {"inlined", NULL, CELL_FLAG});
}

static void add_row(struct table *table, const struct selection *selection,
                    const struct report_request *request, size_t series_count,
                    struct key_sources *sources, const struct group *group)
{
    table_begin_row(
        table, (struct row_subject){NO_ID, key_location(sources, group->location), group->context});
    for (size_t i = 0; i < series_count; i++) {
        if (group->totals)
            add_cost_cells(table, group->totals[i], selection->series.items[i].total);
        add_cost_cells(table, group->costs[i], selection->series.items[i].total);
    }
    vector_each(key, &request->keys)
        (*key)->add_cells(table, sources, (*key)->dimensions ? group->context : group->location);
    const struct frames *frames = sources->frames;
    if (has_routines(request))
        table_add_cells(table, {.count = !routine_is_function(
                                    frames, frames->frames.items[group->location].routine)});
}

static size_t count_shown(const struct groups *groups, struct row_limits limits, struct cost total)
{
    size_t count = 0;
    vector_each(group, &groups->groups) {
        struct cost ranked_by = group->totals ? *group->totals : *group->costs;
        if (!row_limits_allow(limits, count, cost_share(ranked_by, total)))
            break;
        count++;
    }
    return count;
}

struct table *view_report(struct page *page, const struct selection *selection,
                          const struct report_request *request)
{
    SCOPED(key_sources_deinit)
    struct key_sources sources = {selection->profile, selection->hides_inlining,
                                  request->has_totals ? selection_frames(selection) : NULL};
    key_sources_read_places(&sources, &request->keys, selection, &page->notes);
    struct facet facets[MAX_FACETS];
    for (size_t i = 0; i < request->keys.count; i++)
        facets[i] = sort_key_facet(request->keys.items[i], &sources);
    size_t series_count = MAXIMUM(selection->asked_count, 1);
    SCOPED(groups_deinit) struct groups groups;
    // As without totals, a function owns what was inlined into it, and a line does not.
    if (request->has_totals)
        groups_init_with_totals(&groups, selection, series_count, facets, request->keys.count,
                                !sources.places);
    else
        groups_init(&groups, selection, series_count, facets, request->keys.count);
    for (size_t i = 0; i < request->keys.count; i++)
        free(facets[i].values);

    struct table *table = page_add_table(page, "rows", NULL);
    add_columns(page, table, selection, request, series_count);
    struct cost total = selection_total(selection), left_out = {0};
    size_t shown = count_shown(&groups, request->limits, total);
    sort_keys_prepare(&request->keys, &sources, groups.groups.items, shown);
    vector_each(group, &groups.groups) {
        if (table->rows.count < shown)
            add_row(table, selection, request, series_count, &sources, group);
        else
            cost_add(&left_out, *group->costs);
    }
    note_left_out(page, table, groups.groups.count - table->rows.count, "other",
                  cost_share(left_out, total));
    return table;
}
