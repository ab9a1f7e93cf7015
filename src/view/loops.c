#include "view/loops.h"

#include "analysis/loop_ranking.h"
#include "base/text.h"
#include "format/jit/v8_name.h"
#include "query/positions.h"
#include "view/code_notes.h"
#include "view/execution_facts.h"
#include "view/loop_facts.h"

enum {
    SAMPLES_COLUMN = 1
};

static void add_columns(struct table *table, const struct analyser *analyser, bool has_totals)
{
    if (has_totals) {
        add_total_columns(table);
        table_add_columns(table, {"percent", NULL, CELL_SHARE}, {"samples", NULL, CELL_COUNT},
                          {"period", NULL, CELL_COUNT});
    } else {
        add_cost_columns(table);
    }
    table->columns.items[SAMPLES_COLUMN].need = NEED_MEDIUM;
    table_add_columns(table, {"self_percent", "Self", CELL_SHARE},
                      {"self_samples", NULL, CELL_COUNT}, {"self_period", NULL, CELL_COUNT});
    vector_each(ratio, &analyser->ratios)
        table_add_columns(table, {ratio->kind->field, ratio->kind->title,
                                  ratio->kind->is_share ? CELL_SHARE : CELL_REAL});
    if (analyser->location_accesses)
        table_add_columns(table, {"latency", "Latency", CELL_REAL},
                          {"memory_levels", "Served by", CELL_TEXT, .need = NEED_HIGH});
    add_trip_columns(table, &analyser->branches);
    table_add_columns(table, {NULL, "Loop", CELL_SYMBOL, .is_indented = true},
                      {NULL, "Source", CELL_TEXT},
                      {"instructions", "Size", CELL_COUNT, .need = NEED_LOW},
                      {"body", "Body", CELL_TEXT, .need = NEED_HIGH},
                      {"inlined", "Inlined from", CELL_SYMBOL, .need = NEED_MEDIUM});
    table_add_columns(
        table, {"symbol", NULL, CELL_SYMBOL}, {"raw_symbol", NULL, CELL_TEXT},
        {"dso", NULL, CELL_PATH}, {"number", NULL, CELL_TEXT}, {"header", NULL, CELL_ADDRESS},
        {"depth", NULL, CELL_COUNT}, {"file", NULL, CELL_PATH}, {"line", NULL, CELL_NUMBER},
        {"bytes", NULL, CELL_COUNT}, {"vector_bits", NULL, CELL_NUMBER},
        {"divisions", NULL, CELL_COUNT}, {"atomics", NULL, CELL_COUNT}, {"calls", NULL, CELL_COUNT},
        {"irreducible", NULL, CELL_FLAG}, {"compilations", NULL, CELL_COUNT});
}

static const char *inlined_name(struct profile *profile, const struct loop *loop)
{
    const struct debug_scope *scope = loop->place.scope;
    return scope && scope->caller ? scope_name(scope, &profile->strings) : NULL;
}

static void add_figures(struct page *page, struct table *table, const struct analyser *analyser,
                        bool has_totals, const struct ranked_loop *ranked)
{
    const struct selection *selection = analyser->selection;
    if (has_totals)
        add_cost_cells(table, ranked->total, selection_total(selection));
    add_cost_cells(table, *ranked->costs, selection_total(selection));
    add_cost_cells(table, ranked->own, selection_total(selection));
    vector_each(ratio, &analyser->ratios)
        table_add_cells(table, {.real = ratio_value(ratio, ranked->costs)});
    if (analyser->location_accesses)
        add_access_cells(page, table, &ranked->accesses);
    add_trip_cells(table, &analyser->branches, ranked->trips);
}

static void add_row(struct page *page, struct table *table, const struct analyser *analyser,
                    bool has_totals, const struct ranked_loop *ranked)
{
    struct profile *profile = analyser->selection->profile;
    const struct loop *loop = ranked->loop;
    uint32_t id = ranked->owner->function;
    const struct function *function = &profile->functions.items[id];
    table_begin_row(table,
                    (struct row_subject){id, ranked->hottest_location, NO_ID, ranked->depth - 1});
    add_figures(page, table, analyser, has_totals, ranked);

    SCOPED_BUFFER struct buffer number = {0}, traits = {0}, place = {0};
    add_loop_number(&number, &ranked->owner->forest, (uint32_t)(ranked - ranked->owner->loops));
    add_loop_traits(&traits, loop, &ranked->path);
    const char *file = loop->place.position.line ? loop->place.position.file : NULL;
    add_loop_place(&place, loop);
    if (!file)
        buffer_add_format(&place, "%s 0x%jx",
                          path_base_name(profile_image_path(profile, function->image)),
                          (uintmax_t)ranked->header);
    // An outermost loop goes by its function, and an inner one by its number.
    const char *label = ranked->depth == 1
                            ? profile_function_label(profile, id)
                            : arena_format(&page->arena, "loop %s", buffer_string(&number));
    table_add_cells(table, {.text = label},
                    {.text = arena_string(&page->arena, buffer_string(&place))},
                    {.count = loop->total.instructions},
                    {.text = arena_string(&page->arena, buffer_string(&traits))},
                    {.text = inlined_name(profile, loop)});
    const struct loop_body *body = &ranked->path.body;
    uint16_t vector_bits = loop_body_vector_bits(body);
    table_add_cells(
        table, {.text = profile_function_name(profile, id)}, {.text = function->symbol.raw_name},
        {.text = profile_image_path(profile, function->image)},
        {.text = arena_string(&page->arena, buffer_string(&number))}, {.count = ranked->header},
        {.count = ranked->depth}, {.text = file},
        {.number = file ? loop->place.position.line : NO_NUMBER}, {.count = loop->total.bytes},
        {.number = vector_bits == VECTOR_BITS_SCALABLE ? NO_NUMBER : vector_bits},
        {.count = body->divisions}, {.count = body->atomics}, {.count = body->calls},
        {.count = loop->is_irreducible}, {.count = ranked->compilations});
}

static void add_notes(struct page *page, const struct loop_ranking *ranking)
{
    const struct profile *profile = ranking->analyser.selection->profile;
    struct code_notes notes = code_notes_after(&page->notes);
    uint64_t shown_samples = 0;
    vector_each(function, &ranking->functions) {
        struct image *image =
            profile_image(profile, profile->functions.items[function->function].image);
        code_notes_add(&notes, function->problem, function->cost.samples);
        if (function->forest.loops.count)
            code_notes_add_lines(&notes, image, function->cost.samples);
        shown_samples += function->cost.samples;
    }
    code_notes_add_shown(&notes, shown_samples);
    if (ranking->order.count)
        note_withheld_ratios(ranking->analyser.selection, &ranking->analyser.ratios, &page->notes);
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

typedef VECTOR(const struct ranked_loop *) loop_list;

// Of places in a list of loops. A loop comes before those inside it, even at an equal cost.
static int compare_costs(const void *first, const void *second, void *list)
{
    const struct ranked_loop **loops = ((loop_list *)list)->items;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    int order = cost_compare(loops[a]->total, loops[b]->total);
    return order ? order : COMPARE(a, b);
}

// Where not all fit, the lesser inner loops of one must not crowd out the next. Gives the cost of
// those that are left out.
static struct cost keep_costliest(loop_list *loops, size_t count)
{
    SCOPED_VECTOR id_list places = {0};
    vector_each(loop, loops)
        vector_push(&places, vector_index(loops, loop));
    vector_sort_with(&places, compare_costs, loops);
    struct cost cut = {0};
    for (size_t i = count; i < places.count; i++) {
        cost_add(&cut, loops->items[places.items[i]]->own);
        loops->items[places.items[i]] = NULL;
    }
    vector_keep_if(loop, loops, *loop);
    return cut;
}

static void rank_loops(struct loop_ranking *ranking, const struct selection *selection,
                       const struct loops_request *request)
{
    SCOPED_VECTOR id_list functions = {0};
    vector_each(subject, &request->subjects)
        vector_push(&functions, subject->function);
    if (!request->subjects.count)
        functions_with_hot_loops(selection, request->has_totals, request->limits.least_share,
                                 &functions);
    loop_ranking_init(ranking, selection, &functions);
    if (!request->subjects.count)
        loop_ranking_drop_unrepeated(ranking);
    loop_ranking_merge_compilations(ranking);
    if (request->has_totals && profile_has_callers(selection->profile))
        loop_ranking_add_callees(ranking);
}

struct table *view_loops(struct page *page, const struct selection *selection,
                         const struct loops_request *request)
{
    SCOPED(loop_ranking_deinit) struct loop_ranking ranking;
    rank_loops(&ranking, selection, request);
    struct row_limits limits = request->limits;
    SCOPED_VECTOR loop_list shown = {0};
    vector_each(ranked, &ranking.order) {
        if (is_wanted(*ranked, &request->subjects) &&
            !is_interpreters(selection->profile, *ranked) &&
            cost_share((*ranked)->total, selection_total(selection)) >= limits.least_share)
            vector_push(&shown, *ranked);
    }
    size_t count = shown.count;
    struct cost cut =
        limits.most_rows ? keep_costliest(&shown, limits.most_rows) : (struct cost){0};

    struct table *table = page_add_table(page, "loops", NULL);
    add_columns(table, &ranking.analyser, request->has_totals);
    vector_each(ranked, &shown)
        add_row(page, table, &ranking.analyser, request->has_totals, *ranked);
    note_left_out(page, table, count - shown.count, "more loop",
                  cost_share(cut, selection_total(selection)));
    if (!table->rows.count)
        table->footer = why_empty(&ranking, limits);
    add_notes(page, &ranking);
    return table;
}
