// Loops often begin alike, so their bodies pair them first, in whatever order they now stand:
//
//     for (i = 0; i < n; i++)
//         sum += a[i];
//     for (i = 0; i < n; i++)            for (i = 0; i < n; i++)      the second, not the first
//         b[i] /= 2;                         b[i] /= 2;
#include "analysis/diff/line_alignment.h"

#include "base/alignment.h"

enum {
    MAX_BODY_LINES = 32,
    MAX_LOOP_PAIRS = 1 << 16
};

static uint32_t *align_signatures(const struct coded_line *from, size_t from_count,
                                  const struct coded_line *to, size_t to_count)
{
    SCOPED_FREE uint64_t *signatures = allocate(from_count + to_count, sizeof *signatures);
    for (size_t i = 0; i < from_count + to_count; i++)
        signatures[i] = (i < from_count ? &from[i] : &to[i - from_count])->signature;
    return align_sequences(signatures, from_count, signatures + from_count, to_count);
}

struct loop_lines {
    const struct coded_line *head, *body;
    uint32_t count; // in the body
    double best_likeness;
    const struct loop_lines *best; // NULL if none or several are that much like it
};

typedef VECTOR(struct loop_lines) loop_list;

// The body follows the head, or else comes before it, as in `do … while`.
static struct loop_lines loop_at(const line_map *lines, const struct coded_line *head)
{
    int step = head->loop.last > head->key.line ? 1 : -1;
    uint32_t count = 0;
    for (size_t i = vector_index(lines, head) + step; i < lines->count; i += step, count++) {
        struct file_line at = lines->items[i].key;
        if (count == MAX_BODY_LINES || at.file != head->key.file || at.line < head->loop.first ||
            at.line > head->loop.last)
            break;
    }
    return (struct loop_lines){
        .head = head, .body = step > 0 ? head + 1 : head - count, .count = count};
}

// From 0 to 1. A line of the body counts twice as much as the head.
static double likeness(const struct loop_lines *a, const struct loop_lines *b)
{
    SCOPED_FREE uint32_t *partners = align_signatures(a->body, a->count, b->body, b->count);
    uint32_t shared = a->head->signature == b->head->signature;
    for (uint32_t i = 0; i < a->count; i++)
        shared += 2 * (partners[i] != NO_ID);
    return shared / (1.0 + a->count + b->count);
}

static void consider(struct loop_lines *loop, const struct loop_lines *other, double how_alike)
{
    if (how_alike <= 0.5 || how_alike < loop->best_likeness)
        return;
    loop->best = how_alike > loop->best_likeness ? other : NULL;
    loop->best_likeness = how_alike;
}

// Whether the order of the lines pairs all of a loop, and with no part of a longer one.
static bool is_in_place(const line_map *from, const line_map *to, const uint32_t *partners,
                        struct loop_lines loop)
{
    uint32_t head = vector_index(from, loop.head), body = vector_index(from, loop.body);
    if (partners[head] == NO_ID)
        return false;
    for (uint32_t i = body; i < body + loop.count; i++)
        if (partners[i] == NO_ID || partners[i] - i != partners[head] - head)
            return false;
    const struct coded_line *other = &to->items[partners[head]];
    return !other->has_loop || loop_at(to, other).count <= loop.count;
}

// Pairs of lines that hold whatever their order.
struct ties {
    line_map *from, *to;
    uint32_t *forward, *backward;
};

static void tie(struct ties *ties, const struct coded_line *line, const struct coded_line *other)
{
    uint32_t a = vector_index(ties->from, line), b = vector_index(ties->to, other);
    if (ties->forward[a] == NO_ID && ties->backward[b] == NO_ID) {
        ties->forward[a] = b;
        ties->backward[b] = a;
    }
}

static void tie_loops_in_place(struct ties *ties)
{
    const line_map *from = ties->from, *to = ties->to;
    SCOPED_FREE uint32_t *partners =
        align_signatures(from->items, from->count, to->items, to->count);
    vector_each(line, from) {
        if (!line->has_loop)
            continue;
        struct loop_lines loop = loop_at(from, line);
        if (!is_in_place(from, to, partners, loop))
            continue;
        const struct coded_line *other = &to->items[partners[vector_index(from, line)]];
        for (uint32_t i = 0; i <= loop.count; i++) {
            ptrdiff_t distance = MINIMUM(loop.body - line, 0) + i;
            tie(ties, line + distance, other + distance);
        }
    }
}

static loop_list untied_loops(const line_map *lines, const uint32_t *partners)
{
    loop_list loops = {0};
    vector_each(line, lines)
        if (line->has_loop && partners[vector_index(lines, line)] == NO_ID)
            vector_push(&loops, loop_at(lines, line));
    return loops;
}

// Ties two loops if each is most like the other. Inner loops come first.
static void tie_alike_loops(struct ties *ties)
{
    SCOPED_VECTOR loop_list own = untied_loops(ties->from, ties->forward);
    SCOPED_VECTOR loop_list others = untied_loops(ties->to, ties->backward);
    if (own.count * others.count > MAX_LOOP_PAIRS)
        return;
    vector_each(loop, &own)
        vector_each(other, &others) {
            double how_alike = likeness(loop, other);
            consider(loop, other, how_alike);
            consider(other, loop, how_alike);
        }
    for (size_t id = own.count; id-- > 0;) {
        const struct loop_lines *loop = &own.items[id], *other = loop->best;
        if (!other || other->best != loop)
            continue;
        tie(ties, loop->head, other->head);
        SCOPED_FREE uint32_t *partners =
            align_signatures(loop->body, loop->count, other->body, other->count);
        for (uint32_t i = 0; i < loop->count; i++)
            if (partners[i] != NO_ID)
                tie(ties, &loop->body[i], &other->body[partners[i]]);
    }
}

// Pairs the lines between two aligned ones: in order if there are equally many, and otherwise those
// at the same distance from the line before.
static void fill_gap(const line_map *from, size_t first, size_t end, const line_map *to,
                     size_t to_first, size_t to_end, uint32_t *partners)
{
    uint64_t shift =
        first > 0 ? to->items[to_first - 1].key.line - from->items[first - 1].key.line : 0;
    for (size_t i = first, other = to_first; i < end; i++) {
        uint64_t wanted = from->items[i].key.line + shift;
        while (other < to_end && to->items[other].key.line < wanted)
            other++;
        if (end - first == to_end - to_first)
            partners[i] = to_first + (i - first);
        else if (other < to_end && to->items[other].key.line == wanted)
            partners[i] = other;
    }
}

static size_t next_loop(const line_map *lines, size_t at, size_t end)
{
    while (at < end && !lines->items[at].has_loop)
        at++;
    return at;
}

// Pairs the loops between two aligned lines, if there are equally many. These were edited:
//
//                                        int rounds = n / 4;
//     for (i = 0; i < n; i++)            for (i = 0; i < rounds; i++)
static void pair_loops(const line_map *from, size_t first, size_t end, const line_map *to,
                       size_t to_first, size_t to_end, uint32_t *partners)
{
    ptrdiff_t surplus = 0;
    for (size_t i = first; i < end; i++)
        surplus += from->items[i].has_loop;
    for (size_t i = to_first; i < to_end; i++)
        surplus -= to->items[i].has_loop;
    for (; !surplus && (first = next_loop(from, first, end)) < end; first++, to_first++)
        partners[first] = to_first = next_loop(to, to_first, to_end);
}

static void fill_gaps(const line_map *from, const line_map *to, __typeof__(fill_gap) *fill,
                      uint32_t *partners)
{
    for (size_t i = 0, first = 0, to_first = 0; i <= from->count; i++) {
        if (i < from->count && partners[i] == NO_ID)
            continue;
        size_t partner = i < from->count ? partners[i] : to->count;
        fill(from, first, i, to, to_first, partner, partners);
        first = i + 1;
        to_first = partner + 1;
    }
}

uint32_t *align_lines(line_map *from, line_map *to)
{
    SCOPED_FREE uint32_t *forward = allocate_ids(from->count), *backward = allocate_ids(to->count);
    struct ties ties = {.from = from, .to = to, .forward = forward, .backward = backward};
    tie_loops_in_place(&ties);
    tie_alike_loops(&ties);
    for (size_t i = 0; i < from->count; i++) {
        if (forward[i] == NO_ID)
            continue;
        struct coded_line *line = &from->items[i], *other = &to->items[forward[i]];
        line->signature = other->signature = ~i; // like no other line
        line->has_loop = other->has_loop = false;
    }
    uint32_t *partners = align_signatures(from->items, from->count, to->items, to->count);
    fill_gaps(from, to, pair_loops, partners);
    fill_gaps(from, to, fill_gap, partners);
    for (size_t i = 0; i < from->count; i++)
        if (forward[i] != NO_ID || (partners[i] != NO_ID && backward[partners[i]] != NO_ID))
            partners[i] = forward[i];
    return partners;
}
