#include "view/listing/listing_table.h"

#include "query/positions.h"
#include "view/execution_facts.h"
#include "view/listing/spelling.h"
#include "view/loop_facts.h"
#include "view/parts.h"

struct table *add_listing_table(struct page *page, const struct selection *selection)
{
    struct table *table = page_add_table(page, "functions", NULL);
    table_add_columns(table, {"symbol", NULL, CELL_SYMBOL}, {"raw_symbol", NULL, CELL_TEXT},
                      {"inlined_in", NULL, CELL_SYMBOL}, {"dso", NULL, CELL_PATH},
                      {"address", NULL, CELL_ADDRESS}, {"size", NULL, CELL_COUNT});
    add_cost_columns(table);
    if (profile_has_callers(selection->profile))
        add_total_columns(table);
    table_add_columns(table, {"instructions", NULL, CELL_TABLE});
    if (selection_branches(selection).series != NO_ID)
        table_add_columns(table, {"indirect_targets", NULL, CELL_TABLE});
    return table;
}

static struct table *create_instruction_table(struct page *page, const struct selection *selection)
{
    struct table *table = table_create("instructions", NULL);
    table_add_columns(table, {"address", NULL, CELL_ADDRESS}, {"offset", NULL, CELL_COUNT},
                      {"text", NULL, CELL_TEXT}, {"samples", NULL, CELL_COUNT},
                      {"period", NULL, CELL_COUNT});
    if (profile_has_callers(selection->profile))
        table_add_columns(table, {"total_samples", NULL, CELL_COUNT},
                          {"total_period", NULL, CELL_COUNT});
    if (selection->profile->accesses.count)
        table_add_columns(table, {"latency", NULL, CELL_REAL}, {"memory_levels", NULL, CELL_TEXT});
    for (size_t i = 1; i < selection->series.count; i++)
        add_series_columns(page, table, &selection->series.items[i]);
    table_add_columns(table, {"file", NULL, CELL_PATH}, {"line", NULL, CELL_NUMBER},
                      {"inlined", NULL, CELL_SYMBOL}, {"target", NULL, CELL_ADDRESS},
                      {"loop", NULL, CELL_ADDRESS}, {"skid_from", NULL, CELL_TEXT});
    struct branch_choice branches = selection_branches(selection);
    add_execution_columns(table, &branches);
    return table;
}

struct filling {
    struct page *page;
    const struct listing *listing;
    struct table *table;
    struct buffer text;
    const struct debug_scope *scope; // the last one named
    const char *scope_name;
};

static const char *inlined_name(struct filling *filling, const struct debug_scope *scope)
{
    if (scope != filling->scope) {
        struct profile *profile = listing_selection(filling->listing)->profile;
        filling->scope = scope;
        filling->scope_name = scope && scope->caller ? scope_name(scope, &profile->strings) : NULL;
    }
    return filling->scope_name;
}

static void add_instruction(struct filling *filling, uint32_t index, code_address start)
{
    const struct listing *listing = filling->listing;
    const struct study *study = &listing->study;
    const struct instruction *instruction = &study->graph.instructions.items[index];
    const struct cost *costs = study_costs(study, index);
    struct buffer *text = &filling->text;
    text->count = 0;
    add_plain_text(text, listing, index);

    struct table *table = filling->table;
    table_begin_row(table, NO_SUBJECT);
    table_add_cells(
        table, {.count = instruction->address}, {.count = instruction->address - start},
        {.text = text->count ? arena_copy(&filling->page->arena, text->items, text->count) : NULL},
        {.count = costs->samples}, {.count = costs->period});
    const struct profile *profile = listing_selection(listing)->profile;
    if (profile_has_callers(profile))
        table_add_cells(table, {.count = study_rank(study, costs).samples},
                        {.count = study_rank(study, costs).period});
    if (profile->accesses.count) {
        struct access_summary accesses = study_accesses(study, &listing->annotator->desk, index);
        add_access_cells(filling->page, table, &accesses);
    }
    for (size_t i = 1; i < study->series_count; i++)
        add_cost_cells(table, costs[i], listing_selection(listing)->series.items[i].total);
    const struct debug_place *place = &listing->places[index];
    uint32_t loop = loop_of_instruction(&study->loops, &study->graph, index);
    table_add_cells(table, {.text = place->position.file},
                    {.number = place->position.line ? place->position.line : NO_NUMBER},
                    {.text = inlined_name(filling, place->scope)},
                    {.count = instruction->has_target ? instruction->target : NO_ADDRESS},
                    {.count = loop == NO_ID ? NO_ADDRESS
                                            : loop_header_address(&study->graph,
                                                                  &study->loops.loops.items[loop])},
                    {.text = skid_cause(listing, index)});
    add_execution_cells(table, study, index);
}

void add_listing_part(struct page *page, struct table *table, const struct listing *listing,
                      const struct flow_part *part)
{
    const struct selection *selection = listing_selection(listing);
    struct profile *profile = selection->profile;
    uint32_t first = part->first_instruction, end = first + part->instruction_count;
    SCOPED_FREE struct cost *costs = allocate(listing->study.width, sizeof *costs);
    study_sum(&listing->study, first, part->instruction_count, costs);
    // Under recursion the sum is too much, but no part can have more than the whole.
    struct cost total = study_rank(&listing->study, costs),
                whole = study_rank(&listing->study, listing->totals);
    total = total.samples > whole.samples ? whole : total;
    if (!total.samples &&
        part->symbol.start != profile->functions.items[listing->subject.function].symbol.start)
        return;

    struct filling filling = {page, listing, create_instruction_table(page, selection)};
    const char *inlined = listing->subject.inlined, *host = part->symbol.raw_name;
    for (uint32_t i = first; i < end; i++) {
        if (listing_includes(listing, i))
            add_instruction(&filling, i, part->symbol.start);
    }
    buffer_deinit(&filling.text);

    table_begin_row(table, NO_SUBJECT);
    table_add_cells(table, {.text = readable_name(inlined ? inlined : host, &profile->strings)},
                    {.text = inlined ? inlined : host},
                    {.text = readable_name(inlined ? host : NULL, &profile->strings)},
                    {.text = profile_image_path(profile, listing->study.image_id)},
                    {.count = part->symbol.start}, {.count = part->symbol.size});
    add_cost_cells(table, *costs, selection_total(selection));
    if (profile_has_callers(profile))
        add_cost_cells(table, total, selection_total(selection));
    table_add_cells(table, {.table = filling.table});
    if (listing->study.executions.instructions)
        table_add_cells(table, {.table = create_target_table(&listing->study, part)});
}
