#include "view/listing/aligned.h"

#include "base/alignment.h"
#include "query/positions.h"
#include "view/diff.h"
#include "view/listing/aligned_sides.h"

enum {
    CONTEXT_ROWS = 2,
    SHORTEST_FOLD = 4
};

static const double least_shown_share = 0.002;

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

static void add_function(struct side_reader *reader, struct table *functions,
                         const struct diff_subject *first, const struct diff_subject *end)
{
    struct page *page = reader->page;
    struct counterparts *counterparts = reader->counterparts;
    struct side old = {0}, new = {0};
    read_sides(reader, first, end, &old, &new);
    SCOPED_VECTOR pair_list pairs = {0};
    pair_rows(&old, &new, &pairs);
    choose_shown(&pairs, MAXIMUM(old.period, new.period),
                 reader->how.settings.shows_cold || functions);

    const char *name = readable_name(counterparts->functions.items[first->counterpart].key.raw_name,
                                     &counterparts->strings);
    struct table *table =
        functions ? table_create("instructions", NULL) : page_add_table(page, "instructions", name);
    table->is_titled_by_symbol = true;
    if (!old.rows.count != !new.rows.count)
        notes_merge(&page->notes, 0, NOTE_ONE_SIDED_LISTING, 0,
                    "a function has a listing on one side only, so its code is not compared; the "
                    "other side may have it too, without samples");
    add_pairs(page, table, period_unit_of(counterparts), &pairs);
    if (functions) {
        table_begin_row(functions, NO_SUBJECT);
        function_columns(functions, name, table);
    }
    vector_deinit(&old.rows);
    vector_deinit(&new.rows);
}

void view_aligned_listings(struct page *page, struct counterparts *counterparts,
                           const diff_subject_list *subjects, struct aligning how)
{
    SCOPED(side_reader_deinit) struct side_reader reader;
    side_reader_init(&reader, page, counterparts, how);
    struct table *functions = how.for_readers ? NULL : page_add_table(page, "functions", NULL);
    if (functions)
        function_columns(functions, NULL, NULL);
    const struct diff_subject *all = subjects->items;
    for (size_t first = 0, end = 0; first < subjects->count; first = end) {
        while (end < subjects->count && all[end].counterpart == all[first].counterpart)
            end++;
        add_function(&reader, functions, all + first, all + end);
    }
}
