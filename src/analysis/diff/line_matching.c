#include "analysis/diff/line_matching.h"

#include "analysis/diff/line_alignment.h"
#include "base/lines.h"
#include "base/text.h"
#include "code/flow/loop_source.h"
#include "query/positions.h"

enum {
    LINES_OF_CONTEXT = 40,
    MAX_BLOCKS = 256 // that are read for the lines of a loop
};

void line_matcher_init(struct line_matcher *matcher, struct counterparts *counterparts)
{
    *matcher = (struct line_matcher){
        counterparts, allocate(counterparts->builds.count, sizeof *matcher->analysers)};
}

void line_matcher_deinit(struct line_matcher *matcher)
{
    for (size_t build = 0; build < matcher->counterparts->builds.count; build++)
        analyser_deinit(&matcher->analysers[build]);
    free(matcher->analysers);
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

struct analyser *line_matcher_analyser(struct line_matcher *matcher, uint32_t build)
{
    if (!matcher->analysers[build].selection)
        analyser_init(&matcher->analysers[build],
                      matcher->counterparts->builds.items[build].selection, false);
    return &matcher->analysers[build];
}

const struct source_file *find_trusted_text(struct line_matcher *matcher, uint32_t build,
                                            struct image *image, struct source_position position)
{
    const struct source_file *file =
        source_files_find_reaching(analyser_sources(line_matcher_analyser(matcher, build), 0),
                                   image, position.file, position.line);
    return file->problem.code ? NULL : file;
}

// A function's lines in one build, told apart in both ways.
struct function_lines {
    line_map by_code, by_text;
    bool lacks_text;
};

static void function_lines_deinit(struct function_lines *lines)
{
    map_deinit(&lines->by_code);
    map_deinit(&lines->by_text);
}

// Blanks do not count, since an edit may have indented the line.
static uint64_t hash_text(struct bytes text)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < text.size; i++)
        hash = byte_is_blank(text.data[i]) ? hash : hash_step(hash, text.data[i]);
    return hash;
}

static struct coded_line *line_at(struct line_matcher *matcher, line_map *lines,
                                  struct source_position at)
{
    return map_entry(lines, (struct file_line){file_name(matcher, at.file), at.line});
}

// Which lines make code depends on the optimiser, so the text before each counts too.
static void add_text(struct line_matcher *matcher, uint32_t build, struct image *image,
                     struct source_position at, struct function_lines *lines)
{
    const struct source_file *text =
        lines->lacks_text ? NULL : find_trusted_text(matcher, build, image, at);
    lines->lacks_text = !text;
    const char *file = file_name(matcher, at.file);
    for (uint32_t line = at.line; text && line && at.line - line <= LINES_OF_CONTEXT; line--) {
        if (!map_find(&lines->by_text, (struct file_line){file, line}))
            map_entry(&lines->by_text, (struct file_line){file, line})->signature =
                hash_text(source_file_line(text, line));
    }
}

// Those that made its code, in the function of its statement.
static struct line_range lines_of_loop(const struct function_analysis *analysis,
                                       const struct loop *loop)
{
    struct source_position statement = users_position(loop->location);
    struct line_range range = {statement.line, statement.line};
    const uint32_t *blocks = analysis->loops.members.items + loop->blocks.first;
    for (uint32_t i = 0; i < MINIMUM(loop->blocks.count, MAX_BLOCKS); i++) {
        const struct flow_block *block = &analysis->graph.blocks.items[blocks[i]];
        for (uint32_t at = block->first_instruction; at <= flow_block_last(block); at++) {
            code_address address = analysis->graph.instructions.items[at].address;
            uint32_t line = line_within(loop, debug_info_location(analysis->image, address));
            if (line && !loop->location.position.is_system)
                range = (struct line_range){MINIMUM(range.first, line), MAXIMUM(range.last, line)};
        }
    }
    return range;
}

// Of several copies of a loop, the one that reaches furthest counts.
static void mark_loop(struct coded_line *line, struct line_range range)
{
    if (!line->has_loop || range.last > line->loop.last)
        line->loop = range;
    line->has_loop = true;
}

static void add_analysis(struct line_matcher *matcher, uint32_t build,
                         const struct function_analysis *analysis, struct function_lines *lines)
{
    vector_each(instruction, &analysis->graph.instructions) {
        struct source_position at =
            users_position(debug_info_location(analysis->image, instruction->address));
        if (!at.line || instruction->traits & TRAIT_PADDING)
            continue;
        struct coded_line *line = line_at(matcher, &lines->by_code, at);
        if (!line->signature)
            add_text(matcher, build, analysis->image, at, lines);
        line->signature += hash_step(1 + instruction->flow, (uint64_t)instruction->traits << 16);
    }
    vector_each(loop, &analysis->loops.loops) {
        struct source_position statement = users_position(loop->location);
        struct source_position test = users_position(loop_test_location(analysis->image, loop));
        if (!statement.line || !test.line)
            continue;
        add_text(matcher, build, analysis->image, statement, lines);
        struct line_range range = lines_of_loop(analysis, loop);
        mark_loop(line_at(matcher, &lines->by_text, statement), range);
        mark_loop(line_at(matcher, &lines->by_code, test), range);
    }
}

// Leaves the lines in order, and so no longer to be looked up.
static void read_lines(struct line_matcher *matcher, uint32_t build, uint32_t counterpart,
                       struct function_lines *lines)
{
    SCOPED_VECTOR id_list functions = {0};
    counterpart_functions(&matcher->counterparts->builds.items[build], counterpart, &functions);
    SCOPED_MAP MAP(struct { code_address key; }) entries = {0};
    vector_each(function, &functions) {
        SCOPED(function_analysis_deinit) struct function_analysis analysis;
        function_analysis_init(&analysis, line_matcher_analyser(matcher, build), 0, *function);
        if (map_add(&entries, analysis_symbol(&analysis)->start))
            add_analysis(matcher, build, &analysis, lines);
    }
    vector_sort(&lines->by_code, compare_lines);
    vector_sort(&lines->by_text, compare_lines);
}

static void match_function(struct line_matcher *matcher, uint32_t build, uint32_t counterpart)
{
    SCOPED(function_lines_deinit) struct function_lines own = {0}, reference = {0};
    read_lines(matcher, build, counterpart, &own);
    read_lines(matcher, matcher->counterparts->functions.items[counterpart].first_build,
               counterpart, &reference);
    bool has_texts = !own.lacks_text && !reference.lacks_text;
    line_map *from = has_texts ? &own.by_text : &own.by_code;
    line_map *to = has_texts ? &reference.by_text : &reference.by_code;
    SCOPED_FREE uint32_t *partners = align_lines(from, to);
    for (size_t i = 0; i < from->count; i++) {
        struct file_line line = from->items[i].key;
        struct file_line same = partners[i] == NO_ID ? line : to->items[partners[i]].key;
        map_entry(&matcher->lines, (struct build_line){.file = line.file,
                                                       .build = build,
                                                       .counterpart = counterpart,
                                                       .line = line.line})
            ->line = (struct matched_line){
            .file = same.file, .line = same.line, .is_added = partners[i] == NO_ID};
    }
}

static const struct build_id *build_id_of(const struct build *build, uint32_t function)
{
    const struct profile *profile = build->selection->profile;
    return &image_set_origin(profile->images, profile->functions.items[function].image)->build_id;
}

bool is_same_binary(const struct build *build, uint32_t function, const struct build *other_build,
                    uint32_t other_function)
{
    const struct build_id *id = build_id_of(build, function);
    return build == other_build ||
           (id->size && build_id_equals(id, build_id_of(other_build, other_function)));
}

static bool is_as_first_build(const struct counterparts *counterparts, uint32_t build,
                              uint32_t function)
{
    const struct build *own = &counterparts->builds.items[build];
    uint32_t counterpart = own->counterpart_of[function];
    const struct build *first =
        &counterparts->builds.items[counterparts->functions.items[counterpart].first_build];
    uint32_t earliest = first->first_function[counterpart];
    return earliest != NO_ID && is_same_binary(own, function, first, earliest);
}

struct matched_line match_line(struct line_matcher *matcher, uint32_t build, uint32_t function,
                               struct source_position position)
{
    if (!position.line)
        return (struct matched_line){0};
    uint32_t counterpart = matcher->counterparts->builds.items[build].counterpart_of[function];
    uint64_t pair = (uint64_t)build << 32 | counterpart;
    if (map_add(&matcher->matched, pair) &&
        !is_as_first_build(matcher->counterparts, build, function)) {
        map_entry(&matcher->matched, pair)->is_rebuilt = true;
        match_function(matcher, build, counterpart);
    }
    const char *file = file_name(matcher, position.file);
    __auto_type found = map_find(&matcher->lines, (struct build_line){.file = file,
                                                                      .build = build,
                                                                      .counterpart = counterpart,
                                                                      .line = position.line});
    return found
               ? found->line
               : (struct matched_line){.file = file,
                                       .line = position.line,
                                       .is_added = map_entry(&matcher->matched, pair)->is_rebuilt};
}
