// The rows of the source view.
#include "analysis/instruction_report.h"
#include "code/files/source_paths.h"
#include "view/listing/rows.h"
#include "view/listing/source_tree.h"

enum {
    CONTEXT_LINES = 2, // around each warm line
    SHORTEST_FOLD = 6,
    LONGEST_GAP = 400 // of lines without code; beyond it they are hardly this function's
};

static const double least_opened_share = 0.01;

struct arranging {
    struct listing *listing;
    const struct source_tree *tree;
    bool shows_cold;
    uint32_t *row_of_node;
    uint32_t *first_loop, *next_loop; // lists, for each node, of the loops that are its statement
};

static const struct source_node *node_at(const struct arranging *arranging, uint32_t id)
{
    return &arranging->tree->nodes.items[id];
}

static const struct cost *costs_of(const struct arranging *arranging, uint32_t id)
{
    return &arranging->tree->costs.items[id * arranging->listing->analysis.width];
}

static struct cost rank_of(const struct arranging *arranging, uint32_t id)
{
    return analysis_rank(&arranging->listing->analysis, costs_of(arranging, id));
}

// Readers want to see into their own hot functions, and seldom into the standard library's. In
// `v.push_back(hash(x))`, a costly `hash` is opened and an equally costly `push_back` is not.
static bool opens_by_itself(const struct arranging *arranging, uint32_t call)
{
    const struct listing *listing = arranging->listing;
    const struct listing_settings *settings = &listing->annotator->settings;
    const char *file = node_at(arranging, node_at(arranging, call)->first_child)->key.name;
    if (settings->hides_inlining || !rank_of(arranging, call).samples)
        return false;
    return settings->opens_all_inlining ||
           (file && !source_is_system(file) &&
            cost_share(rank_of(arranging, call),
                       analysis_rank(&listing->analysis, listing->totals)) >= least_opened_share);
}

// Toggling a line closes its calls if any would be open, and otherwise opens them all.
static bool is_open(const struct arranging *arranging, uint32_t call)
{
    const struct source_node *line = node_at(arranging, node_at(arranging, call)->key.parent);
    if (!line->is_toggled)
        return opens_by_itself(arranging, call);
    for (uint32_t id = line->first_child; id != NO_ID; id = node_at(arranging, id)->next_sibling) {
        if (opens_by_itself(arranging, id))
            return false;
    }
    return true;
}

// The line itself, or else the one whose closed call hides it.
static uint32_t visible_line(const struct arranging *arranging, uint32_t line)
{
    for (uint32_t call = node_at(arranging, line)->key.parent; call != ROOT_NODE;) {
        uint32_t caller = node_at(arranging, call)->key.parent;
        line = is_open(arranging, call) ? line : caller;
        call = node_at(arranging, caller)->key.parent;
    }
    return line;
}

static void find_loop_statements(struct arranging *arranging)
{
    const struct function_analysis *analysis = &arranging->listing->analysis;
    for (size_t loop = analysis->loops.loops.count; loop-- > 0;) {
        uint32_t id = arranging->tree->statement_of[loop];
        if (id == NO_ID ||
            !is_warm(arranging->listing, arranging->listing->loops.items[loop].costs))
            continue;
        id = visible_line(arranging, id);
        arranging->next_loop[loop] = arranging->first_loop[id];
        arranging->first_loop[id] = loop;
    }
}

static bool is_shown(const struct arranging *arranging, uint32_t line)
{
    return arranging->shows_cold || arranging->first_loop[line] != NO_ID ||
           is_warm(arranging->listing, costs_of(arranging, line));
}

static struct listing_row *add_text(struct arranging *arranging, const char *file, uint32_t line,
                                    uint32_t depth)
{
    struct listing_row *row = add_row(arranging->listing, ROW_SOURCE, NO_ID);
    row->file = file;
    row->line = line;
    row->depth = depth;
    return row;
}

// Skid matters in the source view only where it moves cost to another line:
//
//      2%  7  q = a / b;
//     80%  8  sum += q;           # likely from the division in line 7
static const char *hint_for(const struct arranging *arranging, uint32_t line)
{
    uint32_t hottest = node_at(arranging, line)->hottest;
    const char *cause = instruction_report_of(&arranging->listing->analysis, hottest).skid_cause;
    const uint32_t *line_of = arranging->tree->line_of;
    if (!cause || line_of[hottest - 1] == NO_ID ||
        visible_line(arranging, line_of[hottest]) != line)
        return NULL;
    uint32_t culprit = visible_line(arranging, line_of[hottest - 1]);
    if (culprit == line || !node_at(arranging, culprit)->key.line)
        return NULL;
    SCOPED_FREE char *hint = string_format("likely from the %s in line %u", cause,
                                           node_at(arranging, culprit)->key.line);
    return string_pool_add_string(listing_selection(arranging->listing)->profile->strings, hint);
}

static void add_call(struct arranging *arranging, uint32_t call, uint32_t depth);

static void add_line(struct arranging *arranging, uint32_t id, uint32_t depth)
{
    struct listing *listing = arranging->listing;
    const struct source_node *node = node_at(arranging, id);
    for (uint32_t loop = arranging->first_loop[id]; loop != NO_ID;
         loop = arranging->next_loop[loop]) {
        add_loop_title(listing, loop, node->hottest);
        vector_last(&listing->rows)->depth = depth;
    }
    uint32_t row = arranging->row_of_node[id] = listing->rows.count;
    add_text(arranging, node->key.name, node->key.line, depth)->node = id;
    listing->rows.items[row].instruction = node->hottest;
    add_costs(last_row_costs(listing), costs_of(arranging, id), listing->analysis.width);

    listing->rows.items[row].hint = hint_for(arranging, id);
    for (uint32_t call = node->first_child; call != NO_ID;
         call = node_at(arranging, call)->next_sibling) {
        if (is_open(arranging, call))
            add_call(arranging, call, depth + 1);
        else if (!listing->rows.items[row].title && is_warm(listing, costs_of(arranging, call)))
            listing->rows.items[row].title = node_at(arranging, call)->key.name;
    }
}

// Of an inlined call, only the lines that have code are shown, and of those the sampled if any are.
static void add_call(struct arranging *arranging, uint32_t call, uint32_t depth)
{
    struct listing_row *title =
        add_row(arranging->listing, ROW_PART, node_at(arranging, call)->hottest);
    title->title = node_at(arranging, call)->key.name;
    title->depth = depth;
    for (uint32_t line = node_at(arranging, call)->first_child; line != NO_ID;
         line = node_at(arranging, line)->next_sibling) {
        if (is_shown(arranging, line) || rank_of(arranging, line).samples ||
            !rank_of(arranging, call).samples)
            add_line(arranging, line, depth);
    }
}

// Adds the lines of a file from `line` up to `end`, and moves `*node` past those that have code.
static void add_lines(struct arranging *arranging, const char *file, uint32_t line, uint32_t end,
                      uint32_t *node)
{
    struct listing *listing = arranging->listing;
    bool has_text =
        source_files_find(listing->annotator->sources, listing->analysis.image, file)->path;
    while (line < end) {
        const struct source_node *next = *node == NO_ID ? NULL : node_at(arranging, *node);
        uint32_t coded = next && next->key.name == file ? MINIMUM(next->key.line, end) : end;
        for (; has_text && line < coded && coded - line <= LONGEST_GAP; line++)
            add_text(arranging, file, line, 0);
        if (coded < end) {
            if (has_text || is_shown(arranging, *node) || rank_of(arranging, *node).samples)
                add_line(arranging, *node, 0);
            *node = next->next_sibling;
        }
        line = coded + 1;
    }
}

static void fold_lines(struct arranging *arranging, const char *file, uint32_t line, uint32_t end,
                       uint32_t *node)
{
    struct listing *listing = arranging->listing;
    struct listing_row *row = add_row(listing, ROW_FOLD, NO_ID);
    row->count = end - line;
    for (; *node != NO_ID && node_at(arranging, *node)->key.name == file &&
           node_at(arranging, *node)->key.line < end;
         *node = node_at(arranging, *node)->next_sibling) {
        add_costs(last_row_costs(listing), costs_of(arranging, *node), listing->analysis.width);
        arranging->row_of_node[*node] = listing->rows.count - 1;
        row->instruction = MINIMUM(row->instruction, node_at(arranging, *node)->hottest);
    }
}

// Adds the function's lines in one file, from `line` on, and gives the first node of another file.
static uint32_t add_file(struct arranging *arranging, uint32_t node, uint32_t line)
{
    const char *file = node_at(arranging, node)->key.name;
    uint32_t shown_until = line + 1, end = line;
    for (uint32_t ahead = node;; ahead = node_at(arranging, ahead)->next_sibling) {
        bool is_past = ahead == NO_ID || node_at(arranging, ahead)->key.name != file;
        uint32_t number = is_past ? 0 : MINIMUM(node_at(arranging, ahead)->key.line, INT32_MAX);
        end = MAXIMUM(end, number + 1);
        if (!is_past && !is_shown(arranging, ahead))
            continue;
        uint32_t resume = is_past ? end : number - MINIMUM(number, CONTEXT_LINES);
        if (!arranging->shows_cold && resume >= shown_until + SHORTEST_FOLD) {
            add_lines(arranging, file, line, shown_until, &node);
            fold_lines(arranging, file, shown_until, resume, &node);
            line = resume;
        }
        if (is_past) {
            add_lines(arranging, file, line, end, &node);
            return ahead;
        }
        shown_until = number + CONTEXT_LINES + 1;
    }
}

static void add_function(struct arranging *arranging)
{
    struct source_position start = listing_position(arranging->listing);
    for (uint32_t id = node_at(arranging, ROOT_NODE)->first_child; id != NO_ID;) {
        const struct source_node *node = node_at(arranging, id);
        if (node->key.name != start.file && arranging->listing->rows.count)
            add_row(arranging->listing, ROW_GAP, NO_ID);
        if (node->key.name) {
            bool is_own = node->key.name == start.file && start.line;
            id = add_file(arranging, id,
                          is_own ? MINIMUM(start.line, node->key.line) : node->key.line);
            continue;
        }
        if (rank_of(arranging, id).samples || arranging->first_loop[id] != NO_ID)
            add_line(arranging, id, 0);
        id = node->next_sibling;
    }
    if (arranging->listing->rows.count && vector_last(&arranging->listing->rows)->kind == ROW_GAP)
        arranging->listing->rows.count--;
}

void arrange_source(struct listing *listing)
{
    if (!listing->tree)
        listing->tree = source_tree_create(listing);
    const struct source_tree *tree = listing->tree;
    struct arranging arranging = {.listing = listing,
                                  .tree = tree,
                                  .shows_cold =
                                      listing->annotator->settings.shows_cold || tree->is_unfolded,
                                  .row_of_node = allocate_ids(tree->nodes.count),
                                  .first_loop = allocate_ids(tree->nodes.count),
                                  .next_loop = allocate_ids(listing->analysis.loops.loops.count)};
    find_loop_statements(&arranging);
    add_function(&arranging);

    for (size_t i = 0; i < listing->analysis.graph.instructions.count; i++) {
        uint32_t id = tree->line_of[i];
        while (id != NO_ID && arranging.row_of_node[id] == NO_ID)
            id = node_at(&arranging, id)->key.parent;
        listing->row_of[i] = id == NO_ID ? 0 : arranging.row_of_node[id];
    }
    free(arranging.row_of_node);
    free(arranging.first_loop);
    free(arranging.next_loop);
}
