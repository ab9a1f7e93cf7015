#include "analysis/loop_ranking.h"

#include "query/positions.h"

static void find_hottest(const struct function_analysis *analysis, struct ranked_loop *loops)
{
    SCOPED_FREE struct cost *most = allocate(analysis->loops.loops.count, sizeof *most);
    for (uint32_t instruction = 0; instruction < analysis->graph.instructions.count;
         instruction++) {
        if (analysis->sampled[instruction] == NO_ID)
            continue;
        struct cost cost = *analysis_costs(analysis, instruction);
        for (uint32_t loop = loop_of_instruction(&analysis->loops, &analysis->graph, instruction);
             loop != NO_ID; loop = loops[loop].loop->parent) {
            if (loops[loop].hottest_location != NO_ID && cost_compare(cost, most[loop]) >= 0)
                break;
            most[loop] = cost;
            loops[loop].hottest_location = analysis->sampled[instruction];
        }
    }
}

static void add_accesses(const struct function_analysis *analysis, const struct analyser *analyser,
                         struct ranked_loop *loops)
{
    for (size_t i = 0; analyser->location_accesses && i < analysis->locations.count; i++) {
        struct located at = analysis->locations.items[i];
        uint32_t loop = loop_of_instruction(&analysis->loops, &analysis->graph, at.instruction);
        if (loop != NO_ID)
            access_summary_add(&loops[loop].accesses, &analyser->location_accesses[at.location]);
    }
}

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
    for (uint32_t instruction = 0; instruction < analysis.graph.instructions.count; instruction++)
        cost_add(&function->cost, *analysis_costs(&analysis, instruction));

    SCOPED_FREE struct cost *own = NULL;
    analysis_loop_costs(&analysis, &own, &function->costs);
    function->loops = allocate(analysis.loops.loops.count, sizeof *function->loops);
    vector_each(loop, &analysis.loops.loops) {
        size_t index = vector_index(&analysis.loops.loops, loop);
        function->loops[index] = (struct ranked_loop){
            .owner = function,
            .loop = loop,
            .header = loop_header_address(&analysis.graph, loop),
            .path = analysis.loop_paths[index],
            .hottest_location = NO_ID,
            .compilations = 1,
            .own = own[index * analysis.width],
            .costs = &function->costs[index * analysis.width],
            .total = function->costs[index * analysis.width],
            .parent = loop->parent == NO_ID ? NULL : &function->loops[loop->parent],
        };
        if (analysis.executions.loops)
            function->loops[index].trips = analysis.executions.loops[index];
    }
    find_hottest(&analysis, function->loops);
    add_accesses(&analysis, &ranking->analyser, function->loops);
    if (profile_has_callers(ranking->analyser.selection->profile))
        analysis_list_members(&analysis, analysis_loop_sets(&analysis), 0, &function->members);
    function->forest = analysis.loops;
    analysis.loops = (struct loop_forest){0};
}

static int compare_loops(const void *first, const void *second)
{
    const struct ranked_loop *a = *(const struct ranked_loop *const *)first;
    const struct ranked_loop *b = *(const struct ranked_loop *const *)second;
    int order = cost_compare(a->total, b->total);
    order = order ? order : cost_compare(*a->costs, *b->costs);
    order = order ? order : COMPARE(a->owner->function, b->owner->function);
    return order ? order : COMPARE(a->header, b->header);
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

// A function's cold part leads to the same study as the function itself, which then stands for
// both.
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
    inquire_about_functions(selection->profile, functions, DEBUG_NAMES, analyse_function, ranking);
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
        if (!loop->path.is_not_repeated)
            continue;
        loop->counts_as = NULL;
        if (loop->parent) {
            cost_add(&loop->parent->own, loop->own);
            access_summary_add(&loop->parent->accesses, &loop->accesses);
        }
    }
    loop_ranking_update(ranking);
}

// One tour of the stacks serves the loops of all functions.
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
        free(function->costs);
        vector_deinit(&function->members);
    }
    vector_deinit(&ranking->functions);
    vector_deinit(&ranking->order);
    analyser_deinit(&ranking->analyser);
}
