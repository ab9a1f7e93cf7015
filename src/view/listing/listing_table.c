#include "view/listing/listing_table.h"

#include "query/positions.h"
#include "view/instruction_wording.h"
#include "view/listing/spelling.h"
#include "view/parts.h"

struct row_strings {
    struct page page; // only for its arena
    struct string_pool names;
};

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

static const char *plain_text(struct filling *filling, uint32_t index)
{
    struct buffer *text = &filling->text;
    text->count = 0;
    add_plain_text(text, filling->part.listing, index);
    return text->count ? arena_copy(&filling->strings->page.arena, text->items, text->count) : NULL;
}

static void instruction_columns(struct filling *filling, uint32_t index)
{
    struct table *table = filling->table;
    struct page *page = &filling->strings->page;
    const struct listing *listing = filling->part.listing;
    const struct function_analysis *analysis = &listing->analysis;
    const struct selection *selection = listing_selection(listing);
    struct instruction_report report = instruction_report_of(analysis, index);
    const struct instruction *instruction = report.instruction;
    const struct debug_location *location = &listing->debug_locations[index];

    address_column(table, "address", NULL, instruction->address);
    count_column(table, "offset", NULL, instruction->address - filling->part.part->symbol.start);
    text_column(table, "text", NULL, plain_text(filling, index));
    count_column(table, "samples", NULL, report.costs->samples);
    count_column(table, "period", NULL, report.costs->period);
    if (profile_has_callers(selection->profile)) {
        count_column(table, "total_samples", NULL, analysis_rank(analysis, report.costs).samples);
        count_column(table, "total_period", NULL, analysis_rank(analysis, report.costs).period);
    }
    if (analysis->analyser->location_accesses)
        access_columns(page, table, &report.accesses);
    for (size_t i = 1; i < analysis->series_count; i++)
        series_columns(page, table, &selection->series.items[i], report.costs[i], false);
    path_column(table, "file", NULL, location->position.file);
    number_column(table, "line", NULL, number_unless_zero(location->position.line));
    symbol_column(table, "inlined", NULL, inlined_name(filling, location->scope));
    address_column(table, "target", NULL,
                   instruction->has_target ? instruction->target : NO_ADDRESS);
    address_column(table, "loop", NULL,
                   report.loop == NO_ID ? NO_ADDRESS : listing->loops.items[report.loop].header);
    text_column(table, "skid_from", NULL, report.skid_cause);
    text_column(table, "data", NULL, instruction_data_name(analysis, index));
    const struct branch_choice *branches = &analysis->analyser->branches;
    if (branches->series == NO_ID)
        return;
    number_column(table, "executed", NULL,
                  analysis->executions.choice.has_runs ? (int64_t)report.executed : NO_NUMBER);
    count_column(table, "taken", NULL, report.taken.count);
    count_column(table, "mispredicted", NULL, report.taken.mispredicted);
    real_column(table, "cycles", NULL, report.cycles);
}

static void fill_instructions(void *context, size_t task, unsigned worker)
{
    const struct batch *batch = context;
    struct filling filling = batch->fillings.items[task];
    filling.strings = &batch->strings[worker];
    const struct flow_part *part = filling.part.part;
    instruction_columns(&filling, 0);
    vector_reserve(&filling.table->cells, part->instruction_count * filling.table->columns.count);
    for (uint32_t i = 0; i < part->instruction_count; i++) {
        if (!listing_includes(filling.part.listing, part->first_instruction + i))
            continue;
        table_begin_row(filling.table, NO_SUBJECT);
        instruction_columns(&filling, part->first_instruction + i);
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

static void target_columns(struct table *table, const struct profile *profile,
                           const struct branch_edge *edge)
{
    const struct location *locations = profile->locations.items;
    address_column(table, "from", NULL, locations[edge->from].address);
    path_column(table, "to_dso", NULL, profile_image_path(profile, locations[edge->to].image));
    address_column(table, "to", NULL, locations[edge->to].address);
    symbol_column(table, "to_symbol", NULL,
                  profile_function_name(profile, locations[edge->to].function));
    count_column(table, "count", NULL, edge->tally.count);
}

// Where the indirect calls and jumps of a part went.
static struct table *create_target_table(const struct listing *listing, struct symbol part)
{
    const struct profile *profile = listing_selection(listing)->profile;
    struct table *table = table_create("indirect_targets", NULL);
    target_columns(table, profile, &(struct branch_edge){0});
    vector_each(edge, &listing->analysis.executions.edges) {
        if (!branch_is_indirect(edge->kind) ||
            profile->locations.items[edge->from].address - part.start >= part.size)
            continue;
        table_begin_row(table, NO_SUBJECT);
        target_columns(table, profile, edge);
    }
    return table;
}

struct part_row {
    const struct listing *listing;
    struct symbol symbol;
    const char *raw_name, *host; // the host is the function that the subject is inlined in
    struct cost cost, total;
    struct table *instructions;
};

static void part_columns(struct table *table, const struct part_row *row)
{
    const struct analyser *analyser = &row->listing->annotator->analyser;
    const struct profile *profile = analyser->selection->profile;
    const struct listing *listing = row->listing;
    symbol_column(table, "symbol", NULL,
                  readable_name_in(listing->analysis.image, row->raw_name, profile->strings));
    text_column(table, "raw_symbol", NULL, row->raw_name);
    symbol_column(table, "inlined_in", NULL,
                  readable_name_in(listing->analysis.image, row->host, profile->strings));
    path_column(table, "dso", NULL, profile_image_path(profile, listing->analysis.image_id));
    address_column(table, "address", NULL, row->symbol.start);
    count_column(table, "size", NULL, row->symbol.size);
    text_column(table, "source", NULL, source_state(listing));
    cost_columns(table, row->cost, selection_total(analyser->selection));
    if (profile_has_callers(profile))
        total_columns(table, row->total, selection_total(analyser->selection));
    nested_column(table, "instructions", NULL, row->instructions);
    if (analyser->branches.series != NO_ID)
        nested_column(table, "indirect_targets", NULL, create_target_table(listing, row->symbol));
}

// Leaves its instructions to be filled in.
static void add_part(struct batch *batch, struct table *table, struct listing_part listed)
{
    const struct listing *listing = listed.listing;
    const struct function_analysis *analysis = &listing->analysis;
    const struct flow_part *part = listed.part;
    const struct profile *profile = listing_selection(listing)->profile;
    SCOPED_FREE struct cost *costs = allocate(analysis->width, sizeof *costs);
    analysis_sum(analysis, part->first_instruction, part->instruction_count, costs);
    struct cost total =
        cost_at_most(analysis_rank(analysis, costs), analysis_rank(analysis, listing->totals));
    if (!total.samples &&
        part->symbol.start != profile->functions.items[listing->subject.function].symbol.start)
        return;

    const char *inlined = listing->subject.inlined;
    struct part_row row = {.listing = listing,
                           .symbol = part->symbol,
                           .raw_name = inlined ? inlined : part->symbol.raw_name,
                           .host = inlined ? part->symbol.raw_name : NULL,
                           .cost = *costs,
                           .total = total,
                           .instructions = table_create("instructions", NULL)};
    vector_push(&batch->fillings, (struct filling){listed, row.instructions});
    table_begin_row(table, NO_SUBJECT);
    part_columns(table, &row);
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
    *listed = (struct listing_table){series, page_add_table(page, "functions", NULL)};
    struct listing blank = {.annotator = &series->annotator};
    part_columns(listed->table, &(struct part_row){.listing = &blank});
    listed->strings = allocate(profile_of(listed)->jobs, sizeof *listed->strings);
    listed->table->next_batch = next_batch;
    listed->table->source = listed;
    next_batch(listed);
}

void listing_table_deinit(struct listing_table *listed)
{
    drop_strings(listed);
    free(listed->strings);
}
