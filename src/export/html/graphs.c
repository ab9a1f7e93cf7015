#include "base/text.h"
#include "export/html/document.h"
#include "view/listing/loop_graph.h"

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
    json_count(json_key(json, "first"), node->first);
    json_count(json_key(json, "count"), node->instruction_count);
    json_id(json_key(json, "loop"), node->inner_loop);
    json_count(json_key(json, "exits"), node->exits);
    json_close(json, '}');
}

void html_add_loop_graph(struct json *json, const struct listing *listing, const char *own_file,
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
