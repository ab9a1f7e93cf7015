#include "pgo/show.h"

#include "pgo/function_names.h"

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

struct pgo_view {
    struct page *page;
    const struct merged *merged;
    const struct site_positions *positions;
    struct row_limits limits;
    struct pgo_names names;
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

static struct site_position position_of(const struct pgo_view *view, uint32_t site)
{
    return view->positions->sites ? view->positions->sites[site] : (struct site_position){0};
}

static void target_columns(struct pgo_view *view, struct table *table, struct llvm_value target,
                           double calls)
{
    symbol_column(table, "name", NULL, pgo_name_of(&view->names, target.value).whole);
    text_column(table, "raw_name", NULL, pgo_name_of(&view->names, target.value).raw);
    count_column(table, "count", NULL, target.count);
    share_column(table, "percent", NULL, share_of((double)target.count, calls));
}

static struct table *table_of_targets(struct pgo_view *view, const struct llvm_site *site)
{
    struct table *table = table_create("targets", NULL);
    double calls = (double)count_calls(site);
    target_columns(view, table, (struct llvm_value){0}, calls);
    for (size_t i = 0; i < site->count; i++) {
        table_begin_row(table, NO_SUBJECT);
        target_columns(view, table, site->values[i], calls);
    }
    return table;
}

static void call_columns(struct pgo_view *view, struct table *table,
                         const struct llvm_function *function, uint32_t index)
{
    const struct llvm_site *site = IF_ROW(table, &merged_calls(view->merged, function)[index]);
    struct site_position position = IF_ROW(table, position_of(view, function->first_site + index));
    count_column(table, "site", NULL, index);
    path_column(table, "file", NULL, position.file);
    number_column(table, "line", NULL, position.file ? position.line : NO_NUMBER);
    count_column(table, "count", NULL, count_calls(site));
    flag_column(table, "dominated", NULL, is_dominated(site));
    nested_column(table, "targets", NULL, table_of_targets(view, site));
}

static struct table *table_of_calls(struct pgo_view *view, const struct llvm_function *function)
{
    struct table *table = table_create("indirect_calls", NULL);
    call_columns(view, table, function, 0);
    for (uint32_t i = 0; i < function->site_counts[LLVM_CALL_TARGETS]; i++) {
        table_begin_row(table, NO_SUBJECT);
        call_columns(view, table, function, i);
    }
    return table;
}

static const struct count_list *counters_of(struct page *page, const struct llvm_function *function)
{
    struct count_list *counters = arena_allocate(&page->arena, 1, sizeof *counters);
    *counters = (struct count_list){function->counters, function->counter_count};
    return counters;
}

static void function_columns(struct pgo_view *view, struct table *table,
                             const struct llvm_function *function, double share)
{
    uint64_t total = 0, highest = 0;
    for (uint32_t i = 0; i < function->counter_count; i++) {
        total = saturating_add(total, function->counters[i]);
        highest = MAXIMUM(highest, function->counters[i]);
    }
    struct pgo_name name = IF_ROW(table, pgo_name_of(&view->names, function->key.name_hash));
    symbol_column(table, "name", NULL, name.whole);
    text_column(table, "raw_name", NULL, name.raw);
    address_column(table, "hash", NULL, function->key.hash);
    share_column(table, "percent", "Share", share);
    count_column(table, "count", "All counters", total);
    count_column(table, "highest", "Highest", highest);
    symbol_column(table, NULL, "Function", name.own);
    path_column(table, NULL, "Local to", name.file);
    counts_column(table, "counters", NULL, counters_of(view->page, function));
    nested_column(table, "indirect_calls", NULL, table_of_calls(view, function));
}

// Sorts the ranking and cuts it to the limits, of which the table's footer then tells. Gives the
// count of all.
static double apply_limits(struct pgo_view *view, ranking *ranked, struct table *table,
                           const char *noun)
{
    double total = 0;
    vector_each(entry, ranked)
        total += entry->count;
    size_t all = ranked->count;
    vector_keep_if(entry, ranked, share_of(entry->count, total) >= view->limits.least_share);
    vector_sort(ranked, compare_ranked);
    if (view->limits.most_rows)
        ranked->count = MINIMUM(ranked->count, view->limits.most_rows);
    double left_out = total;
    vector_each(entry, ranked)
        left_out -= entry->count;
    note_left_out(view->page, table, all - ranked->count, noun, share_of(fmax(left_out, 0), total));
    return total;
}

static void add_functions(struct pgo_view *view)
{
    SCOPED_VECTOR ranking ranked = {0};
    vector_each(function, &view->merged->contents.functions) {
        struct ranked *entry = vector_push(&ranked, (struct ranked){*function});
        for (uint32_t i = 0; i < (*function)->counter_count; i++)
            entry->count += (double)(*function)->counters[i];
    }
    struct table *table = page_add_table(view->page, "functions", "Functions");
    function_columns(view, table, &(struct llvm_function){0}, 0);
    double total = apply_limits(view, &ranked, table, "function");
    vector_each(entry, &ranked) {
        table_begin_row(table, NO_SUBJECT);
        function_columns(view, table, entry->function, share_of(entry->count, total));
    }
}

// A call site, or one of its targets beneath it.
struct site_row {
    double share, share_of_site;
    uint64_t calls;
    const char *name, *remark;
    int64_t index;
    struct site_position position;
};

static void site_columns(struct table *table, struct site_row row)
{
    share_column(table, NULL, "Share", row.share);
    count_column(table, NULL, "Calls", row.calls);
    share_column(table, NULL, "Of site", row.share_of_site);
    symbol_column(table, NULL, "Function", row.name, .is_indented = true);
    number_column(table, NULL, "Site", row.index);
    path_column(table, NULL, "File", row.position.file);
    number_column(table, NULL, "Line", row.position.file ? row.position.line : NO_NUMBER);
    text_column(table, NULL, "", row.remark);
}

static void add_target_row(struct table *table, const char *name, uint64_t calls,
                           const struct llvm_site *site, const char *remark)
{
    double share = share_of((double)calls, (double)count_calls(site));
    table_begin_row(table, (struct row_subject){
                               .function = NO_ID, .location = NO_ID, .context = NO_ID, .depth = 1});
    site_columns(table, (struct site_row){.share = NAN,
                                          .share_of_site = share,
                                          .calls = calls,
                                          .name = name,
                                          .remark = remark,
                                          .index = NO_NUMBER});
}

static void add_site_rows(struct pgo_view *view, struct table *table, const struct ranked *entry,
                          double total)
{
    const struct llvm_function *function = entry->function;
    const struct llvm_site *site = &merged_calls(view->merged, function)[entry->site];
    table_begin_row(table, NO_SUBJECT);
    site_columns(table, (struct site_row){
                            .share = share_of(entry->count, total),
                            .share_of_site = NAN,
                            .calls = count_calls(site),
                            .name = pgo_name_of(&view->names, function->key.name_hash).own,
                            .index = entry->site,
                            .position = position_of(view, function->first_site + entry->site),
                        });

    bool shows_all = !view->limits.most_rows || site->count <= MOST_TARGETS_FOR_READERS + 1;
    size_t shown = shows_all ? site->count : MOST_TARGETS_FOR_READERS;
    for (size_t i = 0; i < shown; i++) {
        const char *name = pgo_name_of(&view->names, site->values[i].value).own;
        add_target_row(table, name ? name : "(unknown)", site->values[i].count, site,
                       !i && is_dominated(site) ? "dominant" : NULL);
    }
    struct llvm_site rest = {site->values + shown, site->count - shown};
    if (rest.count)
        add_target_row(table, page_count(view->page, rest.count, "other target"),
                       count_calls(&rest), site, NULL);
}

// Readers get the sites in one ranking. Programs find each under its function.
static void add_sites(struct pgo_view *view, ranking *ranked)
{
    struct table *table = page_add_table(view->page, NULL, "Indirect calls and their targets");
    site_columns(table, (struct site_row){0});
    double total = apply_limits(view, ranked, table, "site");
    vector_each(entry, ranked)
        add_site_rows(view, table, entry, total);
}

static void rank_sites(const struct merged *merged, ranking *ranked)
{
    vector_each(function, &merged->contents.functions) {
        for (uint32_t i = 0; i < (*function)->site_counts[LLVM_CALL_TARGETS]; i++) {
            uint64_t calls = count_calls(&merged_calls(merged, *function)[i]);
            if (calls)
                vector_push(ranked, (struct ranked){
                                        .function = *function, .site = i, .count = (double)calls});
        }
    }
}

static void note_gaps(struct pgo_view *view, const ranking *sites)
{
    struct page *page = view->page;
    uint64_t unknown = 0, without_line = 0;
    vector_each(entry, sites) {
        uint32_t id = entry->function->first_site + entry->site;
        const struct llvm_site *site = &view->merged->sites[id];
        without_line += view->positions->sites && !view->positions->sites[id].file;
        for (size_t i = 0; i < site->count; i++) {
            if (!map_find(&view->names.by_hash, site->values[i].value))
                unknown = saturating_add(unknown, site->values[i].count);
        }
    }
    if (unknown)
        notes_add(&page->notes, NOTE_UNKNOWN_TARGET, 0,
                  "no profile names the target of %s; instrument the libraries too, and give a raw "
                  "profile of each process (%%p in LLVM_PROFILE_FILE)",
                  page_count(page, unknown, "indirect call"));
    if (without_line)
        notes_add(
            &page->notes, NOTE_UNPLACED_SITES, 0,
            "no certain line for %s; give --binary for each program and library, built with -g",
            page_count(page, without_line, "site"));
    if (!sites->count && !(view->merged->contents.variant & LLVM_IR_LEVEL))
        notes_add(&page->notes, NOTE_NO_TARGETS, 0,
                  "-fprofile-instr-generate records indirect calls only with -mllvm "
                  "-enable-value-profiling; -fprofile-generate always does");
}

void view_merged(struct page *page, const struct merged *merged,
                 const struct site_positions *positions, struct row_limits limits)
{
    struct pgo_view view = {
        .page = page, .merged = merged, .positions = positions, .limits = limits};
    pgo_names_init(&view.names, merged, &page->arena);
    SCOPED_VECTOR ranking sites = {0};
    rank_sites(merged, &sites);

    const char *level = merged->contents.variant & LLVM_IR_LEVEL ? "IR" : "front-end";
    page_add_fact(page, "instrumentation", CELL_TEXT, level);
    page->heading = arena_format(&page->arena, "%s instrumentation: %s, %s that ran", level,
                                 page_count(page, merged->contents.functions.count, "function"),
                                 page_count(page, sites.count, "indirect call site"));
    page->lists_all_notes = true;
    notes_add_all(&page->notes, &merged->notes);
    note_gaps(&view, &sites);
    add_functions(&view);
    add_sites(&view, &sites);
    pgo_names_deinit(&view.names);
}
