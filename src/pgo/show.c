#include "pgo/show.h"

#include "pgo/spelling.h"

#include <math.h>

static const double dominant_share = 0.8;

enum {
    MOST_TARGETS_FOR_READERS = 4
};

struct ranked {
    const struct llvm_function *function;
    uint32_t site;
    double count; // a sum of counts that may each be near 2^64
};

typedef VECTOR(struct ranked) ranking;

struct showing {
    struct page *page;
    const struct merged *merged;
    const struct site_places *places;
    struct row_limits limits;
    struct spelt_names names;
};

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    if (a->count != b->count)
        return COMPARE(b->count, a->count);
    if (a->function == b->function)
        return COMPARE(a->site, b->site);
    int order = strcmp(a->function->name, b->function->name);
    return order ? order : COMPARE(a->function->key.hash, b->function->key.hash);
}

static double share_of(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static uint64_t count_calls(const struct llvm_site *site)
{
    uint64_t count = 0;
    for (size_t i = 0; i < site->count; i++)
        count = saturating_add(count, site->values[i].count);
    return count;
}

static bool is_dominated(const struct llvm_site *site)
{
    return site->count && site->values[0].value != LLVM_UNKNOWN_TARGET &&
           share_of((double)site->values[0].count, (double)count_calls(site)) >= dominant_share;
}

static void add_place_cells(struct showing *showing, struct table *table, uint32_t site)
{
    struct site_place place =
        showing->places->sites ? showing->places->sites[site] : (struct site_place){0};
    table_add_cells(table, {.text = place.file},
                    {.number = place.file ? (int64_t)place.line : NO_NUMBER});
}

static struct table *table_of_targets(struct showing *showing, const struct llvm_site *site)
{
    struct table *table = table_create("targets", NULL);
    table_add_columns(table, {"name", NULL, CELL_SYMBOL}, {"raw_name", NULL, CELL_TEXT},
                      {"count", NULL, CELL_COUNT}, {"percent", NULL, CELL_SHARE});
    double calls = (double)count_calls(site);
    for (const struct llvm_value *target = site->values; target < site->values + site->count;
         target++) {
        struct spelt_name name = spell_name(&showing->names, target->value);
        table_begin_row(table, NO_SUBJECT);
        table_add_cells(table, {.text = name.whole}, {.text = name.raw}, {.count = target->count},
                        {.real = share_of((double)target->count, calls)});
    }
    return table;
}

static struct table *table_of_calls(struct showing *showing, const struct llvm_function *function)
{
    struct table *table = table_create("indirect_calls", NULL);
    table_add_columns(table, {"site", NULL, CELL_COUNT}, {"file", NULL, CELL_PATH},
                      {"line", NULL, CELL_NUMBER}, {"count", NULL, CELL_COUNT},
                      {"dominated", NULL, CELL_FLAG}, {"targets", NULL, CELL_TABLE});
    for (uint32_t i = 0; i < function->site_counts[LLVM_CALL_TARGETS]; i++) {
        const struct llvm_site *site = &merged_calls(showing->merged, function)[i];
        table_begin_row(table, NO_SUBJECT);
        table_add_cells(table, {.count = i});
        add_place_cells(showing, table, function->first_site + i);
        table_add_cells(table, {.count = count_calls(site)}, {.count = is_dominated(site)},
                        {.table = table_of_targets(showing, site)});
    }
    return table;
}

static void add_function(struct showing *showing, struct table *table,
                         const struct llvm_function *function, double share)
{
    uint64_t total = 0, highest = 0;
    for (uint32_t i = 0; i < function->counter_count; i++) {
        total = saturating_add(total, function->counters[i]);
        highest = MAXIMUM(highest, function->counters[i]);
    }
    struct count_list *counters = arena_allocate(&showing->page->arena, 1, sizeof *counters);
    *counters = (struct count_list){function->counters, function->counter_count};
    struct spelt_name name = spell_name(&showing->names, function->key.name_hash);
    table_begin_row(table, NO_SUBJECT);
    table_add_cells(table, {.text = name.whole}, {.text = name.raw}, {.count = function->key.hash},
                    {.real = share}, {.count = total}, {.count = highest}, {.text = name.own},
                    {.text = name.file}, {.counts = counters},
                    {.table = table_of_calls(showing, function)});
}

// Sorts the ranking and cuts it to the limits, of which the table's footer then tells. Gives the
// count of all.
static double apply_limits(struct showing *showing, ranking *ranked, struct table *table,
                           const char *noun)
{
    double total = 0;
    vector_each(entry, ranked)
        total += entry->count;
    size_t all = ranked->count;
    vector_keep_if(entry, ranked, share_of(entry->count, total) >= showing->limits.least_share);
    vector_sort(ranked, compare_ranked);
    if (showing->limits.most_rows)
        ranked->count = MINIMUM(ranked->count, showing->limits.most_rows);
    double left_out = total;
    vector_each(entry, ranked)
        left_out -= entry->count;
    note_left_out(showing->page, table, all - ranked->count, noun,
                  share_of(fmax(left_out, 0), total));
    return total;
}

static void add_functions(struct showing *showing)
{
    SCOPED_VECTOR ranking ranked = {0};
    vector_each(function, &showing->merged->contents.functions) {
        struct ranked *entry = vector_push(&ranked, (struct ranked){*function});
        for (uint32_t i = 0; i < (*function)->counter_count; i++)
            entry->count += (double)(*function)->counters[i];
    }
    struct table *table = page_add_table(showing->page, "functions", "Functions");
    table_add_columns(table, {"name", NULL, CELL_SYMBOL}, {"raw_name", NULL, CELL_TEXT},
                      {"hash", NULL, CELL_ADDRESS}, {"percent", "Share", CELL_SHARE},
                      {"count", "All counters", CELL_COUNT}, {"highest", "Highest", CELL_COUNT},
                      {NULL, "Function", CELL_SYMBOL}, {NULL, "Local to", CELL_PATH},
                      {"counters", NULL, CELL_COUNTS}, {"indirect_calls", NULL, CELL_TABLE});
    double total = apply_limits(showing, &ranked, table, "function");
    vector_each(entry, &ranked)
        add_function(showing, table, entry->function, share_of(entry->count, total));
}

static void add_target_row(struct table *table, const char *label, uint64_t count,
                           const struct llvm_site *site, const char *remark)
{
    table_begin_row(table, (struct row_subject){NO_ID, NO_ID, NO_ID, .depth = 1});
    table_add_cells(table, {.real = NAN}, {.count = count},
                    {.real = share_of((double)count, (double)count_calls(site))}, {.text = label},
                    {.number = NO_NUMBER}, {.text = NULL}, {.number = NO_NUMBER}, {.text = remark});
}

static void add_site_rows(struct showing *showing, struct table *table, const struct ranked *entry,
                          double total)
{
    const struct llvm_function *function = entry->function;
    const struct llvm_site *site = &merged_calls(showing->merged, function)[entry->site];
    table_begin_row(table, NO_SUBJECT);
    table_add_cells(table, {.real = share_of(entry->count, total)}, {.count = count_calls(site)},
                    {.real = NAN},
                    {.text = spell_name(&showing->names, function->key.name_hash).own},
                    {.number = entry->site});
    add_place_cells(showing, table, function->first_site + entry->site);
    table_add_cells(table, {.text = NULL});

    bool shows_all = !showing->limits.most_rows || site->count <= MOST_TARGETS_FOR_READERS + 1;
    size_t shown = shows_all ? site->count : MOST_TARGETS_FOR_READERS;
    for (size_t i = 0; i < shown; i++) {
        const char *name = spell_name(&showing->names, site->values[i].value).own;
        add_target_row(table, name ? name : "(unknown)", site->values[i].count, site,
                       !i && is_dominated(site) ? "dominant" : NULL);
    }
    struct llvm_site rest = {site->values + shown, site->count - shown};
    if (rest.count)
        add_target_row(table, page_count(showing->page, rest.count, "other target"),
                       count_calls(&rest), site, NULL);
}

// Readers get the sites in one ranking. Programs find each under its function.
static void add_sites(struct showing *showing, ranking *ranked)
{
    struct table *table = page_add_table(showing->page, NULL, "Indirect calls and their targets");
    table_add_columns(table, {NULL, "Share", CELL_SHARE}, {NULL, "Calls", CELL_COUNT},
                      {NULL, "Of site", CELL_SHARE}, {NULL, "Function", CELL_SYMBOL, true},
                      {NULL, "Site", CELL_NUMBER}, {NULL, "File", CELL_PATH},
                      {NULL, "Line", CELL_NUMBER}, {NULL, "", CELL_TEXT});
    double total = apply_limits(showing, ranked, table, "site");
    vector_each(entry, ranked)
        add_site_rows(showing, table, entry, total);
}

static void rank_sites(const struct merged *merged, ranking *ranked)
{
    vector_each(function, &merged->contents.functions) {
        for (uint32_t i = 0; i < (*function)->site_counts[LLVM_CALL_TARGETS]; i++) {
            uint64_t calls = count_calls(&merged_calls(merged, *function)[i]);
            if (calls)
                vector_push(ranked, (struct ranked){*function, i, (double)calls});
        }
    }
}

static void note_gaps(struct showing *showing, const ranking *sites)
{
    struct page *page = showing->page;
    uint64_t unknown = 0, unplaced = 0;
    vector_each(entry, sites) {
        uint32_t id = entry->function->first_site + entry->site;
        const struct llvm_site *site = &showing->merged->sites[id];
        unplaced += showing->places->sites && !showing->places->sites[id].file;
        for (size_t i = 0; i < site->count; i++) {
            if (!map_find(&showing->names.by_hash, site->values[i].value))
                unknown = saturating_add(unknown, site->values[i].count);
        }
    }
    if (unknown)
        notes_add(&page->notes, NOTE_UNKNOWN_TARGET, 0,
                  "no profile names the target of %s; instrument the libraries too, and give a raw "
                  "profile of each process (%%p in LLVM_PROFILE_FILE)",
                  page_count(page, unknown, "indirect call"));
    if (unplaced)
        notes_add(
            &page->notes, NOTE_UNPLACED_SITES, 0,
            "no certain line for %s; give --binary for each program and library, built with -g",
            page_count(page, unplaced, "site"));
    if (!sites->count && !(showing->merged->contents.variant & LLVM_IR_LEVEL))
        notes_add(&page->notes, NOTE_NO_TARGETS, 0,
                  "-fprofile-instr-generate records indirect calls only with -mllvm "
                  "-enable-value-profiling; -fprofile-generate always does");
}

void view_merged(struct page *page, const struct merged *merged, const struct site_places *places,
                 struct row_limits limits)
{
    struct showing showing = {page, merged, places, limits};
    spelt_names_init(&showing.names, merged, &page->arena);
    SCOPED_VECTOR ranking sites = {0};
    rank_sites(merged, &sites);

    const char *level = merged->contents.variant & LLVM_IR_LEVEL ? "IR" : "front-end";
    page_add_fact(page, "instrumentation", CELL_TEXT, (union cell){.text = level});
    page->heading = arena_format(&page->arena, "%s instrumentation: %s, %s that ran", level,
                                 page_count(page, merged->contents.functions.count, "function"),
                                 page_count(page, sites.count, "indirect call site"));
    page->lists_all_notes = true;
    notes_add_all(&page->notes, &merged->notes);
    note_gaps(&showing, &sites);
    add_functions(&showing);
    add_sites(&showing, &sites);
    spelt_names_deinit(&showing.names);
}
