#include "view/execution_facts.h"

#include "base/text.h"
#include "code/names/short_name.h"

enum {
    MOST_TARGETS_NAMED = 3,
    WIDEST_TARGET = 32
};

static const struct branch_edge *edges_of(const struct function_analysis *analysis,
                                          const struct execution *execution)
{
    return &analysis->executions.edges.items[execution->first_edge];
}

static bool has_indirect_targets(const struct function_analysis *analysis,
                                 const struct execution *execution)
{
    return execution->edge_count && branch_is_indirect(edges_of(analysis, execution)->kind);
}

static void add_target_name(struct buffer *text, const struct function_analysis *analysis,
                            uint32_t location)
{
    struct profile *profile = analysis->executions.choice.selection->profile;
    const struct location *target = &profile->locations.items[location];
    struct symbol symbol = profile->functions.items[target->function].symbol;
    const char *name = profile_function_name(profile, target->function);
    if (!name) {
        buffer_add_format(text, "0x%jx", (uintmax_t)target->address);
        return;
    }
    SCOPED(arena_deinit) struct arena arena = {0};
    name = shorten_name(name, WIDEST_TARGET, &arena);
    bool is_own =
        target->image == analysis->image_id && symbol.start == analysis_symbol(analysis)->start;
    if (!is_own || target->address == symbol.start)
        buffer_add_string(text, name);
    if (target->address != symbol.start)
        buffer_add_format(text, "+0x%jx", (uintmax_t)(target->address - symbol.start));
}

static void add_targets(struct buffer *text, const struct function_analysis *analysis,
                        const struct execution *execution)
{
    const struct branch_edge *edges = edges_of(analysis, execution);
    for (uint32_t i = 0; i < MINIMUM(execution->edge_count, MOST_TARGETS_NAMED); i++) {
        buffer_add_string(text, i ? ", " : "to ");
        add_target_name(text, analysis, edges[i].to);
        if (execution->edge_count > 1)
            buffer_add_format(text, " %.0f%%",
                              100 * (double)edges[i].tally.count / (double)execution->taken.count);
    }
    if (execution->edge_count > MOST_TARGETS_NAMED)
        buffer_add_format(text, " and %u more", execution->edge_count - MOST_TARGETS_NAMED);
}

void remark_on_execution(const struct function_analysis *analysis, uint32_t instruction,
                         struct buffer *remark)
{
    if (!analysis->executions.instructions)
        return;
    const struct execution *execution = &analysis->executions.instructions[instruction];
    const struct branch_tally *taken = &execution->taken;
    SCOPED_BUFFER struct buffer text = {0};
    if (has_indirect_targets(analysis, execution))
        add_targets(&text, analysis, execution);
    else if (execution->count &&
             analysis->graph.instructions.items[instruction].flow == FLOW_CONDITIONAL)
        buffer_add_format(&text, "taken %.1f%%", 100 * execution_taken_share(execution));
    if (taken->mispredicted)
        buffer_add_format(&text, "%s%.1f%% mispredicted", text.count ? ", " : "",
                          100 * (double)taken->mispredicted / (double)taken->judged);
    if (taken->timed)
        buffer_add_format(&text, "%s%.1f cycles", text.count ? ", " : "",
                          branch_mean_cycles(taken));
    buffer_add_string(remark, remark->count && text.count ? "; " : "");
    buffer_add(remark, text.items, text.count);
}

void add_trips(struct buffer *text, const struct branch_choice *choice, struct trips trips)
{
    if (!trips.entries)
        return;
    buffer_add_string(text, choice->is_exact && !trips.is_uncertain ? "" : "~");
    if (trips.iterations % trips.entries == 0)
        buffer_add_grouped(text, trips.iterations / trips.entries);
    else
        buffer_add_format(text, "%.1f", trips_per_entry(trips));
    buffer_add_string(text, trips.iterations == trips.entries ? " iteration" : " iterations");
}

void add_execution_columns(struct table *table, const struct branch_choice *choice)
{
    if (choice->series != NO_ID)
        table_add_columns(table, {"executed", NULL, CELL_NUMBER}, {"taken", NULL, CELL_COUNT},
                          {"mispredicted", NULL, CELL_COUNT}, {"cycles", NULL, CELL_REAL});
}

struct table *create_target_table(const struct function_analysis *analysis,
                                  const struct flow_part *part)
{
    struct profile *profile = analysis->executions.choice.selection->profile;
    struct table *table = table_create("indirect_targets", NULL);
    table_add_columns(table, {"from", NULL, CELL_ADDRESS}, {"to_dso", NULL, CELL_PATH},
                      {"to", NULL, CELL_ADDRESS}, {"to_symbol", NULL, CELL_SYMBOL},
                      {"count", NULL, CELL_COUNT});
    vector_each(edge, &analysis->executions.edges) {
        code_address from = profile->locations.items[edge->from].address;
        const struct location *to = &profile->locations.items[edge->to];
        if (!branch_is_indirect(edge->kind) || from - part->symbol.start >= part->symbol.size)
            continue;
        table_begin_row(table, NO_SUBJECT);
        table_add_cells(table, {.count = from}, {.text = profile_image_path(profile, to->image)},
                        {.count = to->address},
                        {.text = profile_function_name(profile, to->function)},
                        {.count = edge->tally.count});
    }
    return table;
}

void add_execution_cells(struct table *table, const struct function_analysis *analysis,
                         uint32_t instruction)
{
    if (!analysis->executions.instructions)
        return;
    const struct execution *execution = &analysis->executions.instructions[instruction];
    table_add_cells(
        table,
        {.number = analysis->executions.choice.has_runs ? (int64_t)execution->count : NO_NUMBER},
        {.count = execution->taken.count}, {.count = execution->taken.mispredicted},
        {.real = branch_mean_cycles(&execution->taken)});
}

void add_trip_columns(struct table *table, const struct branch_choice *choice)
{
    if (choice->has_runs)
        table_add_columns(
            table, {"entries", choice->is_exact ? "Entries" : NULL, CELL_COUNT},
            {"iterations", NULL, CELL_COUNT},
            {"iterations_per_entry", choice->is_exact ? "Iterations" : "~Iterations", CELL_REAL},
            {"iterations_exact", NULL, CELL_FLAG});
}

void add_trip_cells(struct table *table, const struct branch_choice *choice, struct trips trips)
{
    if (!choice->has_runs)
        return;
    table_add_cells(table, {.count = trips.entries}, {.count = trips.iterations},
                    {.real = trips_per_entry(trips)},
                    {.count = choice->is_exact && !trips.is_uncertain});
    vector_each(column, &table->columns) {
        if (trips.is_uncertain && text_compare(column->field, "iterations_per_entry") == 0)
            column->title = "~Iterations";
    }
}
