#include "view/listing/listing_table.h"

#include "query/positions.h"
#include "view/execution_facts.h"
#include "view/listing/spelling.h"
#include "view/loop_facts.h"
#include "view/parts.h"

struct row_strings {
    struct page page; // only for its arena
    struct string_pool names;
};

static struct table *add_function_table(struct page *page, const struct selection *selection)
{
    struct table *table = page_add_table(page, "functions", NULL);
    table_add_columns(table, {"symbol", NULL, CELL_SYMBOL}, {"raw_symbol", NULL, CELL_TEXT},
                      {"inlined_in", NULL, CELL_SYMBOL}, {"dso", NULL, CELL_PATH},
                      {"address", NULL, CELL_ADDRESS}, {"size", NULL, CELL_COUNT},
                      {"source", NULL, CELL_TEXT});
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
    struct listing_part part;
    struct table *table;
    struct row_strings *strings;
    struct buffer text;
    const struct debug_scope *scope; // the last one named
    const char *scope_name;
};

struct batch {
    VECTOR(struct filling) fillings;
    struct row_strings *strings; // for each worker
};

static const char *inlined_name(struct filling *filling, const struct debug_scope *scope)
{
    if (scope != filling->scope) {
        filling->scope = scope;
        const char *name =
            scope && scope->caller ? scope_name(scope, &filling->strings->names) : NULL;
        filling->scope_name = repeatable_name(name, &filling->strings->page.arena);
    }
    return filling->scope_name;
}

static void add_instruction(struct filling *filling, uint32_t index)
{
    const struct listing *listing = filling->part.listing;
    struct page *page = &filling->strings->page;
    const struct function_analysis *analysis = &listing->analysis;
    const struct instruction *instruction = &analysis->graph.instructions.items[index];
    const struct cost *costs = analysis_costs(analysis, index);
    struct buffer *text = &filling->text;
    text->count = 0;
    add_plain_text(text, listing, index);

    struct table *table = filling->table;
    table_begin_row(table, NO_SUBJECT);
    table_add_cells(
        table, {.count = instruction->address},
        {.count = instruction->address - filling->part.part->symbol.start},
        {.text = text->count ? arena_copy(&page->arena, text->items, text->count) : NULL},
        {.count = costs->samples}, {.count = costs->period});
    const struct profile *profile = listing_selection(listing)->profile;
    if (profile_has_callers(profile))
        table_add_cells(table, {.count = analysis_rank(analysis, costs).samples},
                        {.count = analysis_rank(analysis, costs).period});
    if (profile->accesses.count) {
        struct access_summary accesses =
            analysis_accesses(analysis, &listing->annotator->analyser, index);
        add_access_cells(page, table, &accesses);
    }
    for (size_t i = 1; i < analysis->series_count; i++)
        add_cost_cells(table, costs[i], listing_selection(listing)->series.items[i].total);
    const struct debug_location *place = &listing->places[index];
    uint32_t loop = loop_of_instruction(&analysis->loops, &analysis->graph, index);
    table_add_cells(
        table, {.text = place->position.file},
        {.number = place->position.line ? place->position.line : NO_NUMBER},
        {.text = inlined_name(filling, place->scope)},
        {.count = instruction->has_target ? instruction->target : NO_ADDRESS},
        {.count = loop == NO_ID
                      ? NO_ADDRESS
                      : loop_header_address(&analysis->graph, &analysis->loops.loops.items[loop])},
        {.text = skid_cause(listing, index)});
    add_execution_cells(table, analysis, index);
}

static void fill_instructions(void *context, size_t task, unsigned worker)
{
    const struct batch *batch = context;
    struct filling filling = batch->fillings.items[task];
    filling.strings = &batch->strings[worker];
    const struct flow_part *part = filling.part.part;
    vector_reserve(&filling.table->cells, part->instruction_count * filling.table->columns.count);
    for (uint32_t i = 0; i < part->instruction_count; i++) {
        if (listing_includes(filling.part.listing, part->first_instruction + i))
            add_instruction(&filling, part->first_instruction + i);
    }
    buffer_deinit(&filling.text);
}

static const char *source_state(const struct listing *listing)
{
    const char *name = listing_position(listing).file;
    return name ? source_file_state(
                      source_files_find(listing->annotator->sources, listing->analysis.image, name))
                : NULL;
}

// Leaves its instructions to be filled in.
static void add_part(struct batch *batch, struct table *table, struct listing_part listed)
{
    const struct listing *listing = listed.listing;
    const struct flow_part *part = listed.part;
    const struct selection *selection = listing_selection(listing);
    struct profile *profile = selection->profile;
    SCOPED_FREE struct cost *costs = allocate(listing->analysis.width, sizeof *costs);
    analysis_sum(&listing->analysis, part->first_instruction, part->instruction_count, costs);
    // Under recursion the sum is too much, but no part can have more than the whole.
    struct cost total = analysis_rank(&listing->analysis, costs),
                whole = analysis_rank(&listing->analysis, listing->totals);
    total = total.samples > whole.samples ? whole : total;
    if (!total.samples &&
        part->symbol.start != profile->functions.items[listing->subject.function].symbol.start)
        return;

    struct filling filling = {listed, create_instruction_table(&batch->strings->page, selection)};
    vector_push(&batch->fillings, filling);
    const char *inlined = listing->subject.inlined, *host = part->symbol.raw_name;
    table_begin_row(table, NO_SUBJECT);
    table_add_cells(table,
                    {.text = readable_name_in(listing->analysis.image, inlined ? inlined : host,
                                              &profile->strings)},
                    {.text = inlined ? inlined : host},
                    {.text = readable_name_in(listing->analysis.image, inlined ? host : NULL,
                                              &profile->strings)},
                    {.text = profile_image_path(profile, listing->analysis.image_id)},
                    {.count = part->symbol.start}, {.count = part->symbol.size},
                    {.text = source_state(listing)});
    add_cost_cells(table, *costs, selection_total(selection));
    if (profile_has_callers(profile))
        add_cost_cells(table, total, selection_total(selection));
    table_add_cells(table, {.table = filling.table});
    if (listing->analysis.executions.instructions)
        table_add_cells(table, {.table = create_target_table(&listing->analysis, part)});
}

static const struct profile *profile_of(const struct listing_table *listed)
{
    return listed->series->annotator.analyser.selection->profile;
}

static void drop_strings(struct listing_table *listed)
{
    for (unsigned worker = 0; worker < profile_of(listed)->jobs; worker++) {
        page_deinit(&listed->strings[worker].page);
        string_pool_deinit(&listed->strings[worker].names);
    }
}

static bool next_batch(void *source)
{
    struct listing_table *listed = source;
    table_drop_rows(listed->table);
    drop_strings(listed);
    bool has_batch = listing_series_advance(listed->series);
    struct batch batch = {.strings = listed->strings};
    vector_each(part, &listed->series->parts)
        add_part(&batch, listed->table, *part);
    workers_run(profile_of(listed)->jobs, batch.fillings.count, fill_instructions, &batch);
    vector_deinit(&batch.fillings);
    return has_batch;
}

void listing_table_init(struct listing_table *listed, struct page *page,
                        struct listing_series *series)
{
    *listed = (struct listing_table){
        series, add_function_table(page, series->annotator.analyser.selection)};
    listed->strings = allocate(profile_of(listed)->jobs, sizeof *listed->strings);
    series->annotator.detail = DEBUG_NAMES;
    listed->table->next_batch = next_batch;
    listed->table->source = listed;
    next_batch(listed);
}

void listing_table_deinit(struct listing_table *listed)
{
    drop_strings(listed);
    free(listed->strings);
}
