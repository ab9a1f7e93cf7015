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

uint32_t listing_costliest_in_loop(const struct listing *listing, uint32_t loop)
{
    const struct function_analysis *analysis = &listing->analysis;
    SCOPED_MAP MAP(struct {
        struct line_key {
            const char *file;
            uint64_t line;
        } key;
        struct stop stop;
    }) lines = {0};
    for (uint32_t i = 0; i < analysis->graph.instructions.count; i++) {
        if (!cost_of(listing, i).samples ||
            !loop_contains(&analysis->loops, loop,
                           loop_of_instruction(&analysis->loops, &analysis->graph, i)))
            continue;
        struct source_position at = listing_line_of(listing, i);
        struct stop *stop = &map_entry(&lines, (struct line_key){at.file, at.line})->stop;
        if (!stop->cost.samples || is_hotter(listing, i, stop->instruction))
            stop->instruction = i;
        cost_add(&stop->cost, cost_of(listing, i));
    }
    struct stop best = {NO_ID};
    vector_each(line, &lines)
        best = compare_stops(&line->stop, &best) < 0 ? line->stop : best;
    return best.instruction;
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

// The only function called "name", given "name@plt" or "name@got"; otherwise NO_ID.
static uint32_t function_behind(const struct profile *profile, const char *stub)
{
    if (!stub || (!text_ends_with(stub, "@plt") && !text_ends_with(stub, "@got")))
        return NO_ID;
    size_t length = strrchr(stub, '@') - stub;
    uint32_t found = NO_ID;
    vector_each(function, &profile->functions) {
        const char *name = function->symbol.raw_name;
        if (!name || strncmp(name, stub, length) != 0 || name[length])
            continue;
        if (found != NO_ID)
            return NO_ID;
        found = vector_index(&profile->functions, function);
    }
    return found;
}

bool listing_target_symbol(const struct listing *listing, uint32_t instruction,
                           struct symbol *symbol)
{
    const struct instruction *own = &listing->analysis.graph.instructions.items[instruction];
    return own->has_target && image_find_function(listing->analysis.image, own->target, symbol);
}

uint32_t listing_callee(const struct listing *listing, uint32_t instruction)
{
    const struct function_analysis *analysis = &listing->analysis;
    const struct instruction *own = &analysis->graph.instructions.items[instruction];
    const struct profile *profile = listing_selection(listing)->profile;
    struct symbol symbol;
    if (listing_target_symbol(listing, instruction, &symbol)) {
        uint32_t behind = function_behind(profile, symbol.raw_name);
        return behind != NO_ID ? behind
                               : profile_find_function(profile, analysis->image_id, symbol);
    }
    bool leaves = own->flow == FLOW_CALL || own->flow == FLOW_JUMP;
    if (leaves && own->has_reference && image_find_name(analysis->image, own->reference, &symbol))
        return function_behind(profile, symbol.raw_name);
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
