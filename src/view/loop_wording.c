#include "view/loop_wording.h"

#include "base/text.h"

void add_loop_position(struct buffer *text, const struct loop_report *report)
{
    struct source_position position = report->position, caller = report->called_from;
    if (position.line)
        buffer_add_format(text, "%s:%u", path_base_name(position.file), position.line);
    if (caller.file)
        buffer_add_format(text, " (%s:%u)", path_base_name(caller.file), caller.line);
}

static void add_count(struct buffer *text, uint32_t count, const char *noun)
{
    if (count)
        buffer_add_format(text, ", %u %s%s", count, noun, plural_ending(count));
}

const char *loop_shape_name(enum loop_shape shape)
{
    static const char *const names[] = {
        [SHAPE_IRREDUCIBLE] = "irreducible", [SHAPE_NOT_REPEATED] = "not repeated"};
    return names[shape];
}

void add_loop_traits(struct buffer *text, const struct loop_report *report)
{
    static const char *const works[] = {[WORK_SCALAR] = "scalar",
                                        [WORK_SCALAR_AROUND_VECTOR] = "scalar around vector",
                                        [WORK_MOSTLY_SCALAR] = "mostly scalar",
                                        [WORK_VECTOR] = "scalable vector"};
    if (report->work == WORK_VECTOR && report->vector_bits != VECTOR_BITS_SCALABLE)
        buffer_add_format(text, "%u-bit vector", report->vector_bits);
    else
        buffer_add_string(text, works[report->work]);
    buffer_add_string(text, report->body.floats ? " float" : "");
    add_count(text, report->body.divisions, "division");
    add_count(text, report->body.atomics, "atomic");
    add_count(text, report->body.calls, "call");
    if (report->shape != SHAPE_ORDINARY)
        buffer_add_format(text, ", %s", loop_shape_name(report->shape));
}

void add_trips(struct buffer *text, struct trips trips)
{
    buffer_add_string(text, trips.is_exact ? "" : "~");
    if (trips.iterations % trips.entries == 0)
        buffer_add_grouped(text, trips.iterations / trips.entries);
    else
        buffer_add_format(text, "%.1f", trips_per_entry(trips));
    buffer_add_string(text, trips.iterations == trips.entries ? " iteration" : " iterations");
}
