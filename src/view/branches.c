#include "view/branches.h"

#include "base/buffer.h"
#include "base/sort.h"

static const char *branch_kind_name(enum branch_kind kind)
{
    static const char *const names[] = {
        [BRANCH_UNKNOWN] = "unknown",
        [BRANCH_CONDITIONAL] = "conditional",
        [BRANCH_JUMP] = "jump",
        [BRANCH_INDIRECT_JUMP] = "indirect-jump",
        [BRANCH_CALL] = "call",
        [BRANCH_INDIRECT_CALL] = "indirect-call",
        [BRANCH_RETURN] = "return",
        [BRANCH_SYSTEM_CALL] = "system-call",
        [BRANCH_SYSTEM_RETURN] = "system-return",
        [BRANCH_INTERRUPT] = "interrupt",
    };
    return names[kind];
}

static void keep_selected(const struct selection *selection, const id_list *functions,
                          edge_list *edges)
{
    const struct profile *profile = selection->profile;
    SCOPED_FREE bool *is_wanted = allocate(profile->functions.count, sizeof *is_wanted);
    for (size_t id = 0; !functions && id < profile->functions.count; id++)
        is_wanted[id] = selection->takes_image[profile->functions.items[id].image];
    for (size_t i = 0; functions && i < functions->count; i++)
        is_wanted[functions->items[i]] = true;
    const struct location *locations = profile->locations.items;
    vector_keep_if(edge, edges,
                   is_wanted[locations[edge->from].function] ||
                       is_wanted[locations[edge->to].function]);
}

// Such as "main+0x1c", or only the address in unnamed code.
static const char *location_label(struct page *page, const struct profile *profile,
                                  const struct location *location, struct buffer *text)
{
    const char *name = profile_function_name(profile, location->function);
    code_address offset = location->address;
    text->count = 0;
    if (name) {
        offset -= profile->functions.items[location->function].symbol.start;
        if (!offset)
            return name;
        buffer_add_string(text, name);
        buffer_add_char(text, '+');
    }
    buffer_add_string(text, "0x");
    buffer_add_hex(text, offset);
    return arena_copy(&page->arena, text->items, text->count);
}

// Text leaves out the columns that the hardware did not fill.
static void branch_columns(struct page *page, struct table *table, const struct profile *profile,
                           const struct branch_edge *edge, const struct branch_tally *total,
                           struct buffer *scratch)
{
    const struct location *from = IF_ROW(table, &profile->locations.items[edge->from]);
    const struct location *to = IF_ROW(table, &profile->locations.items[edge->to]);
    share_column(table, "percent", "Share", (double)edge->tally.count / (double)total->count);
    count_column(table, "count", "Count", edge->tally.count);
    count_column(table, "mispredicted", total->judged ? "Mispredicted" : NULL,
                 edge->tally.mispredicted);
    real_column(table, "cycles", total->timed ? "Cycles" : NULL, branch_mean_cycles(&edge->tally));
    text_column(table, "kind", "Kind", branch_kind_name(edge->kind));
    symbol_column(table, NULL, "From", location_label(page, profile, from, scratch));
    symbol_column(table, NULL, "To", location_label(page, profile, to, scratch));
    path_column(table, "dso", "Object", profile_image_path(profile, from->image));
    address_column(table, "from", NULL, from->address);
    symbol_column(table, "symbol", NULL, profile_function_name(profile, from->function));
    path_column(table, "to_dso", NULL, profile_image_path(profile, to->image));
    address_column(table, "to", NULL, to->address);
    symbol_column(table, "to_symbol", NULL, profile_function_name(profile, to->function));
}

static const char *why_no_branches(const struct selection *selection)
{
    if (notes_find(&selection->profile->notes, NOTE_UNDECODED_TRACE))
        return "no branch was counted, since the trace was not decoded";
    if (!selection->profile->is_by_branch)
        return "the recording has no branches; record with --exact, -b or -e intel_pt//u";
    return selection->asked_count ? "no branch was counted for the chosen events; leave out -e"
                                  : "no branch could be counted; the other notes say why";
}

static void describe_branches(struct page *page, const struct branch_choice *choice,
                              const struct branch_tally *total)
{
    page_add_fact(page, "taken", CELL_COUNT, total->count);
    page_add_fact(page, "exact", CELL_FLAG, choice->is_exact);
    page_add_fact(page, "has_predictions", CELL_FLAG, total->judged > 0);
    if (choice->series == NO_ID) {
        notes_add(&page->notes, NOTE_NO_BRANCHES, 0, "%s", why_no_branches(choice->selection));
        return;
    }
    SCOPED_BUFFER struct buffer heading = {0};
    buffer_add_grouped(&heading, total->count);
    buffer_add_format(&heading, " taken branch%s in ", total->count == 1 ? "" : "es");
    const struct series *series = &choice->selection->series.items[choice->series];
    if (choice->is_exact)
        buffer_add_string(&heading, series->event->is_counted ? "the counted run" : "the trace");
    else
        buffer_add_format(&heading, "%s of %s", page_count(page, series->total.samples, "sample"),
                          series->name);
    if (total->judged)
        buffer_add_format(&heading, ", %.2f%% mispredicted",
                          100 * (double)total->mispredicted / (double)total->judged);
    page->heading = arena_string(&page->arena, buffer_string(&heading));
}

void view_branches(struct page *page, const struct selection *selection, const id_list *functions,
                   struct row_limits limits)
{
    struct branch_choice choice = selection_branches(selection);
    SCOPED_VECTOR edge_list edges = {0};
    branch_choice_edges(&choice, 0, NO_ID, &edges);
    keep_selected(selection, functions, &edges);

    struct branch_tally total = {0};
    SCOPED_FREE struct sort_item *order = reallocate(NULL, edges.count, sizeof *order);
    for (uint32_t i = 0; i < edges.count; i++) {
        branch_tally_add(&total, &edges.items[i].tally);
        order[i] = (struct sort_item){~edges.items[i].tally.count, i};
    }
    sort_by_key(order, edges.count);
    describe_branches(page, &choice, &total);

    struct table *table = page_add_table(page, "branches", NULL);
    const struct profile *profile = selection->profile;
    SCOPED_BUFFER struct buffer scratch = {0};
    branch_columns(page, table, profile, &(struct branch_edge){0}, &total, &scratch);
    double left_out = 0;
    for (size_t i = 0; i < edges.count; i++) {
        const struct branch_edge *edge = &edges.items[order[i].index];
        double share = (double)edge->tally.count / (double)total.count;
        if (!row_limits_allow(limits, table->rows.count, share)) {
            left_out += share;
            continue;
        }
        uint32_t function = profile->locations.items[edge->from].function;
        table_begin_row(table, (struct row_subject){
                                   .function = function, .location = edge->from, .context = NO_ID});
        branch_columns(page, table, profile, edge, &total, &scratch);
    }
    note_left_out(page, table, edges.count - table->rows.count, "other", left_out);
}
