#include "view/report.h"

#include "base/sort.h"
#include "view/intervals.h"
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

static bool has_functions(const struct report_request *request)
{
    vector_each(key, &request->keys) {
        if ((*key)->meaning == ROWS_ARE_FUNCTIONS)
            return true;
    }
    return false;
}

static void group_columns(struct page *page, struct table *table, const struct selection *selection,
                          const struct report_request *request, struct key_sources *sources,
                          const struct group *group)
{
    if (request->has_totals) {
        total_columns(table, *group->totals, selection_total(selection));
        self_columns(table, *group->costs, selection_total(selection));
    } else {
        cost_columns(table, *group->costs, selection_total(selection));
    }
    for (size_t i = 1; i < selection->asked_count; i++) {
        const struct series *series = &selection->series.items[i];
        if (request->has_totals)
            series_columns(page, table, series, group->totals[i], true);
        series_columns(page, table, series, group->costs[i], false);
    }
    vector_each(key, &request->keys)
        (*key)->columns(table, sources, (*key)->dimensions ? group->context : group->location);
    const struct frames *frames = sources->frames;
    if (frames && has_functions(request))
        flag_column(table, "inlined", NULL,
                    !routine_is_function(frames, frames->frames.items[group->location].routine));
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

void report_groups_init(struct report_groups *found, const struct selection *selection,
                        const struct report_request *request, struct notes *notes)
{
    struct key_sources *sources = &found->sources;
    struct groups *groups = &found->groups;
    *sources =
        (struct key_sources){.profile = selection->profile,
                             .hides_inlining = selection->hides_inlining,
                             .frames = request->has_totals || selection->reshaped.hides_frames
                                           ? selection_frames(selection)
                                           : NULL};
    key_sources_read_debug_info(sources, &request->keys, selection, notes);
    struct facet facets[MAX_FACETS];
    for (size_t i = 0; i < request->keys.count; i++)
        facets[i] = sort_key_facet(request->keys.items[i], sources);
    size_t series_count = MAXIMUM(selection->asked_count, 1);
    // As without totals, a function owns what was inlined into it, and a line does not.
    if (request->has_totals)
        groups_init_with_totals(groups, selection, series_count, facets, request->keys.count,
                                !sources->debug_locations);
    else if (sources->frames)
        groups_init_of_frames(groups, selection, series_count, facets, request->keys.count,
                              !sources->debug_locations);
    else
        groups_init(groups, selection, series_count, facets, request->keys.count);
    for (size_t i = 0; i < request->keys.count; i++)
        free(facets[i].values);
}

void report_groups_deinit(struct report_groups *found)
{
    groups_deinit(&found->groups);
    key_sources_deinit(&found->sources);
}

// Within each interval they keep their ranking.
static void put_in_order_of_time(struct group *groups, size_t count, const struct profile *profile)
{
    SCOPED_VECTOR VECTOR(struct sort_item) order = {0};
    SCOPED_VECTOR VECTOR(struct group) ranked = {0};
    for (uint32_t i = 0; i < count; i++) {
        vector_push(&order,
                    (struct sort_item){profile->contexts.items[groups[i].context].interval, i});
        vector_push(&ranked, groups[i]);
    }
    sort_by_key(order.items, order.count);
    vector_each(item, &order)
        *groups++ = ranked.items[item->index];
}

struct table *view_report(struct page *page, const struct selection *selection,
                          const struct report_request *request)
{
    if (request->keys.count == 1 && request->keys.items[0] == &time_key)
        return view_intervals(page, selection);
    SCOPED(report_groups_deinit) struct report_groups found;
    report_groups_init(&found, selection, request, &page->notes);
    struct key_sources *sources = &found.sources;
    struct groups *groups = &found.groups;

    struct table *table = page_add_table(page, "rows", NULL);
    SCOPED_FREE struct cost *zeros = allocate(selection->series.count, sizeof *zeros);
    group_columns(page, table, selection, request, sources,
                  &(struct group){.costs = zeros, .totals = zeros});
    struct cost total = selection_total(selection), left_out = {0};
    size_t shown = count_shown(groups, request->limits, total);
    if (vector_contains(&request->keys, &time_key))
        put_in_order_of_time(groups->groups.items, shown, selection->profile);
    sort_keys_prepare(&request->keys, sources, groups->groups.items, shown);
    vector_reserve(&table->rows, shown);
    vector_reserve(&table->cells, shown * table->columns.count);
    vector_each(group, &groups->groups) {
        if (table->rows.count == shown) {
            cost_add(&left_out, *group->costs);
            continue;
        }
        uint32_t location = key_location(sources, group->location);
        table_begin_row(table, (struct row_subject){.function = NO_ID,
                                                    .location = location,
                                                    .context = group->context});
        group_columns(page, table, selection, request, sources, group);
    }
    note_left_out(page, table, groups->groups.count - table->rows.count, "other",
                  cost_share(left_out, total));
    return table;
}

struct table *view_functions(struct page *page, const struct selection *selection,
                             struct row_limits limits)
{
    SCOPED(report_request_deinit) struct report_request request;
    struct error *error = report_request_init(&request, &(string_list){0});
    assert(!error);
    request.limits = limits;
    return view_report(page, selection, &request);
}
