#include "view/listing/navigation.h"

#include "base/text.h"
#include "view/listing/source_tree.h"

bool listing_reveal(struct listing *listing, uint32_t instruction)
{
    uint32_t row = listing->row_of[instruction];
    return listing->view != VIEW_SOURCE && listing->rows.items[row].kind == ROW_FOLD &&
           listing_toggle(listing, row);
}

void listing_forget_toggles(struct listing *listing)
{
    memset(listing->is_opened, false, listing->analysis.graph.instructions.count);
    source_tree_destroy(listing->tree);
    listing->tree = NULL;
}

static struct cost cost_of(const struct listing *listing, uint32_t instruction)
{
    return analysis_rank(&listing->analysis, analysis_costs(&listing->analysis, instruction));
}

static bool is_hotter(const struct listing *listing, uint32_t a, uint32_t b)
{
    return b == NO_ID || cost_compare(cost_of(listing, a), cost_of(listing, b)) < 0;
}

struct stop {
    uint32_t instruction;
    struct cost cost;
};

static int compare_stops(const void *first, const void *second)
{
    const struct stop *a = first, *b = second;
    int order = cost_compare(a->cost, b->cost);
    return order ? order : COMPARE(a->instruction, b->instruction);
}

void listing_rank(const struct listing *listing, id_list *instructions)
{
    SCOPED_VECTOR VECTOR(struct stop) stops = {0};
    SCOPED_MAP MAP(struct { uint64_t key; }) listed = {0};
    for (uint32_t i = 0; i < listing->analysis.graph.instructions.count; i++) {
        struct cost cost = cost_of(listing, i);
        if (!cost.samples)
            continue;
        uint32_t id = map_intern(&listed, listing->view == VIEW_SOURCE ? listing->row_of[i] : i);
        if (id >= stops.count)
            vector_push(&stops, (struct stop){i});
        cost_add(&stops.items[id].cost, cost);
        if (is_hotter(listing, i, stops.items[id].instruction))
            stops.items[id].instruction = i;
    }
    vector_sort(&stops, compare_stops);
    vector_each(stop, &stops)
        vector_push(instructions, stop->instruction);
}

uint32_t listing_branch_target(const struct listing *listing, uint32_t instruction)
{
    const struct flow_graph *graph = &listing->analysis.graph;
    const struct flow_step *step = &graph->steps[instruction];
    if (step->table == NO_ID)
        return step->target;
    const struct jump_table *table = &graph->tables.items[step->table];
    uint32_t hottest = NO_ID;
    for (uint32_t entry = 0; entry < table->case_count; entry++) {
        if (is_hotter(listing, graph->cases.items[table->first_case + entry], hottest))
            hottest = graph->cases.items[table->first_case + entry];
    }
    return hottest;
}

void listing_branches_to(const struct listing *listing, uint32_t target, id_list *instructions)
{
    const struct flow_graph *graph = &listing->analysis.graph;
    SCOPED_FREE bool *leads_there = allocate(graph->tables.count, sizeof *leads_there);
    vector_each(table, &graph->tables) {
        for (uint32_t entry = 0; entry < table->case_count; entry++)
            leads_there[vector_index(&graph->tables, table)] |=
                graph->cases.items[table->first_case + entry] == target;
    }
    for (uint32_t i = 0; i < graph->instructions.count; i++) {
        const struct flow_step *step = &graph->steps[i];
        if (step->table == NO_ID ? step->target == target : leads_there[step->table])
            vector_push(instructions, i);
    }
}

// For "name@plt" and "name@got".
static uint32_t function_behind(const struct profile *profile, const function_list *unsampled,
                                const char *stub)
{
    if (!stub || (!text_ends_with(stub, "@plt") && !text_ends_with(stub, "@got")))
        return NO_ID;
    size_t length = strrchr(stub, '@') - stub;
    uint32_t found = NO_ID;
    size_t count = profile->functions.count;
    for (uint32_t id = 0; id < count + unsampled->count; id++) {
        const struct function *function =
            id < count ? &profile->functions.items[id] : &unsampled->items[id - count];
        const char *name = function->symbol.raw_name;
        if (!name || strncmp(name, stub, length) != 0 || name[length])
            continue;
        if (found != NO_ID)
            return NO_ID;
        found = id;
    }
    return found;
}

static uint32_t id_of(const struct profile *profile, function_list *unsampled, uint32_t image,
                      struct symbol symbol)
{
    uint32_t id = profile_find_function(profile, image, symbol);
    if (id != NO_ID)
        return id;
    vector_each(function, unsampled) {
        if (function->image == image && function->symbol.start == symbol.start)
            return profile->functions.count + vector_index(unsampled, function);
    }
    vector_push(unsampled, (struct function){symbol, image});
    return profile->functions.count + unsampled->count - 1;
}

uint32_t listing_callee(const struct listing *listing, uint32_t instruction,
                        function_list *unsampled)
{
    const struct function_analysis *analysis = &listing->analysis;
    const struct instruction *own = &analysis->graph.instructions.items[instruction];
    const struct profile *profile = listing_selection(listing)->profile;
    struct symbol symbol;
    if (own->has_target && image_find_function(analysis->image, own->target, &symbol)) {
        uint32_t behind = function_behind(profile, unsampled, symbol.raw_name);
        return behind != NO_ID ? behind : id_of(profile, unsampled, analysis->image_id, symbol);
    }
    bool leaves = own->flow == FLOW_CALL || own->flow == FLOW_JUMP;
    if (leaves && own->has_reference && image_find_name(analysis->image, own->reference, &symbol))
        return function_behind(profile, unsampled, symbol.raw_name);
    return NO_ID;
}

static bool has_arrow(const struct listing *listing, uint32_t branch)
{
    const struct listing_row *row = &listing->rows.items[branch];
    for (uint32_t lane = 0; lane < listing->lane_count; lane++) {
        if (row->lanes[lane] != NO_ID &&
            listing->arrows.items[row->lanes[lane]].target == row->target)
            return true;
    }
    return false;
}

struct highlight listing_highlight(const struct listing *listing, uint32_t row)
{
    const struct listing_row *own = &listing->rows.items[row];
    if (own->target == NO_ID && own->label == NO_ID)
        return NO_HIGHLIGHT;
    uint32_t target = own->target == NO_ID ? row : own->target;
    struct highlight highlight = {.target = target,
                                  .source = own->target == NO_ID ? NO_ID : row,
                                  .first = target,
                                  .last = target};
    for (uint32_t branch = 0; branch < listing->rows.count; branch++) {
        if (highlight_has_branch(&highlight, listing, branch) && !has_arrow(listing, branch)) {
            highlight.first = MINIMUM(highlight.first, branch);
            highlight.last = MAXIMUM(highlight.last, branch);
        }
    }
    return highlight;
}
