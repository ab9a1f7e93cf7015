#include "view/loops.h"

#include "analysis/iteration_time.h"
#include "analysis/loop_ranking.h"
#include "base/text.h"
#include "query/positions.h"
#include "view/code_notes.h"
#include "view/instruction_wording.h"
#include "view/loop_wording.h"

struct loop_table {
    struct page *page;
    struct table *table;
    const struct analyser *analyser;
    const struct profile *profile;
    bool has_totals;
};

static void cost_figures(const struct loop_table *loops, const struct ranked_loop *ranked)
{
    struct table *table = loops->table;
    struct cost whole = selection_total(loops->analyser->selection);
    const struct cost *cost = ranked->report->costs, *own = ranked->report->own_costs;
    bool has_totals = loops->has_totals;
    if (has_totals) {
        share_column(table, "total_percent", "Total", cost_share(ranked->total, whole));
        count_column(table, "total_samples", "Samples", ranked->total.samples, .need = NEED_MEDIUM);
        count_column(table, "total_period", NULL, ranked->total.period);
    }
    share_column(table, "percent", has_totals ? NULL : "Share", cost_share(*cost, whole));
    count_column(table, "samples", has_totals ? NULL : "Samples", cost->samples,
                 .need = NEED_MEDIUM);
    count_column(table, "period", NULL, cost->period);
    share_column(table, "self_percent", "Self", cost_share(*own, whole));
    count_column(table, "self_samples", NULL, own->samples);
    count_column(table, "self_period", NULL, own->period);
}

static void trip_columns(struct table *table, struct trips trips, bool is_traced)
{
    number_column(table, "entries", is_traced ? "Entries" : NULL,
                  trips.is_known ? (int64_t)trips.entries : NO_NUMBER, .is_grouped = true);
    number_column(table, "iterations", NULL,
                  trips.is_known ? (int64_t)trips.iterations : NO_NUMBER);
    real_column(table, "iterations_per_entry", is_traced ? "Iterations" : "~Iterations",
                trips_per_entry(trips));
    flag_column(table, "iterations_exact", NULL, trips.is_exact);
    if (table->rows.count && trips.is_known && !trips.is_exact)
        table_find_column(table, "iterations_per_entry")->title = "~Iterations";
}

// These are there only if the recording has what they need.
static void measured_columns(const struct loop_table *loops, const struct loop_report *report)
{
    const struct analyser *analyser = loops->analyser;
    for (size_t i = 0; i < analyser->ratios.count; i++) {
        const struct ratio_kind *kind = analyser->ratios.items[i].kind;
        if (kind->is_share)
            share_column(loops->table, kind->field, kind->title, report->ratios[i]);
        else
            real_column(loops->table, kind->field, kind->title, report->ratios[i]);
    }
    if (analyser->location_accesses)
        access_columns(loops->page, loops->table, &report->accesses);
    if (analyser->branches.has_runs)
        trip_columns(loops->table, report->trips, analyser->branches.is_exact);
}

// It is of the cost that the row shows, so with --children it includes the callees.
static void time_column(const struct loop_table *loops, const struct ranked_loop *ranked)
{
    const struct loop_report *report = ranked->report;
    struct table *table = loops->table;
    double time =
        IF_ROW(table, loops->has_totals && report->trips.is_known
                          ? ns_per_counted_iteration(loops->analyser, ranked->total, report->trips)
                          : report->ns_per_iteration);
    real_column(table, "ns_per_iteration", NULL, time);
    if (table->rows.count && !isnan(time))
        table_find_column(table, "ns_per_iteration")->title = "ns/iteration";
}

static const struct function *function_of(const struct loop_table *loops,
                                          const struct ranked_loop *ranked)
{
    return &loops->profile->functions.items[ranked->owner->function];
}

static const char *object_path(const struct loop_table *loops, const struct ranked_loop *ranked)
{
    return profile_image_path(loops->profile, function_of(loops, ranked)->image);
}

static const char *number_text(const struct loop_table *loops, const struct ranked_loop *ranked)
{
    SCOPED_BUFFER struct buffer text = {0};
    add_loop_number(&text, &ranked->owner->forest, (uint32_t)(ranked - ranked->owner->loops));
    return arena_string(&loops->page->arena, buffer_string(&text));
}

// An outermost loop goes by its function, and an inner one by its number.
static const char *label_text(const struct loop_table *loops, const struct ranked_loop *ranked)
{
    return ranked->depth == 1
               ? profile_function_label(loops->profile, ranked->owner->function)
               : arena_format(&loops->page->arena, "loop %s", number_text(loops, ranked));
}

static const char *source_text(const struct loop_table *loops, const struct ranked_loop *ranked)
{
    SCOPED_BUFFER struct buffer text = {0};
    add_loop_position(&text, ranked->report);
    if (!ranked->report->position.file)
        buffer_add_format(&text, "%s 0x%jx", path_base_name(object_path(loops, ranked)),
                          (uintmax_t)ranked->report->header);
    return arena_string(&loops->page->arena, buffer_string(&text));
}

static const char *traits_text(const struct loop_table *loops, const struct loop_report *report)
{
    SCOPED_BUFFER struct buffer text = {0};
    add_loop_traits(&text, report);
    return arena_string(&loops->page->arena, buffer_string(&text));
}

static const char *inlined_name(const struct loop_table *loops, const struct ranked_loop *ranked,
                                const struct loop *loop)
{
    const struct debug_scope *scope = loop->location.scope;
    if (!scope || !scope->caller)
        return NULL;
    const char *raw_name = debug_scope_raw_name(scope);
    return readable_name_in(profile_image(loops->profile, function_of(loops, ranked)->image),
                            raw_name ? raw_name : "[unnamed]", loops->profile->strings);
}

static void loop_columns(const struct loop_table *loops, const struct ranked_loop *ranked)
{
    struct table *table = loops->table;
    const struct loop_report *report = ranked->report;
    cost_figures(loops, ranked);
    measured_columns(loops, report);
    time_column(loops, ranked);
    symbol_column(table, NULL, "Loop", label_text(loops, ranked), .is_indented = true);
    text_column(table, NULL, "Source", source_text(loops, ranked));
    count_column(table, "instructions", "Size", report->loop->total.instructions, .need = NEED_LOW);
    text_column(table, "body", "Body", traits_text(loops, report), .need = NEED_HIGH);
    symbol_column(table, "inlined", "Inlined from", inlined_name(loops, ranked, report->loop),
                  .need = NEED_MEDIUM);
    symbol_column(table, "symbol", NULL,
                  profile_function_name(loops->profile, ranked->owner->function));
    text_column(table, "raw_symbol", NULL, function_of(loops, ranked)->symbol.raw_name);
    path_column(table, "dso", NULL, object_path(loops, ranked));
    text_column(table, "number", NULL, number_text(loops, ranked));
    address_column(table, "header", NULL, report->header);
    count_column(table, "depth", NULL, ranked->depth);
    path_column(table, "file", NULL, report->position.file);
    number_column(table, "line", NULL, report->position.file ? report->position.line : NO_NUMBER);
    count_column(table, "bytes", NULL, report->loop->total.bytes);
    number_column(table, "vector_bits", NULL,
                  report->vector_bits == VECTOR_BITS_SCALABLE ? NO_NUMBER : report->vector_bits);
    count_column(table, "divisions", NULL, report->body.divisions);
    count_column(table, "atomics", NULL, report->body.atomics);
    count_column(table, "calls", NULL, report->body.calls);
    flag_column(table, "irreducible", NULL, report->loop->is_irreducible);
    count_column(table, "compilations", NULL, report->compilations);
}

// The text helps to find a loop's line, so without it an archive may give other lines.
static void note_left_out_source(struct code_notes *notes, struct loop_ranking *ranking,
                                 struct image *image, const struct function_loops *function)
{
    if (!image_origin(image)->host->is_archived)
        return;
    const char *name = function->reports.items[0].position.file;
    const struct source_file *file =
        name ? source_files_find(analyser_sources(&ranking->analyser, 0), image, name) : NULL;
    if (file && file->is_left_out)
        code_notes_add_source(notes, image, file, function->cost.samples);
}

static void add_notes(struct page *page, struct loop_ranking *ranking)
{
    const struct profile *profile = ranking->analyser.selection->profile;
    struct code_notes notes = code_notes_after(&page->notes);
    uint64_t shown_samples = 0;
    vector_each(function, &ranking->functions) {
        struct image *image =
            profile_image(profile, profile->functions.items[function->function].image);
        code_notes_add(&notes, image, function->problem, function->cost.samples);
        if (function->forest.loops.count) {
            code_notes_add_lines(&notes, image, function->cost.samples);
            note_left_out_source(&notes, ranking, image, function);
        }
        shown_samples += function->cost.samples;
    }
    code_notes_add_shown(&notes, shown_samples);
    if (ranking->order.count)
        note_withheld_ratios(ranking->analyser.selection, &ranking->analyser.ratios, &page->notes);
}

static const char *why_empty(const struct loop_ranking *ranking,
                             const struct loops_request *request)
{
    vector_each(function, &ranking->functions) {
        if (function->problem.code)
            return "No hot loop was found, but not all code could be read.";
    }
    if (!(request->limits.least_share > 0))
        return "No loops were found.";
    return !request->has_totals &&
                   event_has_stacks(ranking->analyser.selection->series.items->event)
               ? "No loop is hot by itself. `hotloop loops --children` adds what each loop calls."
               : "No loop is hot.";
}

// Of a function that was asked for only as the host of inlined ones, only their loops are wanted.
static bool is_wanted(const struct ranked_loop *ranked, const subject_list *subjects)
{
    bool is_host = false;
    vector_each(subject, subjects) {
        if (subject->function != ranked->owner->function)
            continue;
        is_host = true;
        for (const struct debug_scope *scope = ranked->report->loop->location.scope; scope;
             scope = scope->caller) {
            if (text_compare(debug_scope_raw_name(scope), subject->inlined) == 0)
                return true;
        }
        if (!subject->inlined)
            return true;
    }
    return !is_host;
}

typedef VECTOR(const struct ranked_loop *) loop_list;

// Of indices in a list of loops. A loop comes before those inside it, even at an equal cost.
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
    SCOPED_VECTOR id_list indices = {0};
    vector_each(loop, loops)
        vector_push(&indices, vector_index(loops, loop));
    vector_sort_with(&indices, compare_costs, loops);
    struct cost cut = {0};
    for (size_t i = count; i < indices.count; i++) {
        cost_add(&cut, *loops->items[indices.items[i]]->report->own_costs);
        loops->items[indices.items[i]] = NULL;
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

// A location's memberships begin with its innermost loop.
static void find_rows(const struct loop_ranking *ranking, const loop_list *shown,
                      uint32_t *row_of_location)
{
    SCOPED_MAP MAP(struct { const struct ranked_loop *key; }) rows = {0};
    vector_each(loop, shown)
        map_intern(&rows, *loop);
    vector_each(function, &ranking->functions) {
        vector_each(member, &function->members) {
            __auto_type row = map_find(&rows, function->loops[member->set].counts_as);
            if (row && row_of_location[member->location] == NO_ID)
                row_of_location[member->location] = vector_index(&rows, row);
        }
    }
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
            !(*ranked)->owner->quirks.is_interpreter_entry &&
            cost_share((*ranked)->total, selection_total(selection)) >= limits.least_share)
            vector_push(&shown, *ranked);
    }
    size_t count = shown.count;
    struct cost cut =
        limits.most_rows ? keep_costliest(&shown, limits.most_rows) : (struct cost){0};

    struct table *table = page_add_table(page, "loops", NULL);
    struct loop_table loops = {.page = page,
                               .table = table,
                               .analyser = &ranking.analyser,
                               .profile = selection->profile,
                               .has_totals = request->has_totals};
    struct cost nothing = {0};
    struct loop_report blank = {
        .loop = &(struct loop){0}, .costs = &nothing, .own_costs = &nothing};
    loop_columns(&loops,
                 &(struct ranked_loop){.owner = &(struct function_loops){0}, .report = &blank});
    vector_each(entry, &shown) {
        const struct ranked_loop *ranked = *entry;
        table_begin_row(table, (struct row_subject){.function = ranked->owner->function,
                                                    .location = ranked->report->hottest_location,
                                                    .context = NO_ID,
                                                    .depth = ranked->depth - 1});
        loop_columns(&loops, ranked);
    }
    note_left_out(page, table, count - shown.count, "more loop",
                  cost_share(cut, selection_total(selection)));
    if (!table->rows.count)
        table->footer = why_empty(&ranking, request);
    if (request->row_of_location)
        find_rows(&ranking, &shown, request->row_of_location);
    add_notes(page, &ranking);
    return table;
}
