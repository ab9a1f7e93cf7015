#include "base/text.h"
#include "export/html/document.h"
#include "view/listing/loop_graph.h"

enum {
    MOST_COLD_LOOPS = 1000
};

static const double least_graphed_share = 0.001;

// An inner loop goes by its number, and a block by its hottest line or else its address.
static void add_title(struct json *json, const struct listing *listing, const char *own_file,
                      const struct graph_node *node)
{
    SCOPED_BUFFER struct buffer title = {0};
    struct source_position position = listing_line_of(listing, node->hottest);
    if (node->inner_loop != NO_ID) {
        buffer_add_string(&title, "loop ");
        add_loop_number(&title, &listing->analysis.loops, node->inner_loop);
    } else if (position.line && position.file == own_file) {
        buffer_add_format(&title, "line %u", position.line);
    } else if (position.line && position.file) {
        buffer_add_format(&title, "%s:%u", path_base_name(position.file), position.line);
    } else {
        buffer_add_string(&title, "0x");
        buffer_add_hex(&title, listing->analysis.graph.instructions.items[node->first].address);
    }
    json_display_string(json, buffer_string(&title));
}

static void add_node(struct json *json, const struct listing *listing, const char *own_file,
                     const struct graph_node *node)
{
    json_open(json, '{');
    add_title(json_key(json, "title"), listing, own_file, node);
    json_real(json_key(json, "share"),
              cost_share(node->cost, analysis_rank(&listing->analysis, listing->totals)));
    json_count(json_key(json, "costliest"), node->hottest);
    json_count(json_key(json, "count"), node->instruction_count);
    json_id(json_key(json, "loop"), node->inner_loop);
    json_count(json_key(json, "exits"), node->exits);
    json_close(json, '}');
}

static void add_graph(struct json *json, const struct listing *listing, const char *own_file,
                      uint32_t loop)
{
    SCOPED(loop_graph_deinit) struct loop_graph graph;
    loop_graph_init(&graph, listing, loop);
    json_open(json, '{');
    json_count(json_key(json, "leftOut"), graph.left_out_count);
    json_open(json_key(json, "nodes"), '[');
    vector_each(node, &graph.nodes)
        add_node(json, listing, own_file, node);
    json_close(json, ']');
    json_open(json_key(json, "slots"), '[');
    vector_each(slot, &graph.layers.slots)
        buffer_add_format(json_value(json), "[%u,%u]", slot->layer, slot->order);
    json_close(json, ']');
    json_open(json_key(json, "edges"), '[');
    vector_each(edge, &graph.layers.edges)
        buffer_add_format(json_value(json), "[%u,%u]", edge->from, edge->to);
    json_close(json, ']');
    json_close(json, '}');
}

static void keep_costlier(const struct function_analysis *analysis, uint32_t *best, uint32_t other)
{
    if (*best == NO_ID ||
        cost_compare(analysis_rank(analysis, analysis_costs(analysis, other)),
                     analysis_rank(analysis, analysis_costs(analysis, *best))) < 0)
        *best = other;
}

// For each loop its costliest instruction, which may be an inner loop's; NO_ID if none was sampled.
static uint32_t *find_costliest(const struct function_analysis *analysis)
{
    const struct loop_forest *forest = &analysis->loops;
    uint32_t *costliest = allocate_ids(forest->loops.count);
    for (size_t i = 0; forest->loops.count && i < analysis->locations.count; i++) {
        uint32_t instruction = analysis->locations.items[i].instruction;
        uint32_t loop = loop_of_instruction(forest, &analysis->graph, instruction);
        if (loop != NO_ID)
            keep_costlier(analysis, &costliest[loop], instruction);
    }
    for (size_t id = forest->loops.count; id-- > 0;) {
        uint32_t parent = forest->loops.items[id].parent;
        if (parent != NO_ID && costliest[id] != NO_ID)
            keep_costlier(analysis, &costliest[parent], costliest[id]);
    }
    return costliest;
}

static bool is_hot_loop(const struct listing *listing, uint32_t id)
{
    return cost_share(analysis_rank(&listing->analysis, listing->loops.items[id].costs),
                      selection_total(listing_selection(listing))) >= least_graphed_share;
}

void html_unfold_hot_loops(struct listing *listing)
{
    SCOPED_FREE uint32_t *costliest = find_costliest(&listing->analysis);
    for (uint32_t id = 0; id < listing->analysis.loops.loops.count; id++) {
        if (costliest[id] != NO_ID && is_hot_loop(listing, id))
            listing->is_opened[costliest[id]] = true;
    }
}

void html_add_loops(struct json *json, const struct listing *listing, const char *own_file)
{
    const struct function_analysis *analysis = &listing->analysis;
    SCOPED_FREE uint32_t *costliest = find_costliest(analysis);
    SCOPED_BUFFER struct buffer text = {0};
    size_t count = 0;
    json_open(json, '[');
    for (uint32_t id = 0; id < analysis->loops.loops.count; id++) {
        bool is_hot = is_hot_loop(listing, id);
        if (costliest[id] == NO_ID || (!is_hot && count++ >= MOST_COLD_LOOPS))
            continue;
        text.count = 0;
        add_loop_number(&text, &analysis->loops, id);
        json_open(json, '{');
        json_count(json_key(json, "id"), id);
        json_display_string(json_key(json, "number"), buffer_string(&text));
        json_count(json_key(json, "costliest"), costliest[id]);
        if (is_hot)
            add_graph(json_key(json, "graph"), listing, own_file, id);
        json_close(json, '}');
    }
    json_close(json, ']');
}
