#include "base/text.h"
#include "export/html/document.h"
#include "view/listing/loop_graph.h"

// An inner loop goes by its number, and a block by its hottest line or else its address.
static void add_title(struct buffer *data, const struct listing *listing, const char *own_file,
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
    data_add_text(data, buffer_string(&title));
}

static void add_node(struct buffer *data, const struct listing *listing, const char *own_file,
                     const struct graph_node *node)
{
    buffer_add_char(data, '{');
    add_title(data_key(data, "title"), listing, own_file, node);
    data_add_share(data_key(data, "share"),
                   cost_share(node->cost, analysis_rank(&listing->analysis, listing->totals)));
    data_add_number(data_key(data, "first"), node->first);
    data_add_number(data_key(data, "count"), node->instruction_count);
    data_add_id(data_key(data, "loop"), node->inner_loop);
    data_add_number(data_key(data, "exits"), node->exits);
    data_close(data, '}');
}

void data_add_loop_graph(struct buffer *data, const struct listing *listing, const char *own_file,
                         uint32_t loop)
{
    SCOPED(loop_graph_deinit) struct loop_graph graph;
    loop_graph_init(&graph, listing, loop);
    buffer_add_char(data, '{');
    data_add_number(data_key(data, "leftOut"), graph.left_out_count);
    buffer_add_char(data_key(data, "nodes"), '[');
    vector_each(node, &graph.nodes)
        add_node(data, listing, own_file, node);
    data_close(data, ']');
    buffer_add_char(data_key(data, "slots"), '[');
    vector_each(slot, &graph.layers.slots)
        buffer_add_format(data, "[%u,%u],", slot->layer, slot->order);
    data_close(data, ']');
    buffer_add_char(data_key(data, "edges"), '[');
    vector_each(edge, &graph.layers.edges)
        buffer_add_format(data, "[%u,%u],", edge->from, edge->to);
    data_close(data, ']');
    data_close(data, '}');
}
