#include "view/loops.h"

#include "base/text.h"
#include "format/jit/v8_name.h"
#include "query/loop_ranking.h"
#include "query/positions.h"
#include "view/code_notes.h"
#include "view/execution_facts.h"
#include "view/loop_facts.h"

enum {
    SAMPLES_COLUMN = 1
};

static void add_columns(struct table *table, const struct selection *selection)
{
    if (profile_has_callers(selection->profile)) {
        add_total_columns(table);
        table_add_columns(table, {"percent", NULL, CELL_SHARE}, {"samples", NULL, CELL_COUNT},
                          {"period", NULL, CELL_COUNT});
    } else {
        add_cost_columns(table);
    }
    table->columns.items[SAMPLES_COLUMN].need = NEED_MEDIUM;
    table_add_columns(table, {"self_percent", "Self", CELL_SHARE},
                      {"self_samples", NULL, CELL_COUNT}, {"self_period", NULL, CELL_COUNT});
    for (size_t i = 0; i < cost_ratio_count; i++) {
        const struct cost_ratio *ratio = &cost_ratios[i];
        if (cost_ratio_applies(ratio, selection))
            table_add_columns(
                table, {ratio->field, ratio->title, ratio->is_share ? CELL_SHARE : CELL_REAL});
    }
    if (selection->profile->accesses.count)
        table_add_columns(table, {"latency", "Latency", CELL_REAL},
                          {"memory_levels", "Served by", CELL_TEXT, .need = NEED_HIGH});
    struct branch_choice branches = selection_branches(selection);
    add_trip_columns(table, &branches);
    table_add_columns(table, {NULL, "Loop", CELL_SYMBOL, .is_indented = true},
                      {NULL, "Source", CELL_TEXT},
                      {"instructions", "Size", CELL_COUNT, .need = NEED_LOW},
                      {"body", "Body", CELL_TEXT, .need = NEED_HIGH},
                      {"inlined", "Inlined from", CELL_SYMBOL, .need = NEED_MEDIUM});
    table_add_columns(table, {"symbol", NULL, CELL_SYMBOL}, {"raw_symbol", NULL, CELL_TEXT},
                      {"dso", NULL, CELL_PATH}, {"number", NULL, CELL_TEXT},
                      {"header", NULL, CELL_ADDRESS}, {"depth", NULL, CELL_COUNT},
                      {"file", NULL, CELL_PATH}, {"line", NULL, CELL_NUMBER},
                      {"bytes", NULL, CELL_COUNT}, {"vector_bits", NULL, CELL_NUMBER},
                      {"divisions", NULL, CELL_COUNT}, {"atomics", NULL, CELL_COUNT},
                      {"calls", NULL, CELL_COUNT}, {"irreducible", NULL, CELL_FLAG});
}

static const char *inlined_name(struct profile *profile, const struct loop *loop)
{
    const struct debug_scope *scope = loop->place.scope;
    return scope && scope->caller ? scope_name(scope, &profile->strings) : NULL;
}

static void add_figures(struct page *page, struct table *table, const struct selection *selection,
                        const struct ranked_loop *ranked)
{
    if (profile_has_callers(selection->profile))
        add_cost_cells(table, ranked->total, selection_total(selection));
    add_cost_cells(table, *ranked->costs, selection_total(selection));
    add_cost_cells(table, ranked->own, selection_total(selection));
    for (size_t i = 0; i < cost_ratio_count; i++) {
        if (cost_ratio_applies(&cost_ratios[i], selection))
            table_add_cells(table,
                            {.real = cost_ratio_of(&cost_ratios[i], selection, ranked->costs)});
    }
    if (selection->profile->accesses.count)
        add_access_cells(page, table, &ranked->accesses);
    struct branch_choice branches = selection_branches(selection);
    add_trip_cells(table, &branches, ranked->trips);
}

static void add_row(struct page *page, struct table *table, const struct selection *selection,
                    const struct ranked_loop *ranked)
{
    struct profile *profile = selection->profile;
    const struct loop *loop = ranked->loop;
    uint32_t id = ranked->owner->function;
    const struct function *function = &profile->functions.items[id];
    table_begin_row(table,
                    (struct row_subject){id, ranked->hottest_location, NO_ID, loop->depth - 1});
    add_figures(page, table, selection, ranked);

    SCOPED_BUFFER struct buffer number = {0}, traits = {0}, place = {0};
    add_loop_number(&number, &ranked->owner->forest, (uint32_t)(ranked - ranked->owner->loops));
    add_loop_traits(&traits, loop);
    const char *file = loop->place.position.line ? loop->place.position.file : NULL;
    add_loop_place(&place, loop);
    if (!file)
        buffer_add_format(&place, "%s 0x%jx",
                          path_base_name(profile_image_path(profile, function->image)),
                          (uintmax_t)ranked->header);
    // An outermost loop goes by its function, and an inner one by its number.
    const char *label = loop->depth == 1
                            ? profile_function_label(profile, id)
                            : arena_format(&page->arena, "loop %s", buffer_string(&number));
    table_add_cells(table, {.text = label},
                    {.text = arena_string(&page->arena, buffer_string(&place))},
                    {.count = loop->total.instructions},
                    {.text = arena_string(&page->arena, buffer_string(&traits))},
                    {.text = inlined_name(profile, loop)});
    const struct loop_body *body = &loop->own;
    table_add_cells(
        table, {.text = profile_function_name(profile, id)}, {.text = function->symbol.raw_name},
        {.text = profile_image_path(profile, function->image)},
        {.text = arena_string(&page->arena, buffer_string(&number))}, {.count = ranked->header},
        {.count = loop->depth}, {.text = file},
        {.number = file ? loop->place.position.line : NO_NUMBER}, {.count = loop->total.bytes},
        {.number = body->vector_bits == VECTOR_BITS_SCALABLE ? NO_NUMBER : body->vector_bits},
        {.count = body->divisions}, {.count = body->atomics}, {.count = body->calls},
        {.count = loop->is_irreducible});
}

// No loop costs more than its function, so cheap functions need no study.
static void choose_functions(const struct selection *selection, struct row_limits limits,
                             id_list *functions)
{
    SCOPED_FREE struct cost *totals = selection_function_totals(selection);
    for (uint32_t id = 0; id < selection->profile->functions.count; id++) {
        struct cost total = totals[id * selection->series.count];
        if (total.samples && cost_share(total, selection_total(selection)) >= limits.least_share)
            vector_push(functions, id);
    }
}

static void add_notes(struct page *page, const struct loop_ranking *ranking)
{
    const struct profile *profile = ranking->desk.selection->profile;
    struct code_notes notes = code_notes_after(&page->notes);
    vector_each(function, &ranking->functions) {
        struct image *image =
            profile_image(profile, profile->functions.items[function->function].image);
        code_notes_add(&notes, function->problem, function->cost.samples);
        if (function->forest.loops.count)
            code_notes_add_lines(&notes, image, function->cost.samples);
    }
}

static const char *why_empty(const struct loop_ranking *ranking, struct row_limits limits)
{
    vector_each(function, &ranking->functions) {
        if (function->problem.code)
            return "No hot loop was found, but not all code could be read.";
    }
    return limits.least_share > 0 ? "No loop is hot." : "No loops were found.";
}

// Of a function that was asked for only as the host of inlined ones, only their loops are wanted.
static bool is_wanted(const struct ranked_loop *ranked, const subject_list *subjects)
{
    bool is_host = false;
    vector_each(subject, subjects) {
        if (subject->function != ranked->owner->function)
            continue;
        is_host = true;
        for (const struct debug_scope *scope = ranked->loop->place.scope; scope;
             scope = scope->caller) {
            if (text_compare(debug_scope_raw_name(scope), subject->inlined) == 0)
                return true;
        }
        if (!subject->inlined)
            return true;
    }
    return !is_host;
}

// V8 can give each interpreted function a copy of its entry code, whose loops are not the script's.
static bool is_interpreters(const struct profile *profile, const struct ranked_loop *ranked)
{
    return v8_tier_of(profile->functions.items[ranked->owner->function].symbol.raw_name) ==
           V8_INTERPRETED_TIER;
}

static struct table *add_table(struct page *page, const struct selection *selection,
                               const id_list *functions, const subject_list *subjects,
                               struct row_limits limits)
{
    SCOPED(loop_ranking_deinit) struct loop_ranking ranking;
    loop_ranking_init(&ranking, selection, functions);

    struct table *table = page_add_table(page, "loops", NULL);
    add_columns(table, selection);
    size_t cut_count = 0;
    struct cost cut = {0};
    vector_each(ranked, &ranking.order) {
        if (!is_wanted(*ranked, subjects) || is_interpreters(selection->profile, *ranked))
            continue;
        double share = cost_share((*ranked)->total, selection_total(selection));
        if (row_limits_allow(limits, table->rows.count, share)) {
            add_row(page, table, selection, *ranked);
        } else if (share >= limits.least_share) {
            cut_count++;
            cost_add(&cut, (*ranked)->own);
        }
    }
    note_left_out(page, table, cut_count, "more loop", cost_share(cut, selection_total(selection)));
    if (!table->rows.count)
        table->footer = why_empty(&ranking, limits);
    add_notes(page, &ranking);
    return table;
}

struct table *view_loops(struct page *page, const struct selection *selection,
                         const id_list *functions, struct row_limits limits)
{
    SCOPED_VECTOR id_list chosen = {0};
    if (!functions)
        choose_functions(selection, limits, &chosen);
    return add_table(page, selection, functions ? functions : &chosen, &(subject_list){0}, limits);
}

struct table *view_loops_of(struct page *page, const struct selection *selection,
                            const subject_list *subjects, struct row_limits limits)
{
    SCOPED_VECTOR id_list functions = {0};
    vector_each(subject, subjects)
        vector_push(&functions, subject->function);
    return add_table(page, selection, &functions, subjects, limits);
}
