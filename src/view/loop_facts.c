#include "view/loop_facts.h"

#include "base/text.h"
#include "query/positions.h"

void add_loop_place(struct buffer *text, const struct loop *loop)
{
    struct source_position position = loop->place.position;
    if (!position.line)
        return;
    buffer_add_format(text, "%s:%u", path_base_name(position.file), position.line);
    if (!position.is_system)
        return;
    struct source_position own = users_position(loop->place);
    if (own.file && !own.is_system)
        buffer_add_format(text, " (%s:%u)", path_base_name(own.file), own.line);
}

static void add_count(struct buffer *text, uint32_t count, const char *noun)
{
    if (count)
        buffer_add_format(text, ", %u %s%s", count, noun, plural_ending(count));
}

const char *loop_shape(const struct loop *loop, const struct loop_path *path)
{
    return path->is_not_repeated ? "not repeated" : loop->is_irreducible ? "irreducible" : NULL;
}

void add_loop_traits(struct buffer *text, const struct loop *loop, const struct loop_path *path)
{
    const struct loop_body *body = &path->body;
    uint16_t vector_bits = loop_body_vector_bits(body);
    if (!vector_bits) // "scalar" would mislead around a vector loop
        buffer_add_string(text, path->is_around_vector ? "scalar around vector" : "scalar");
    else if (loop_body_is_mostly_scalar(body))
        buffer_add_string(text, "mostly scalar");
    else if (vector_bits == VECTOR_BITS_SCALABLE)
        buffer_add_string(text, "scalable vector");
    else
        buffer_add_format(text, "%u-bit vector", vector_bits);
    buffer_add_string(text, body->floats ? " float" : "");
    add_count(text, body->divisions, "division");
    add_count(text, body->atomics, "atomic");
    add_count(text, body->calls, "call");
    const char *shape = loop_shape(loop, path);
    if (shape)
        buffer_add_format(text, ", %s", shape);
}

void add_access_cells(struct page *page, struct table *table, const struct access_summary *summary)
{
    SCOPED_BUFFER struct buffer levels = {0};
    add_access_levels(&levels, summary);
    table_add_cells(
        table, {.real = access_mean_latency(summary)},
        {.text = levels.count ? arena_string(&page->arena, buffer_string(&levels)) : NULL});
}
