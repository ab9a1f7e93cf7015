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
    struct source_position position;
    double period;
    uint64_t loop; // a hash of its innermost loop's statement, the same in every build; or zero
};

struct side {
    VECTOR(struct side_row) rows;
    double period;
    size_t run_count;
    bool has_statements; // for any of its loops
};

struct aligner {
    struct page *page;
    struct table *functions; // NULL for readers
    struct counterparts *counterparts;
    struct annotator *annotators; // for each build
    struct line_matcher lines;
    struct loop_matcher loops;
    bool shows_totals, shows_cold;
};

static double shown_period(const struct aligner *aligner, const struct listing *listing,
                           const struct cost *costs)
{
    return (double)costs[aligner->shows_totals ? listing->analysis.ranking_column : 0].period;
}

static struct side_row spell_instruction(const struct aligner *aligner,
                                         const struct listing *listing, uint32_t row)
{
    struct page *page = aligner->page;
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
        .position = listing_line_of(listing, instruction),
        .period = shown_period(aligner, listing, listing_row_costs(listing, row)),
    };
}

static struct side_row spell_title(const struct aligner *aligner, const struct listing *listing,
                                   uint32_t id)
{
    const struct loop_report *report = &listing->loops.items[id];
    SCOPED_BUFFER struct buffer number = {0}, traits = {0};
    add_loop_number(&number, &listing->analysis.loops, id);
    add_loop_traits(&traits, report);
    return (struct side_row){
        .label = NULL,
        .text = arena_format(&aligner->page->arena, "loop %s   %s", buffer_string(&number),
                             buffer_string(&traits)),
        .kind = 0,
        .wording = hash_bytes(traits.items, traits.count),
        .address = NO_ADDRESS,
        .position = users_position(report->loop->location),
        .period = shown_period(aligner, listing, report->costs),
    };
}

// For each loop, what its rows have as `loop`. Free it.
static uint64_t *hash_statements(struct loop_matcher *matcher, uint32_t build, uint32_t function,
                                 const struct loop_forest *forest)
{
    uint64_t *hashes = allocate(forest->loops.count, sizeof *hashes);
    for (size_t id = 0; id < forest->loops.count; id++) {
        struct matched_loop matched;
        match_loop(matcher, build, function, forest, &forest->loops.items[id], &matched);
        if (matched.line.file)
            hashes[id] = hash_step(hash_bytes(matched.line.file, strlen(matched.line.file)),
                                   (uint64_t)matched.line.line << 1 | matched.line.is_added);
    }
    return hashes;
}

static void read_rows(struct aligner *aligner, const struct diff_subject *subject,
                      struct listing *listing, struct side *side)
{
    listing_arrange(listing, VIEW_ASSEMBLY);
    side->period = shown_period(aligner, listing, listing->totals);
    const struct function_analysis *analysis = &listing->analysis;
    SCOPED_FREE uint64_t *statements =
        hash_statements(&aligner->loops, subject->build, subject->code.function, &analysis->loops);
    vector_each(row, &listing->rows) {
        // A program would count a loop's cost twice.
        bool is_title = row->kind == ROW_LOOP && !aligner->functions;
        if (!is_title && row->kind != ROW_INSTRUCTION)
            continue;
        uint32_t loop =
            is_title ? row->loop
                     : loop_of_instruction(&analysis->loops, &analysis->graph, row->instruction);
        struct side_row spelt =
            is_title ? spell_title(aligner, listing, loop)
                     : spell_instruction(aligner, listing, vector_index(&listing->rows, row));
        spelt.loop = loop == NO_ID ? 0 : statements[loop];
        vector_push(&side->rows, spelt);
    }
}

// Adds the costs of `more` to the rows from `first` on, if those are the same code.
static bool add_same_code(struct side *side, size_t first, const struct side *more)
{
    if (more->rows.count > side->rows.count - first)
        return false;
    for (size_t i = 0; i < more->rows.count; i++) {
        if (side->rows.items[first + i].wording != more->rows.items[i].wording)
            return false;
    }
    for (size_t i = 0; i < more->rows.count; i++)
        side->rows.items[first + i].period += more->rows.items[i].period;
    side->period += more->period;
    return true;
}

static void append_rows(struct side *side, const struct side *more)
{
    vector_each(row, &more->rows)
        vector_push(&side->rows, *row);
    side->period += more->period;
}

// A cold part has the listing of its function, and each run brings a kernel of its own.
static void read_build(struct aligner *aligner, const struct diff_subject *first,
                       const struct diff_subject *end, struct side *side)
{
    SCOPED_MAP MAP(struct {
        struct listed_code {
            code_address start;
            const char *inlined;
        } key;
        uint32_t image_after, first_row;
    }) listed = {0};
    for (const struct diff_subject *subject = first; subject < end; subject++) {
        SCOPED(listing_deinit) struct listing listing;
        listing_init(&listing, &aligner->annotators[subject->build], subject->code);
        struct listed_code key = {analysis_symbol(&listing.analysis)->start, subject->code.inlined};
        __auto_type earlier = map_entry(&listed, key);
        if (earlier->image_after == listing.analysis.image_id + 1)
            continue;
        struct side more = {0};
        read_rows(aligner, subject, &listing, &more);
        if (!earlier->image_after || !add_same_code(side, earlier->first_row, &more)) {
            earlier->first_row = side->rows.count;
            append_rows(side, &more);
        }
        earlier->image_after = listing.analysis.image_id + 1;
        vector_deinit(&more.rows);
    }
}

// Leaves means over the runs. One in which the function was not sampled counts as zero. Gives the
// first subject that is not of these builds.
static const struct diff_subject *read_side(struct aligner *aligner, uint32_t first_build,
                                            uint32_t end_build, const struct diff_subject *next,
                                            const struct diff_subject *end, struct side *side)
{
    for (uint32_t build = first_build; build < end_build; build++) {
        const struct diff_subject *first = next;
        while (next < end && next->build == build)
            next++;
        struct side more = {0};
        read_build(aligner, first, next, &more);
        bool counts = !side->rows.count || !more.rows.count;
        if (counts)
            append_rows(side, &more);
        else
            counts = more.rows.count == side->rows.count && add_same_code(side, 0, &more);
        side->run_count += counts ? aligner->counterparts->builds.items[build].run_count : 0;
        vector_deinit(&more.rows);
    }
    side->period /= (double)side->run_count;
    vector_each(row, &side->rows) {
        row->period /= (double)side->run_count;
        side->has_statements |= row->loop != 0;
    }
    return next;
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
    text_column(table, NULL, "Line", page_position(page, old->position));
    path_column(table, "old_file", NULL, old->position.file);
    number_column(table, "old_line", NULL, number_unless_zero(old->position.line));
    symbol_column(table, NULL, "Old code", labelled_text(page, old));
    text_column(table, "old_text", NULL, old->text);
    address_column(table, "old_address", NULL, old->address);
    text_column(table, NULL, "", change_of(pair));
    text_column(table, "change", NULL, change_word(pair));
    text_column(table, NULL, "Line", page_position(page, new->position));
    path_column(table, "new_file", NULL, new->position.file);
    number_column(table, "new_line", NULL, number_unless_zero(new->position.line));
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

// The builds are listed one after another, but their debug information can be inflated side by
// side.
static void read_ahead(void *context, size_t task, unsigned worker)
{
    (void)worker;
    const struct build *build = &((const struct counterparts *)context)->builds.items[task];
    const struct profile *profile = build->selection->profile;
    vector_each(location, &profile->locations) {
        if (build->chosen[vector_index(&profile->locations, location)] != NO_ID) {
            debug_info_location(profile_image(profile, location->image), location->address);
            return;
        }
    }
}

static void add_function(struct aligner *aligner, const struct diff_subject *first,
                         const struct diff_subject *end)
{
    struct page *page = aligner->page;
    struct counterparts *counterparts = aligner->counterparts;
    struct side old = {0}, new = {0};
    const struct diff_subject *first_new =
        read_side(aligner, 0, counterparts->old_count, first, end, &old);
    read_side(aligner, counterparts->old_count, counterparts->builds.count, first_new, end, &new);
    SCOPED_VECTOR pair_list pairs = {0};
    pair_rows(&old, &new, &pairs);
    choose_shown(&pairs, MAXIMUM(old.period, new.period), aligner->shows_cold);

    const char *name = readable_name(counterparts->functions.items[first->counterpart].key.raw_name,
                                     &counterparts->strings);
    struct table *table = aligner->functions ? table_create("instructions", NULL)
                                             : page_add_table(page, "instructions", name);
    table->is_titled_by_symbol = true;
    if (!old.rows.count != !new.rows.count)
        notes_merge(&page->notes, 0, NOTE_ONE_SIDED_LISTING, 0,
                    "a function has a listing on one side only, so its code is not compared; the "
                    "other side may have it too, without samples");
    add_pairs(page, table, period_unit_of(counterparts), &pairs);
    if (aligner->functions) {
        table_begin_row(aligner->functions, NO_SUBJECT);
        function_columns(aligner->functions, name, table);
    }
    vector_deinit(&old.rows);
    vector_deinit(&new.rows);
}

void view_aligned_listings(struct page *page, struct counterparts *counterparts,
                           const diff_subject_list *subjects, struct aligning how)
{
    const struct build *builds = counterparts->builds.items;
    size_t count = counterparts->builds.count;
    workers_run(builds->selection->profile->jobs, count, read_ahead, counterparts);
    SCOPED_FREE struct annotator *annotators = allocate(count, sizeof *annotators);
    struct aligner aligner = {
        .page = page,
        .functions = how.for_readers ? NULL : page_add_table(page, "functions", NULL),
        .counterparts = counterparts,
        .annotators = annotators,
        .loops = {&aligner.lines},
        // No instruction waits but a system call, so waits are shown at the calls that led to them.
        .shows_totals = how.with_callees || builds->selection->series.items->event->times_waits,
        .shows_cold = how.settings.shows_cold || !how.for_readers};
    if (aligner.functions)
        function_columns(aligner.functions, NULL, NULL);
    how.settings.shows_cold = true;
    how.settings.arrows = ARROWS_NONE;
    for (size_t build = 0; build < count; build++)
        annotator_init(&annotators[build], builds[build].selection, how.settings);
    line_matcher_init(&aligner.lines, counterparts);

    const struct diff_subject *all = subjects->items;
    for (size_t first = 0, end = 0; first < subjects->count; first = end) {
        while (end < subjects->count && all[end].counterpart == all[first].counterpart)
            end++;
        add_function(&aligner, all + first, all + end);
    }
    loop_matcher_deinit(&aligner.loops);
    line_matcher_deinit(&aligner.lines);
    for (size_t build = 0; build < count; build++)
        annotator_deinit(&annotators[build]);
}
