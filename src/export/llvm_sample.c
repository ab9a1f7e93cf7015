// LLVM's sample profile as text, for -fprofile-sample-use. Depth is shown by spaces:
//
//     function:total:entries
//      offset[.discriminator]: count [target:count...]
//      offset[.discriminator]: inlined_function:total
#include "analysis/line_counts.h"
#include "base/text.h"
#include "export/export.h"

struct writer {
    struct output *output;
    const struct line_node *nodes;
    id_list order;         // siblings together, and the real functions last
    uint32_t *first_child; // for each node a position in that order, or NO_ID
};

static int compare_nodes(const void *left, const void *right, void *context)
{
    const struct line_node *nodes = context;
    const struct line_node *a = &nodes[*(const uint32_t *)left];
    const struct line_node *b = &nodes[*(const uint32_t *)right];
    uint64_t first[] = {a->key.parent, a->key.kind, a->key.offset, a->key.discriminator, ~a->count};
    uint64_t second[] = {b->key.parent, b->key.kind, b->key.offset, b->key.discriminator,
                         ~b->count};
    for (size_t i = 0; i < ARRAY_LENGTH(first); i++) {
        if (first[i] != second[i])
            return COMPARE(first[i], second[i]);
    }
    return text_compare(a->key.name, b->key.name);
}

static void add_named_count(struct buffer *text, const struct line_node *node)
{
    buffer_add_string(text, node->key.name);
    buffer_add_char(text, ':');
    buffer_add_decimal(text, node->count);
}

// Begins the node's line, or for a target goes on with it.
static void add_node(struct buffer *text, const struct line_node *node, size_t depth)
{
    if (node->key.kind == NODE_TARGET) {
        buffer_add_char(text, ' ');
        add_named_count(text, node);
    } else if (!depth) {
        add_named_count(text, node);
        buffer_add_char(text, ':');
        buffer_add_decimal(text, node->entries);
    } else {
        buffer_add_char(text, '\n');
        buffer_add_repeated(text, ' ', depth);
        buffer_add_decimal(text, node->key.offset);
        if (node->key.discriminator) {
            buffer_add_char(text, '.');
            buffer_add_decimal(text, node->key.discriminator);
        }
        buffer_add_string(text, ": ");
        if (node->key.kind == NODE_LINE)
            buffer_add_decimal(text, node->count);
        else
            add_named_count(text, node);
    }
}

// A line that never ran tells the compiler that it is cold. A whole function tells it nothing.
static void write_siblings(const struct writer *writer, uint32_t parent, size_t first, size_t depth)
{
    for (size_t at = first; at < writer->order.count; at++) {
        uint32_t id = writer->order.items[at];
        const struct line_node *node = &writer->nodes[id];
        if (node->key.parent != parent)
            break;
        if (node->key.kind == NODE_FUNCTION && !node->count)
            continue;
        add_node(&writer->output->buffer, node, depth);
        write_siblings(writer, id, writer->first_child[id], depth + 1);
        buffer_add(&writer->output->buffer, "\n", !depth);
        output_flush_if_full(writer->output);
    }
}

struct error *export_llvm_sample(struct output *output, const struct open_profile *open,
                                 struct notes *notes)
{
    static const char remedy[] = "build with -g or -gline-tables-only, and with "
                                 "-fdebug-info-for-profiling";
    SCOPED(line_counts_deinit) struct line_counts counts;
    line_counts_init(&counts, &open->selection);
    bool has_counts = false;
    vector_each(node, &counts.nodes)
        has_counts |= node->key.kind == NODE_FUNCTION && node->count;
    if (!has_counts)
        return error_create("%s: no sample is in a function whose code and debug information were "
                            "found; %s, and see `hotloop info`",
                            input_name(open->recording.inputs.items[0]), remedy);
    if (counts.unplaced_samples)
        notes_add(notes, NOTE_LEFT_OUT, counts.unplaced_samples,
                  "functions without code or debug information are left out; to have them "
                  "optimised, %s",
                  remedy);

    SCOPED_FREE uint32_t *first_child = allocate_ids(counts.nodes.count);
    struct writer writer = {
        .output = output, .nodes = counts.nodes.items, .first_child = first_child};
    for (uint32_t id = 0; id < counts.nodes.count; id++)
        vector_push(&writer.order, id);
    vector_sort_with(&writer.order, compare_nodes, counts.nodes.items);
    uint32_t first_function = 0;
    for (uint32_t at = writer.order.count; at-- > 0;) {
        uint32_t parent = writer.nodes[writer.order.items[at]].key.parent;
        *(parent == NO_ID ? &first_function : &first_child[parent]) = at;
    }
    write_siblings(&writer, NO_ID, first_function, 0);
    vector_deinit(&writer.order);
    return NULL;
}
