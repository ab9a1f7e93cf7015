#include "query/loop_ranking.h"

#include "query/positions.h"

static void find_hottest(const struct study *study, struct ranked_loop *loops)
{
    SCOPED_FREE struct cost *most = allocate(study->loops.loops.count, sizeof *most);
    for (uint32_t instruction = 0; instruction < study->graph.instructions.count; instruction++) {
        if (study->sampled[instruction] == NO_ID)
            continue;
        struct cost cost = *study_costs(study, instruction);
        for (uint32_t loop = loop_of_instruction(&study->loops, &study->graph, instruction);
             loop != NO_ID; loop = loops[loop].loop->parent) {
            if (loops[loop].hottest_location != NO_ID && cost_compare(cost, most[loop]) >= 0)
                break;
            most[loop] = cost;
            loops[loop].hottest_location = study->sampled[instruction];
        }
    }
}

static void add_accesses(const struct study *study, const struct study_desk *desk,
                         struct ranked_loop *loops)
{
    for (size_t i = 0; desk->location_accesses && i < study->locations.count; i++) {
        struct located at = study->locations.items[i];
        uint32_t loop = loop_of_instruction(&study->loops, &study->graph, at.instruction);
        if (loop != NO_ID)
            access_summary_add(&loops[loop].accesses, &desk->location_accesses[at.location]);
    }
}

static void study_function(void *context, size_t task, unsigned worker)
{
    struct loop_ranking *ranking = context;
    struct function_loops *function = &ranking->functions.items[task];
    SCOPED(study_deinit) struct study study;
    study_init(&study, &ranking->desk, worker, function->function);
    function->entry = study_symbol(&study)->start;
    function->problem = study.is_sparse ? study.problem : (struct image_problem){0};
    for (uint32_t instruction = 0; instruction < study.graph.instructions.count; instruction++)
        cost_add(&function->cost, *study_costs(&study, instruction));

    SCOPED_FREE struct cost *own = NULL;
    study_loop_costs(&study, &own, &function->costs);
    function->loops = allocate(study.loops.loops.count, sizeof *function->loops);
    vector_each(loop, &study.loops.loops) {
        size_t index = vector_index(&study.loops.loops, loop);
        function->loops[index] = (struct ranked_loop){function,
                                                      loop,
                                                      loop_header_address(&study.graph, loop),
                                                      NO_ID,
                                                      own[index * study.width],
                                                      &function->costs[index * study.width],
                                                      function->costs[index * study.width]};
        if (study.executions.loops)
            function->loops[index].trips = study.executions.loops[index];
    }
    find_hottest(&study, function->loops);
    add_accesses(&study, &ranking->desk, function->loops);
    if (profile_has_callers(ranking->desk.selection->profile))
        study_list_members(&study, study_loop_sets(&study), 0, &function->members);
    function->forest = study.loops;
    study.loops = (struct loop_forest){0};
}

// One tour of the stacks serves the loops of all functions.
static void add_callees(struct loop_ranking *ranking)
{
    const struct selection *selection = ranking->desk.selection;
    SCOPED_VECTOR membership_list members = {0};
    uint32_t count = 0;
    vector_each(function, &ranking->functions) {
        vector_each(member, &function->members)
            vector_push(&members, (struct membership){member->location, count + member->set});
        count += function->forest.loops.count;
    }
    SCOPED_FREE struct cost *totals = selection_totals_of_members(selection, &members, count);
    const struct cost *total = totals;
    vector_each(function, &ranking->functions) {
        for (size_t loop = 0; loop < function->forest.loops.count;
             loop++, total += selection->series.count)
            function->loops[loop].total = *total;
    }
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

typedef VECTOR(const struct ranked_loop *) loop_list;

// Pushes the outermost of `count` consecutive loops.
static void push_siblings(loop_list *pending, const struct ranked_loop *loops, size_t count)
{
    for (size_t i = 0; i < count; i += 1 + loops[i].loop->inner_count)
        vector_push(pending, &loops[i]);
}

static int compare_loops_backwards(const void *first, const void *second)
{
    return compare_loops(second, first);
}

// A function's cold part leads to the same study as the function itself, which then stands for
// both.
static void push_outermost(struct loop_ranking *ranking, loop_list *pending)
{
    const struct profile *profile = ranking->desk.selection->profile;
    struct entry {
        uint64_t image, address;
    };
    SCOPED_MAP MAP(struct {
        struct entry key;
        const struct function_loops *function;
    }) studies = {0};
    vector_each(function, &ranking->functions) {
        const struct function *own = &profile->functions.items[function->function];
        __auto_type study = map_entry(&studies, (struct entry){own->image, function->entry});
        if (!study->function || own->symbol.start == function->entry)
            study->function = function;
    }
    vector_each(study, &studies)
        push_siblings(pending, study->function->loops, study->function->forest.loops.count);
}

void loop_ranking_init(struct loop_ranking *ranking, const struct selection *selection,
                       const id_list *functions)
{
    *ranking = (struct loop_ranking){0};
    study_desk_init(&ranking->desk, selection, false);
    vector_each(function, functions)
        vector_push(&ranking->functions, (struct function_loops){*function});
    inquire_about_functions(selection->profile, functions, DEBUG_NAMES, study_function, ranking);
    if (profile_has_callers(selection->profile))
        add_callees(ranking);

    SCOPED_VECTOR loop_list pending = {0};
    push_outermost(ranking, &pending);
    for (size_t sorted = 0; pending.count > 0;) {
        qsort(pending.items + sorted, pending.count - sorted, sizeof *pending.items,
              compare_loops_backwards);
        const struct ranked_loop *next = pending.items[--pending.count];
        vector_push(&ranking->order, next);
        sorted = pending.count;
        push_siblings(&pending, next + 1, next->loop->inner_count);
    }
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
    study_desk_deinit(&ranking->desk);
}
