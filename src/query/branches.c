#include "query/branches.h"

struct branch_choice selection_branches(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    size_t count = selection->asked_count ? selection->asked_count : selection->series.count;
    struct branch_choice choice = {selection, NO_ID};
    for (uint32_t series = 0; profile->is_by_branch && series < selection->series.count; series++) {
        const struct event *event = selection->series.items[series].event;
        bool is_exact = event->is_traced || event->is_counted;
        bool is_better = series < count ? choice.series == NO_ID || is_exact
                                        : choice.series == NO_ID && event->is_counted;
        if (event_has_edges(event) && is_better)
            choice = (struct branch_choice){.selection = selection,
                                            .series = series,
                                            .is_exact = is_exact,
                                            .has_runs = profile->branches.runs.count > 0};
    }
    return choice;
}

// Of items `size` bytes apart that begin with an ascending location.
static size_t count_before(const void *items, size_t count, size_t size, uint32_t location)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (*(const uint32_t *)((const char *)items + middle * size) < location)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

size_t profile_first_run(const struct profile *profile, uint32_t location)
{
    const struct branch_counts *counts = &profile->branches;
    return count_before(counts->runs.items, counts->runs.count, sizeof(struct branch_run),
                        location);
}

static void add_edge(edge_list *edges, const struct branch_edge *edge)
{
    for (size_t i = edges->count; i-- > 0;) {
        struct branch_edge *known = &edges->items[i];
        if (known->from != edge->from || known->to != edge->to)
            break;
        if (known->kind == edge->kind) {
            branch_tally_add(&known->tally, &edge->tally);
            return;
        }
    }
    vector_push(edges, *edge);
}

void branch_choice_edges(const struct branch_choice *choice, uint32_t first_location,
                         uint32_t end_location, edge_list *edges)
{
    const struct branch_counts *counts = &choice->selection->profile->branches;
    const struct branch_edge *all = counts->edges.items;
    for (size_t i = count_before(all, counts->edges.count, sizeof *all, first_location);
         i < counts->edges.count && all[i].from < end_location; i++) {
        if (branch_choice_takes(choice, all[i].event))
            add_edge(edges, &all[i]);
    }
}
