#include "query/diff/line_matching.h"

#include "base/alignment.h"
#include "base/text.h"
#include "query/positions.h"

struct coded_line {
    struct file_line {
        const char *file;
        uint64_t line;
    } key;
    uint64_t signature; // of the kinds of its instructions, in any order
};

typedef MAP(struct coded_line) line_map;

void line_matcher_init(struct line_matcher *matcher, struct counterparts *counterparts)
{
    *matcher = (struct line_matcher){counterparts,
                                     allocate(counterparts->runs.count, sizeof *matcher->desks)};
}

void line_matcher_deinit(struct line_matcher *matcher)
{
    for (size_t run = 0; run < matcher->counterparts->runs.count; run++)
        study_desk_deinit(&matcher->desks[run]);
    free(matcher->desks);
    map_deinit(&matcher->matched);
    map_deinit(&matcher->lines);
}

static const char *file_name(struct line_matcher *matcher, const char *path)
{
    return string_pool_add_string(&matcher->counterparts->strings, path_base_name(path));
}

static int compare_lines(const void *first, const void *second)
{
    const struct file_line *a = first, *b = second;
    return a->file != b->file ? text_compare(a->file, b->file) : COMPARE(a->line, b->line);
}

// Leaves the lines in order, and so no longer to be looked up.
static void read_lines(struct line_matcher *matcher, uint32_t run, uint32_t counterpart,
                       line_map *lines)
{
    const struct run *own = &matcher->counterparts->runs.items[run];
    if (!matcher->desks[run].selection)
        study_desk_init(&matcher->desks[run], own->selection, false);
    SCOPED_VECTOR id_list functions = {0};
    counterpart_functions(own, counterpart, &functions);
    SCOPED_MAP MAP(struct { code_address key; }) entries = {0};
    vector_each(function, &functions) {
        SCOPED(study_deinit) struct study study;
        study_init(&study, &matcher->desks[run], 0, *function);
        if (!map_add(&entries, study_symbol(&study)->start))
            continue;
        vector_each(instruction, &study.graph.instructions) {
            struct source_position at =
                users_position(debug_info_place(study.image, instruction->address));
            if (at.line && !(instruction->traits & TRAIT_PADDING))
                map_entry(lines, (struct file_line){file_name(matcher, at.file), at.line})
                    ->signature +=
                    hash_step(1 + instruction->flow, (uint64_t)instruction->traits << 16);
        }
    }
    vector_sort(lines, compare_lines);
}

static uint32_t *align_lines(const line_map *from, const line_map *to)
{
    SCOPED_FREE uint64_t *signatures = allocate(from->count + to->count, sizeof *signatures);
    for (size_t i = 0; i < from->count + to->count; i++)
        signatures[i] =
            (i < from->count ? &from->items[i] : &to->items[i - from->count])->signature;
    return align_sequences(signatures, from->count, signatures + from->count, to->count);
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

static void match_function(struct line_matcher *matcher, uint32_t run, uint32_t counterpart)
{
    SCOPED_MAP line_map own = {0}, reference = {0};
    read_lines(matcher, run, counterpart, &own);
    read_lines(matcher, matcher->counterparts->functions.items[counterpart].first_run, counterpart,
               &reference);
    SCOPED_FREE uint32_t *partners = align_lines(&own, &reference);
    for (size_t i = 0, first = 0, to_first = 0; i <= own.count; i++) {
        if (i < own.count && partners[i] == NO_ID)
            continue;
        size_t partner = i < own.count ? partners[i] : reference.count;
        fill_gap(&own, first, i, &reference, to_first, partner, partners);
        first = i + 1;
        to_first = partner + 1;
    }
    for (size_t i = 0; i < own.count; i++) {
        struct file_line line = own.items[i].key;
        struct file_line same = partners[i] == NO_ID ? line : reference.items[partners[i]].key;
        map_entry(&matcher->lines, (struct run_line){line.file, run, counterpart, line.line})
            ->line = (struct matched_line){same.file, same.line, partners[i] == NO_ID};
    }
}

static const struct build_id *build_of(const struct run *run, uint32_t function)
{
    const struct profile *profile = run->selection->profile;
    return &image_set_origin(profile->images, profile->functions.items[function].image)->build_id;
}

static bool is_same_build(const struct counterparts *counterparts, uint32_t run, uint32_t function)
{
    const struct run *own = &counterparts->runs.items[run];
    uint32_t counterpart = own->counterpart_of[function];
    const struct run *first =
        &counterparts->runs.items[counterparts->functions.items[counterpart].first_run];
    uint32_t earliest = first->first_function[counterpart];
    const struct build_id *build = build_of(own, function);
    return own == first ||
           (build->size && earliest != NO_ID && build_id_equals(build, build_of(first, earliest)));
}

struct matched_line match_line(struct line_matcher *matcher, uint32_t run, uint32_t function,
                               struct source_position position)
{
    if (!position.line)
        return (struct matched_line){0};
    uint32_t counterpart = matcher->counterparts->runs.items[run].counterpart_of[function];
    if (map_add(&matcher->matched, (uint64_t)run << 32 | counterpart) &&
        !is_same_build(matcher->counterparts, run, function))
        match_function(matcher, run, counterpart);
    const char *file = file_name(matcher, position.file);
    __auto_type found =
        map_find(&matcher->lines, (struct run_line){file, run, counterpart, position.line});
    return found ? found->line : (struct matched_line){file, position.line};
}
