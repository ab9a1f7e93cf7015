#include "analysis/diff/rows.h"

#include "analysis/loop_ranking.h"
#include "query/frames.h"
#include "query/positions.h"
#include "query/waits.h"

struct row_finder {
    struct comparison *comparison;
    struct counterparts *counterparts;
    struct line_matcher lines;
    struct loop_matcher loops;
    uint32_t *object_counterparts; // for each object the one that stands for it, or NO_ID

    // The build that is being read.
    uint32_t number;
    const struct build *build;
    struct build_rows *rows;
};

static uint32_t function_at(const struct row_finder *finder, uint32_t location)
{
    return finder->build->selection->profile->locations.items[location].function;
}

static uint32_t row_with(struct row_finder *finder, struct compared_key key,
                         struct source_position position)
{
    uint32_t id = map_intern(&finder->comparison->rows, key);
    struct compared *row = &finder->comparison->rows.items[id];
    *(finder->number < finder->counterparts->old_count ? &row->old_position : &row->new_position) =
        position;
    return id;
}

static void add_member(struct row_finder *finder, uint32_t location, uint32_t row)
{
    vector_push(&finder->rows->members, (struct membership){location, row});
}

static void add_to_counterpart(struct row_finder *finder, uint32_t location, uint32_t counterpart)
{
    struct compared_key key = {.counterpart = counterpart};
    add_member(finder, location, row_with(finder, key, (struct source_position){0}));
}

// A function, or the inlined one that was chosen there.
static uint32_t counterpart_at(const struct row_finder *finder, uint32_t location)
{
    const struct build *build = finder->build;
    return build->chosen ? build->chosen[location]
                         : build->counterpart_of[function_at(finder, location)];
}

static void add_functions(struct row_finder *finder)
{
    vector_each(at, &finder->rows->chosen)
        add_to_counterpart(finder, at->location, counterpart_at(finder, at->location));
}

static void add_objects(struct row_finder *finder)
{
    vector_each(at, &finder->rows->chosen) {
        uint32_t own = finder->build->counterpart_of[function_at(finder, at->location)];
        uint32_t *stand_in =
            &finder->object_counterparts[finder->counterparts->functions.items[own].key.object];
        *stand_in = *stand_in == NO_ID ? own : *stand_in;
        add_to_counterpart(finder, at->location, *stand_in);
    }
}

// With callees a location counts for each of its frames, and else only for the innermost.
static void add_routines(struct row_finder *finder)
{
    const struct frames *frames = selection_frames(finder->build->selection);
    SCOPED_FREE uint32_t *known = allocate_ids(frames_routine_count(frames));
    vector_each(at, &finder->rows->chosen) {
        uint32_t function = function_at(finder, at->location);
        uint32_t end = frames->firsts[at->location + 1];
        uint32_t first =
            finder->comparison->request.with_callees ? frames->firsts[at->location] : end - 1;
        for (uint32_t frame = first; frame < end; frame++) {
            uint32_t routine = frames->frames.items[frame].routine;
            if (known[routine] == NO_ID)
                known[routine] =
                    routine_is_function(frames, routine)
                        ? finder->build->counterpart_of[routine]
                        : counterpart_of_inlined(finder->counterparts, finder->build, function,
                                                 routine_entry(frames, routine)->symbol.raw_name);
            add_to_counterpart(finder, at->location,
                               frame_is_inlined(frames, frame)
                                   ? known[routine]
                                   : finder->build->counterpart_of[function]);
        }
    }
}

static void add_lines(struct row_finder *finder)
{
    SCOPED_FREE struct debug_location *places =
        selection_places(finder->build->selection, DEBUG_INLINING);
    vector_each(at, &finder->rows->chosen) {
        uint32_t function = function_at(finder, at->location);
        struct source_position position = users_position(places[at->location]);
        struct compared_key key = {match_line(&finder->lines, finder->number, function, position),
                                   finder->build->counterpart_of[function]};
        add_member(finder, at->location, row_with(finder, key, position));
    }
}

// Copies of one loop, such as a vector loop and its remainder, have one row. NO_ID if a loop around
// this one is the same statement.
static uint32_t row_of_loop(struct row_finder *finder, const struct function_loops *owner,
                            uint32_t id)
{
    const struct loop *loop = &owner->forest.loops.items[id];
    struct matched_loop matched;
    if (!match_loop(&finder->loops, finder->number, owner->function, &owner->forest, loop,
                    &matched))
        return NO_ID;
    struct compared_key key = {.line = matched.line,
                               .counterpart = finder->build->counterpart_of[owner->function],
                               .rank = matched.rank};
    if (!key.line.file) {
        key.line.line = id;
        key.rank = loop->depth;
    }
    uint32_t row_id = row_with(finder, key, users_position(loop->location));
    struct compared *row = &finder->comparison->rows.items[row_id];
    row->depth = row->depth ? MINIMUM(row->depth, loop->depth) : loop->depth;
    if (!key.line.file) {
        SCOPED_BUFFER struct buffer number = {0};
        add_loop_number(&number, &owner->forest, id);
        row->loop_number = arena_string(&finder->comparison->arena, buffer_string(&number));
    }
    return row_id;
}

static void add_loops_of(struct row_finder *finder, const struct function_loops *owner,
                         const bool *is_chosen)
{
    SCOPED_FREE bool *is_known = allocate(owner->forest.loops.count, sizeof *is_known);
    SCOPED_FREE uint32_t *rows = allocate_ids(owner->forest.loops.count);
    vector_each(member, &owner->members) {
        if (!is_chosen[member->location] || !owner->loops[member->set].counts_as)
            continue;
        if (!is_known[member->set])
            rows[member->set] = row_of_loop(finder, owner, member->set);
        is_known[member->set] = true;
        if (rows[member->set] != NO_ID)
            add_member(finder, member->location, rows[member->set]);
    }
}

static void add_loops(struct row_finder *finder)
{
    const struct profile *profile = finder->build->selection->profile;
    SCOPED_FREE bool *is_chosen = allocate(profile->locations.count, sizeof *is_chosen);
    SCOPED_FREE bool *is_listed = allocate(profile->functions.count, sizeof *is_listed);
    SCOPED_VECTOR id_list functions = {0};
    vector_each(at, &finder->rows->chosen) {
        uint32_t function = function_at(finder, at->location);
        if (!is_listed[function])
            vector_push(&functions, function);
        is_chosen[at->location] = is_listed[function] = true;
    }
    SCOPED(loop_ranking_deinit) struct loop_ranking ranking;
    loop_ranking_init(&ranking, finder->build->selection, &functions);
    vector_each(function, &ranking.functions)
        add_loops_of(finder, function, is_chosen);
}

static void choose_locations(struct row_finder *finder)
{
    const struct selection *selection = finder->build->selection;
    const struct profile *profile = selection->profile;
    bool with_callees = finder->comparison->request.with_callees;
    size_t width = with_callees ? selection->series.count : 1;
    SCOPED_FREE struct cost *costs =
        with_callees ? selection_totals(selection, (struct location_sets){profile->locations.count})
                     : selection_costs_by_waiter(selection);
    for (uint32_t id = 0; id < profile->locations.count; id++) {
        if (costs[id * width].samples && counterpart_at(finder, id) != NO_ID)
            vector_push(&finder->rows->chosen, (struct membership){id});
    }
}

static void add_rows(struct row_finder *finder)
{
    const struct comparison_request *request = &finder->comparison->request;
    choose_locations(finder);
    switch (request->unit) {
    case COMPARE_FUNCTIONS:
        // A function's total must not change because its caller now has it inlined.
        return request->with_callees && !finder->build->chosen ? add_routines(finder)
                                                               : add_functions(finder);
    case COMPARE_LOOPS: return add_loops(finder);
    case COMPARE_LINES: return add_lines(finder);
    case COMPARE_INLINED: return add_routines(finder);
    case COMPARE_OBJECTS: return add_objects(finder);
    }
}

// A loop that only one side has does not take with it the inner loops that both have. If the
// compiler unrolls the outer loop here, only the counting of `r` is gone:
//
//     for (int r = 0; r < 2; r++)
//         for (int i = 0; i < n; i++)
//             work(i);
static void discount_surviving_loops(const struct row_finder *finder, struct build_rows *of_builds)
{
    enum {
        OLD = 1,
        NEW = 2
    };
    const struct counterparts *counterparts = finder->counterparts;
    SCOPED_FREE uint8_t *sides = allocate(finder->comparison->rows.count, sizeof *sides);
    for (size_t build = 0; build < counterparts->builds.count; build++) {
        vector_each(member, &of_builds[build].members)
            sides[member->set] |= build < counterparts->old_count ? OLD : NEW;
    }
    for (size_t build = 0; build < counterparts->builds.count; build++) {
        membership_list *members = &of_builds[build].members;
        uint32_t in_survivor = NO_ID; // the last location that was
        size_t kept = 0;
        vector_each(member, members) {
            bool survives = sides[member->set] == (OLD | NEW);
            if (survives || member->location != in_survivor)
                members->items[kept++] = *member;
            in_survivor = survives ? member->location : in_survivor;
        }
        members->count = kept;
    }
}

void find_rows(struct comparison *comparison, struct counterparts *counterparts,
               struct build_rows *of_builds)
{
    SCOPED_FREE uint32_t *object_counterparts = allocate_ids(counterparts->objects.count);
    struct row_finder finder = {.comparison = comparison,
                                .counterparts = counterparts,
                                .object_counterparts = object_counterparts};
    line_matcher_init(&finder.lines, counterparts);
    finder.loops.lines = &finder.lines;
    for (; finder.number < counterparts->builds.count; finder.number++) {
        finder.build = &counterparts->builds.items[finder.number];
        finder.rows = &of_builds[finder.number];
        add_rows(&finder);
    }
    if (comparison->request.unit == COMPARE_LOOPS)
        discount_surviving_loops(&finder, of_builds);
    loop_matcher_deinit(&finder.loops);
    line_matcher_deinit(&finder.lines);
}

void build_rows_deinit(struct build_rows *rows)
{
    vector_deinit(&rows->members);
    vector_deinit(&rows->chosen);
}
