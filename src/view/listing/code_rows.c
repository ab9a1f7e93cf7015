// The rows of the assembly and mixed views.
#include "query/positions.h"
#include "view/listing/rows.h"

enum {
    SMALL_LOOP = 48, // instructions; a hot loop up to this size is shown whole
    SHORTEST_FOLD = 4,
    RECENT_ROWS = 16 // a source line that was shown within these is not shown again
};

struct arranging {
    struct listing *listing;
    const struct flow_graph *graph;
    bool *is_shown;   // for each instruction
    uint32_t *titles; // for each loop the instruction that its title precedes
    bool *has_title;  // for each instruction
    struct source_position current_line;
    uint32_t current_loop;
    bool follows_break; // the last row was a gap or a fold
};

static bool is_in_small_hot_loop(const struct listing *listing, uint32_t block)
{
    uint32_t loop = listing->analysis.loops.innermost[block];
    return loop != NO_ID &&
           listing->analysis.loops.loops.items[loop].own.instructions <= SMALL_LOOP &&
           is_warm(listing, listing->loops.items[loop].costs);
}

static void choose_shown(struct arranging *arranging)
{
    const struct listing *listing = arranging->listing;
    const struct function_analysis *analysis = &listing->analysis;
    bool shows_all = listing->annotator->settings.shows_cold || analysis->is_sparse;
    SCOPED_FREE struct cost *costs = allocate(analysis->width, sizeof *costs);
    vector_each(block, &analysis->graph.blocks) {
        memset(costs, 0, analysis->width * sizeof *costs);
        analysis_sum(analysis, block->first_instruction, block->instruction_count, costs);
        bool is_warm_block = is_warm(listing, costs);
        bool is_shown = shows_all ||
                        is_in_small_hot_loop(listing, vector_index(&analysis->graph.blocks, block));
        for (uint32_t i = block->first_instruction; i <= flow_block_last(block); i++)
            arranging->is_shown[i] = is_warm_block || listing->is_opened[i] ||
                                     (is_shown && listing_includes(listing, i));
    }
}

// Compilers put a loop's test at its bottom and jump there, so its header need not be its top. The
// title goes above the loop's first block:
//
//        jmp 2f
//     loop 1
//     1: add (%rdi,%rax,8),%rdx
//        inc %rax
//     2: cmp %rsi,%rax            # the header
//        jl 1b
static void position_titles(struct arranging *arranging)
{
    const struct listing *listing = arranging->listing;
    const struct loop_forest *forest = &listing->analysis.loops;
    vector_each(loop, &forest->loops) {
        uint32_t id = vector_index(&forest->loops, loop), top = loop->header;
        if (listing->loop != NO_ID && !loop_contains(forest, listing->loop, id))
            continue;
        while (top > 0 && loop_contains(forest, id, forest->innermost[top - 1]))
            top--;
        uint32_t instruction = arranging->graph->blocks.items[top].first_instruction;
        arranging->titles[id] = instruction;
        arranging->has_title[instruction] = true;
        if (is_warm(listing, listing->loops.items[id].costs))
            arranging->is_shown[instruction] = true;
    }
}

// Adds the titles of the loops that begin here, outermost first.
static void add_titles(struct arranging *arranging, uint32_t loop, uint32_t instruction)
{
    const struct loop *loops = arranging->listing->analysis.loops.loops.items;
    SCOPED_VECTOR id_list beginning = {0};
    for (; loop != NO_ID; loop = loops[loop].parent) {
        if (arranging->titles[loop] == instruction)
            vector_push(&beginning, loop);
    }
    while (beginning.count > 0)
        add_loop_title(arranging->listing, beginning.items[--beginning.count], instruction);
}

static bool was_just_shown(const struct listing *listing, struct source_position position)
{
    size_t count = listing->rows.count;
    for (size_t back = 1; back <= MINIMUM(count, RECENT_ROWS); back++) {
        const struct listing_row *row = &listing->rows.items[count - back];
        if (row->kind == ROW_LOOP || row->kind == ROW_FOLD)
            return false;
        if (row->kind == ROW_SOURCE && row->file == position.file && row->line == position.line)
            return true;
    }
    return false;
}

// Optimised code alternates between a few lines, so a line that was just shown is not repeated.
// Gives the position if the instruction's own row must name its line instead:
//
//     7  sum += a[i];
//            mov (%rdi),%rax
//     6  for (i = 0; i < n; i++)
//            add $8,%rdi
//            add %rax,%rdx        # line 7
static struct source_position add_source(struct arranging *arranging, uint32_t instruction)
{
    struct listing *listing = arranging->listing;
    struct source_position position = listing_line_of(listing, instruction);
    if (!position.line || (position.file == arranging->current_line.file &&
                           position.line == arranging->current_line.line))
        return (struct source_position){0};
    if (was_just_shown(listing, position))
        return position;
    struct listing_row *row = add_row(listing, ROW_SOURCE, instruction);
    row->file = position.file;
    row->line = position.line;
    arranging->current_line = position;
    return (struct source_position){0};
}

static bool goes_on(const struct flow_graph *graph, uint32_t instruction)
{
    return !flow_ends(graph->instructions.items[instruction].flow) &&
           !graph->steps[instruction].never_returns;
}

static void add_gap(struct arranging *arranging)
{
    struct listing *listing = arranging->listing;
    if (listing->rows.count && vector_last(&listing->rows)->kind != ROW_GAP)
        add_row(listing, ROW_GAP, NO_ID);
    arranging->follows_break = true;
}

static void add_instruction(struct arranging *arranging, uint32_t instruction)
{
    struct listing *listing = arranging->listing;
    uint32_t loop = loop_of_instruction(&listing->analysis.loops, arranging->graph, instruction);
    bool is_padding = arranging->graph->instructions.items[instruction].traits & TRAIT_PADDING;
    if (arranging->has_title[instruction]) {
        add_titles(arranging, loop, instruction);
        arranging->current_line = (struct source_position){0};
    } else if (arranging->follows_break && loop != NO_ID && loop != arranging->current_loop) {
        add_row(listing, ROW_IN_LOOP, instruction);
    }
    if (!is_padding) {
        arranging->current_loop = loop;
        arranging->follows_break = false;
    }

    struct source_position aside = {0};
    if (listing->view == VIEW_MIXED && !is_padding)
        aside = add_source(arranging, instruction);
    struct listing_row *row = add_row(listing, ROW_INSTRUCTION, instruction);
    row->file = aside.file;
    row->line = aside.line;
    listing->row_of[instruction] = listing->rows.count - 1;
    analysis_sum(&listing->analysis, instruction, 1, last_row_costs(listing));
    if (!goes_on(arranging->graph, instruction))
        add_gap(arranging);
}

static void add_fold(struct arranging *arranging, uint32_t first, uint32_t count)
{
    struct listing *listing = arranging->listing;
    add_row(listing, ROW_FOLD, first)->count = count;
    analysis_sum(&listing->analysis, first, count, last_row_costs(listing));
    for (uint32_t i = first; i < first + count; i++)
        listing->row_of[i] = listing->rows.count - 1;
    arranging->current_line = (struct source_position){0};
    arranging->follows_break = true;
    if (!goes_on(arranging->graph, first + count - 1))
        add_gap(arranging);
}

// In the listing of one loop, other code would seem to have cost nothing.
static bool leaves_loop(const struct listing *listing, uint32_t first, uint32_t end)
{
    for (uint32_t i = first; listing->loop != NO_ID && i < end; i++) {
        if (!listing_includes(listing, i))
            return true;
    }
    return false;
}

static void add_part(struct arranging *arranging, const struct flow_part *part)
{
    uint32_t end = part->first_instruction + part->instruction_count;
    for (uint32_t first = part->first_instruction, next; first < end; first = next) {
        for (next = first; next < end && !arranging->is_shown[next];)
            next++;
        if (next - first >= SHORTEST_FOLD || leaves_loop(arranging->listing, first, next)) {
            add_fold(arranging, first, next - first);
            continue;
        }
        for (next = MAXIMUM(next, first + 1); first < next; first++)
            add_instruction(arranging, first);
    }
}

void arrange_code(struct listing *listing)
{
    const struct flow_graph *graph = &listing->analysis.graph;
    struct arranging arranging = {.listing = listing,
                                  .graph = graph,
                                  .is_shown = allocate(graph->instructions.count, sizeof(bool)),
                                  .titles = allocate_ids(listing->analysis.loops.loops.count),
                                  .has_title = allocate(graph->instructions.count, sizeof(bool)),
                                  .current_loop = NO_ID};
    if (listing->annotator->settings.shows_cold) // with source lines and gaps
        vector_reserve(&listing->rows, 2 * graph->instructions.count);
    choose_shown(&arranging);
    position_titles(&arranging);
    add_part(&arranging, &graph->parts.items[graph->main_part]);
    vector_each(part, &graph->parts) {
        if (vector_index(&graph->parts, part) == graph->main_part)
            continue;
        add_gap(&arranging);
        add_row(listing, ROW_PART, part->first_instruction)->title =
            readable_name(part->symbol.raw_name ? part->symbol.raw_name : "cold part",
                          listing_selection(listing)->profile->strings);
        add_part(&arranging, part);
    }
    if (vector_last(&listing->rows)->kind == ROW_GAP)
        listing->rows.count--;
    free(arranging.is_shown);
    free(arranging.has_title);
    free(arranging.titles);
}
