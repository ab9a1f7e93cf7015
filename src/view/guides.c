#include "view/guides.h"

#include "base/buffer.h"

enum {
    MOST_GUIDES = 20 // of more, the innermost are drawn
};

// For each ancestor that has siblings, whether one is still to come.
typedef VECTOR(bool) fork_list;

struct siblings {
    bool has_earlier, has_later;
};

static uint32_t row_at(const id_list *order, size_t position)
{
    return order ? order->items[position] : position;
}

static struct siblings *find_siblings(const struct table *table, const id_list *order, size_t count)
{
    struct siblings *siblings = allocate(count, sizeof *siblings);
    SCOPED_VECTOR id_list path = {0}; // the last position seen at each depth
    for (uint32_t position = 0; position < count; position++) {
        uint32_t depth = table->rows.items[row_at(order, position)].depth;
        if (depth < path.count) {
            siblings[path.items[depth]].has_later = siblings[position].has_earlier = true;
            path.count = depth;
        }
        vector_push(&path, position);
    }
    return siblings;
}

static void add_forks(struct buffer *text, const fork_list *forks)
{
    size_t hidden = forks->count - MINIMUM(forks->count, MOST_GUIDES);
    buffer_add_string(text, hidden ? "⋯" : "");
    for (size_t i = hidden; i < forks->count; i++)
        buffer_add_string(text, forks->items[i] ? "│ " : "  ");
}

void table_set_guides(struct table *table, const id_list *order, struct string_pool *strings)
{
    while (table->guides.count < table->rows.count)
        vector_push(&table->guides, NULL);
    size_t count = order ? order->count : table->rows.count;
    SCOPED_FREE struct siblings *siblings = find_siblings(table, order, count);
    SCOPED_VECTOR fork_list forks = {0};
    SCOPED_VECTOR id_list fork_counts = {0}; // above each depth
    SCOPED_BUFFER struct buffer text = {0};
    vector_push(&fork_counts, 0);
    vector_reserve(&forks, 1);
    for (size_t position = 0; position < count; position++) {
        uint32_t row = row_at(order, position);
        fork_counts.count = table->rows.items[row].depth + 1;
        forks.count = *vector_last(&fork_counts);
        text.count = 0;
        add_forks(&text, &forks);
        if (siblings[position].has_earlier || siblings[position].has_later) {
            buffer_add_string(&text, siblings[position].has_later ? "├ " : "╰ ");
            vector_push(&forks, siblings[position].has_later);
        }
        vector_push(&fork_counts, forks.count);
        table->guides.items[row] = string_pool_add_string(strings, buffer_string(&text));
    }
}
