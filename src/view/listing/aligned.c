#include "view/listing/aligned.h"

#include "analysis/diff/loop_matching.h"
#include "base/alignment.h"
#include "query/positions.h"
#include "view/diff.h"
#include "view/listing/spelling.h"
#include "view/loop_wording.h"

enum {
    CONTEXT_ROWS = 2,
    SHORTEST_FOLD = 4
};

static const double least_shown_share = 0.002;

// An instruction or a loop's title, with all that is needed once its listing is gone.
struct side_row {
    const char *label, *text; // `label` is NULL for what is no instruction
    uint64_t kind, wording;   // hashes: of its mnemonic, and of all but the addresses in it
    code_address address;     // NO_ADDRESS for a title
    uint32_t line;
    double period;
    uint64_t loop; // a hash of its innermost loop's statement, the same in every run; or zero
};

struct side {
    VECTOR(struct side_row) rows;
    double period;
    size_t run_count;
    bool has_statements; // for any of its loops
    bool has_titles;     // for readers only, since a program would count a loop's cost twice
};

// No instruction waits but a system call, so waits are shown at the calls that led to them.
static double shown_period(const struct listing *listing, const struct cost *costs)
{
    const struct function_analysis *analysis = &listing->analysis;
    bool times_waits = listing->annotator->analyser.selection->series.items->event->times_waits;
    return (double)costs[times_waits ? analysis->ranking_column : 0].period;
}

static struct side_row spell_instruction(struct page *page, const struct listing *listing,
                                         uint32_t row)
{
    SCOPED(spelling_deinit) struct spelling spelling = {0};
    SCOPED_BUFFER struct buffer label = {0};
    spell_row(listing, row, &spelling);
    add_label(&label, listing, row);
    buffer_add(&label, ":", label.count > 0);

    const struct instruction_text *text = &spelling.text;
    int head = spelling.address.count ? text->address_start : text->length;
    int tail = spelling.address.count ? head + text->address_length : text->length;
    const char *address = buffer_string(&spelling.address);
    uint64_t wording =
        hash_step(hash_bytes(text->text, head), hash_bytes(text->text + tail, text->length - tail));
    uint32_t instruction = listing->rows.items[row].instruction;
    return (struct side_row){
        .label = arena_string(&page->arena, buffer_string(&label)),
        .text = arena_format(&page->arena, "%.*s%s%.*s", head, text->text, address,
                             text->length - tail, text->text + tail),
        .kind = hash_bytes(text->text, text->mnemonic_length),
        .wording = spelling.address_is_label
                       ? wording
                       : hash_step(wording, hash_bytes(address, strlen(address))),
        .address = listing->analysis.graph.instructions.items[instruction].address,
        .line = listing_line_of(listing, instruction).line,
        .period = shown_period(listing, listing_row_costs(listing, row)),
    };
}

static struct side_row spell_title(struct page *page, const struct listing *listing, uint32_t id)
{
    const struct loop_report *report = &listing->loops.items[id];
    SCOPED_BUFFER struct buffer number = {0}, traits = {0};
    add_loop_number(&number, &listing->analysis.loops, id);
    add_loop_traits(&traits, report);
    return (struct side_row){
        .label = NULL,
        .text = arena_format(&page->arena, "loop %s   %s", buffer_string(&number),
                             buffer_string(&traits)),
        .kind = 0,
        .wording = hash_bytes(traits.items, traits.count),
        .address = NO_ADDRESS,
        .line = users_position(report->loop->location).line,
        .period = shown_period(listing, report->costs),
    };
}

// For each loop, what its rows have as `loop`. Free it.
static uint64_t *hash_statements(struct loop_matcher *matcher, uint32_t run, uint32_t function,
                                 const struct loop_forest *forest)
{
    uint64_t *hashes = allocate(forest->loops.count, sizeof *hashes);
    for (size_t id = 0; id < forest->loops.count; id++) {
        struct matched_loop matched;
        match_loop(matcher, run, function, forest, &forest->loops.items[id], &matched);
        if (matched.line.file)
            hashes[id] = hash_step(hash_bytes(matched.line.file, strlen(matched.line.file)),
                                   (uint64_t)matched.line.line << 1 | matched.line.is_added);
    }
    return hashes;
}

static void read_rows(struct page *page, struct loop_matcher *matcher, uint32_t run_id,
                      uint32_t counterpart, struct listing_settings settings, struct side *side)
{
    const struct run *run = &matcher->lines->counterparts->runs.items[run_id];
    SCOPED_VECTOR id_list functions = {0};
    counterpart_functions(run, counterpart, &functions);
    SCOPED(annotator_deinit) struct annotator annotator;
    annotator_init(&annotator, run->selection, settings);
    SCOPED_MAP MAP(struct { code_address key; }) entries = {0};
    vector_each(function, &functions) {
        SCOPED(listing_deinit) struct listing listing;
        listing_init(&listing, &annotator, (struct listing_subject){*function});
        if (!map_add(&entries, analysis_symbol(&listing.analysis)->start))
            continue;
        listing_arrange(&listing, VIEW_ASSEMBLY);
        side->period += shown_period(&listing, listing.totals);
        const struct function_analysis *analysis = &listing.analysis;
        SCOPED_FREE uint64_t *statements =
            hash_statements(matcher, run_id, *function, &analysis->loops);
        vector_each(row, &listing.rows) {
            bool is_title = row->kind == ROW_LOOP && side->has_titles;
            if (!is_title && row->kind != ROW_INSTRUCTION)
                continue;
            uint32_t loop = is_title ? row->loop
                                     : loop_of_instruction(&analysis->loops, &analysis->graph,
                                                           row->instruction);
            struct side_row spelt =
                is_title ? spell_title(page, &listing, loop)
                         : spell_instruction(page, &listing, vector_index(&listing.rows, row));
            spelt.loop = loop == NO_ID ? 0 : statements[loop];
            side->has_statements |= spelt.loop != 0;
            vector_push(&side->rows, spelt);
        }
    }
}

static bool has_same_code(const struct side *a, const struct side *b)
{
    for (size_t i = 0; a->rows.count == b->rows.count && i < a->rows.count; i++) {
        if (a->rows.items[i].wording != b->rows.items[i].wording)
            return false;
    }
    return a->rows.count == b->rows.count;
}

// Leaves sums over the runs. One in which the function was not sampled counts as zero.
static void read_side(struct page *page, struct loop_matcher *matcher, uint32_t first_run,
                      uint32_t end_run, uint32_t counterpart, struct listing_settings settings,
                      struct side *side)
{
    settings.shows_cold = true;
    settings.arrows = ARROWS_NONE;
    for (uint32_t run = first_run; run < end_run; run++) {
        bool is_first = !side->rows.count;
        struct side more = {.has_titles = side->has_titles};
        read_rows(page, matcher, run, counterpart, settings, is_first ? side : &more);
        bool is_same = !more.rows.count || has_same_code(side, &more);
        for (size_t row = 0; is_same && row < more.rows.count; row++)
            side->rows.items[row].period += more.rows.items[row].period;
        side->period += is_same ? more.period : 0;
        side->run_count += is_same;
        vector_deinit(&more.rows);
    }
    side->period /= (double)side->run_count;
    vector_each(row, &side->rows)
        row->period /= (double)side->run_count;
}

struct row_pair {
    const struct side_row *old, *new; // one may be NULL
    bool is_shown;
    bool is_uncompared; // one side has no listing, which says nothing of its code
};

typedef VECTOR(struct row_pair) pair_list;

// Rows pair only within one loop, if both sides can tell which of their loops are one.
static void pair_rows(const struct side *old, const struct side *new, pair_list *pairs)
{
    size_t old_count = old->rows.count, new_count = new->rows.count;
    SCOPED_FREE uint64_t *kinds = allocate(old_count + new_count, sizeof *kinds);
    bool by_loop = old->has_statements && new->has_statements;
    for (size_t i = 0; i < old_count + new_count; i++) {
        const struct side_row *row =
            i < old_count ? &old->rows.items[i] : &new->rows.items[i - old_count];
        kinds[i] = hash_step(row->kind, by_loop ? row->loop : 0);
    }
    SCOPED_FREE uint32_t *partners =
        align_sequences(kinds, old_count, kinds + old_count, new_count);
    for (size_t i = 0, next = 0; i <= old_count; i++) {
        size_t partner = i < old_count ? partners[i] : new_count;
        if (partner == NO_ID) {
            vector_push(pairs, (struct row_pair){&old->rows.items[i]});
            continue;
        }
        for (; next < partner; next++)
            vector_push(pairs, (struct row_pair){NULL, &new->rows.items[next]});
        if (i < old_count)
            vector_push(pairs, (struct row_pair){&old->rows.items[i], &new->rows.items[next++]});
    }
    vector_each(pair, pairs)
        pair->is_uncompared = !old_count || !new_count;
}

static double period_of(const struct side_row *row)
{
    return row ? row->period : 0;
}

static void choose_shown(pair_list *pairs, double largest_period, bool shows_all)
{
    for (size_t i = 0; i < pairs->count; i++) {
        double period = MAXIMUM(period_of(pairs->items[i].old), period_of(pairs->items[i].new));
        if (!shows_all && period <= least_shown_share * largest_period)
            continue;
        for (size_t near = i - MINIMUM(i, CONTEXT_ROWS);
             near <= i + CONTEXT_ROWS && near < pairs->count; near++)
            pairs->items[near].is_shown = true;
    }
}

static const char *change_of(const struct row_pair *pair)
{
    if (pair->is_uncompared)
        return NULL;
    return !pair->old                                 ? "+"
           : !pair->new                               ? "-"
           : pair->old->wording != pair->new->wording ? "~"
                                                      : NULL;
}

static const char *change_word(const struct row_pair *pair)
{
    static const char *const words[] = {['+'] = "added", ['-'] = "removed", ['~'] = "changed"};
    const char *change = change_of(pair);
    return change ? words[(uint8_t)*change] : pair->is_uncompared ? NULL : "same";
}

static const char *labelled_text(struct page *page, const struct side_row *row)
{
    return row->label ? arena_format(&page->arena, "%3s %s", row->label, row->text) : row->text;
}

static void pair_columns(struct page *page, struct table *table, struct period_unit unit,
                         const struct row_pair *pair)
{
    static const struct side_row missing = {.address = NO_ADDRESS};
    const struct side_row *old = pair->old ? pair->old : &missing;
    const struct side_row *new = pair->new ? pair->new : &missing;
    change_columns(page, table, unit, old->period, new->period);
    number_column(table, "old_line", "Line", number_unless_zero(old->line));
    symbol_column(table, NULL, "Old code", labelled_text(page, old));
    text_column(table, "old_text", NULL, old->text);
    address_column(table, "old_address", NULL, old->address);
    text_column(table, NULL, "", change_of(pair));
    text_column(table, "change", NULL, change_word(pair));
    number_column(table, "new_line", "Line", number_unless_zero(new->line));
    symbol_column(table, NULL, "New code", labelled_text(page, new));
    text_column(table, "new_text", NULL, new->text);
    address_column(table, "new_address", NULL, new->address);
}

static void add_pairs(struct page *page, struct table *table, struct period_unit unit,
                      const pair_list *pairs)
{
    pair_columns(page, table, unit, &(struct row_pair){0});
    for (size_t first = 0, end; first < pairs->count; first = end) {
        size_t changed = 0;
        for (end = first; end < pairs->count && !pairs->items[end].is_shown; end++)
            changed += change_of(&pairs->items[end]) != NULL;
        table_begin_row(table, NO_SUBJECT);
        if (end - first < SHORTEST_FOLD) {
            end = first + 1;
            pair_columns(page, table, unit, &pairs->items[first]);
            continue;
        }
        struct side_row fold = {.text = arena_format(&page->arena, "⋯ %zu cold rows", end - first),
                                .address = NO_ADDRESS};
        struct side_row changes = fold;
        changes.text = changed ? arena_format(&page->arena, "⋯ %zu of them changed", changed) : "⋯";
        struct row_pair pair = {&fold, &changes};
        if (pairs->items[first].is_uncompared)
            pair = (struct row_pair){.old = pairs->items[first].old ? &fold : NULL,
                                     .new = pairs->items[first].new ? &fold : NULL,
                                     .is_uncompared = true};
        pair_columns(page, table, unit, &pair);
    }
}

static void function_columns(struct table *table, const char *name, struct table *instructions)
{
    symbol_column(table, "symbol", NULL, name);
    nested_column(table, "instructions", NULL, instructions);
}

struct table *add_aligned_table(struct page *page, bool for_readers)
{
    if (for_readers)
        return NULL;
    struct table *table = page_add_table(page, "functions", NULL);
    function_columns(table, NULL, NULL);
    return table;
}

struct wanted_function {
    const struct run *runs;
    uint32_t counterpart;
};

// The runs are listed one after another, but their debug information can be inflated side by side.
static void read_ahead(void *context, size_t task, unsigned worker)
{
    (void)worker;
    const struct wanted_function *wanted = context;
    const struct profile *profile = wanted->runs[task].selection->profile;
    uint32_t id = wanted->runs[task].first_function[wanted->counterpart];
    if (id == NO_ID)
        return;
    const struct function *function = &profile->functions.items[id];
    debug_info_location(profile_image(profile, function->image), function->symbol.start);
}

void view_aligned_listings(struct page *page, struct table *functions,
                           struct counterparts *counterparts, uint32_t counterpart,
                           struct listing_settings settings)
{
    const struct run *runs = counterparts->runs.items;
    workers_run(runs->selection->profile->jobs, counterparts->runs.count, read_ahead,
                &(struct wanted_function){runs, counterpart});
    struct side old = {.has_titles = !functions}, new = old;
    SCOPED(line_matcher_deinit) struct line_matcher lines;
    line_matcher_init(&lines, counterparts);
    SCOPED(loop_matcher_deinit) struct loop_matcher loops = {&lines};
    read_side(page, &loops, 0, counterparts->old_count, counterpart, settings, &old);
    read_side(page, &loops, counterparts->old_count, counterparts->runs.count, counterpart,
              settings, &new);
    SCOPED_VECTOR pair_list pairs = {0};
    pair_rows(&old, &new, &pairs);
    choose_shown(&pairs, MAXIMUM(old.period, new.period), settings.shows_cold || functions);

    const struct series *series = &runs->selection->series.items[0];
    const char *name = readable_name(counterparts->functions.items[counterpart].key.raw_name,
                                     runs->selection->profile->strings);
    struct table *table =
        functions ? table_create("instructions", NULL) : page_add_table(page, "instructions", name);
    table->is_titled_by_symbol = true;
    if (!old.rows.count != !new.rows.count)
        notes_merge(&page->notes, 0, NOTE_ONE_SIDED_LISTING, 0,
                    "a function has a listing on one side only, so its code is not compared; the "
                    "other side may have it too, without samples");
    add_pairs(page, table, period_unit_for(series->event, (double)series->total.period), &pairs);
    if (functions) {
        table_begin_row(functions, NO_SUBJECT);
        function_columns(functions, name, table);
    }
    vector_deinit(&old.rows);
    vector_deinit(&new.rows);
}
