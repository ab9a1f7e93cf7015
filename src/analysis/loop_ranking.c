#include "analysis/loop_ranking.h"

#include "query/positions.h"

static void analyse_function(void *context, size_t task, unsigned worker)
{
    struct loop_ranking *ranking = context;
    struct function_loops *function = &ranking->functions.items[task];
    SCOPED(function_analysis_deinit) struct function_analysis analysis;
    function_analysis_init(&analysis, &ranking->analyser, worker, function->function);
    function->entry = analysis_symbol(&analysis)->start;
    // The loops that a fragment leads to are those of the function that it belongs to.
    const struct profile *profile = ranking->analyser.selection->profile;
    uint32_t leader = profile_function_leader(profile, function->function);
    if (profile->functions.items[leader].image == analysis.image_id &&
        profile->functions.items[leader].symbol.start == function->entry)
        function->function = leader;
    function->problem = analysis.is_sparse ? analysis.problem : (struct image_problem){0};
    function->cost = analysis.self;
    function->quirks = analysis.quirks;

    loop_reports_init(&function->reports, &analysis);
    function->loops = allocate(function->reports.count, sizeof *function->loops);
    vector_each(report, &function->reports) {
        uint32_t parent = report->loop->parent;
        function->loops[vector_index(&function->reports, report)] = (struct ranked_loop){
            .owner = function,
            .report = report,
            .total = *report->costs,
            .parent = parent == NO_ID ? NULL : &function->loops[parent],
        };
    }
    analysis_list_members(&analysis, analysis_loop_sets(&analysis), 0, &function->members);
    function->forest = analysis.loops;
    analysis.loops = (struct loop_forest){0};
}

static int compare_loops(const void *first, const void *second)
{
    const struct ranked_loop *a = *(const struct ranked_loop *const *)first;
    const struct ranked_loop *b = *(const struct ranked_loop *const *)second;
    int order = cost_compare(a->total, b->total);
    order = order ? order : cost_compare(*a->report->costs, *b->report->costs);
    order = order ? order : COMPARE(a->owner->function, b->owner->function);
    return order ? order : COMPARE(a->report->header, b->report->header);
}

// Links the loops of `order` to their parents, and lists them again depth first.
static void rank(struct loop_ranking *ranking)
{
    vector_sort(&ranking->order, compare_loops);
    vector_each(loop, &ranking->order)
        (*loop)->first_child = NULL;
    struct ranked_loop *next = NULL;
    for (size_t i = ranking->order.count; i-- > 0;) {
        struct ranked_loop *loop = ranking->order.items[i];
        struct ranked_loop **first = loop->parent ? &loop->parent->first_child : &next;
        loop->next_sibling = *first;
        *first = loop;
    }
    for (size_t count = 0; next;) {
        ranking->order.items[count++] = next;
        next->depth = next->parent ? next->parent->depth + 1 : 1;
        if (next->first_child) {
            next = next->first_child;
            continue;
        }
        while (next->parent && !next->next_sibling)
            next = next->parent;
        next = next->next_sibling;
    }
}

// A function's cold part has the same analysis as the function itself, so its loops are listed
// once.
static void list_loops(struct loop_ranking *ranking)
{
    const struct profile *profile = ranking->analyser.selection->profile;
    struct entry {
        uint64_t image, address;
    };
    SCOPED_MAP MAP(struct {
        struct entry key;
        const struct function_loops *function;
    }) analyses = {0};
    vector_each(function, &ranking->functions) {
        const struct function *own = &profile->functions.items[function->function];
        __auto_type analysis = map_entry(&analyses, (struct entry){own->image, function->entry});
        if (!analysis->function || own->symbol.start == function->entry)
            analysis->function = function;
    }
    vector_each(analysis, &analyses) {
        for (size_t i = 0; i < analysis->function->forest.loops.count; i++) {
            struct ranked_loop *loop = &analysis->function->loops[i];
            loop->counts_as = loop;
            vector_push(&ranking->order, loop);
        }
    }
}

void loop_ranking_init(struct loop_ranking *ranking, const struct selection *selection,
                       const id_list *functions)
{
    *ranking = (struct loop_ranking){0};
    analyser_init(&ranking->analyser, selection, false);
    vector_each(function, functions)
        vector_push(&ranking->functions, (struct function_loops){*function});
    run_with_debug_info(selection->profile, functions, DEBUG_NAMES, analyse_function, ranking);
    list_loops(ranking);
    rank(ranking);
}

void loop_ranking_update(struct loop_ranking *ranking)
{
    vector_keep_if(loop, &ranking->order, (*loop)->counts_as == *loop);
    rank(ranking);
}

void loop_ranking_drop_unrepeated(struct loop_ranking *ranking)
{
    vector_each(entry, &ranking->order) {
        struct ranked_loop *loop = *entry;
        if (loop->parent && !loop->parent->counts_as)
            loop->parent = loop->parent->parent;
        if (loop->report->shape != SHAPE_NOT_REPEATED)
            continue;
        loop->counts_as = NULL;
        if (loop->parent)
            loop_report_absorb(loop->parent->report, loop->report, &ranking->analyser);
    }
    loop_ranking_update(ranking);
}

// One traversal of the stacks serves the loops of all functions.
void loop_ranking_add_callees(struct loop_ranking *ranking)
{
    const struct selection *selection = ranking->analyser.selection;
    SCOPED_MAP MAP(struct { struct ranked_loop *key; }) sets = {0};
    SCOPED_VECTOR membership_list members = {0};
    vector_each(function, &ranking->functions) {
        vector_each(member, &function->members) {
            struct ranked_loop *loop = function->loops[member->set].counts_as;
            if (loop)
                vector_push(&members,
                            (struct membership){member->location, map_intern(&sets, loop)});
        }
    }
    SCOPED_FREE struct cost *totals = selection_totals_of_members(selection, &members, sets.count);
    vector_each(set, &sets)
        set->key->total = totals[vector_index(&sets, set) * selection->series.count];
    rank(ranking);
}

void loop_ranking_deinit(struct loop_ranking *ranking)
{
    vector_each(function, &ranking->functions) {
        loop_forest_deinit(&function->forest);
        free(function->loops);
        loop_reports_deinit(&function->reports);
        vector_deinit(&function->members);
    }
    vector_deinit(&ranking->functions);
    vector_deinit(&ranking->order);
    analyser_deinit(&ranking->analyser);
}
