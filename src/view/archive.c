#include "view/archive.h"

#include "archive/contents.h"
#include "base/text.h"

enum {
    MOST_MISSING_SOURCES_SHOWN = 10
};

// In the order of the list.
static const char *const listed_kinds[] = {
    ENTRY_RECORDING,      ENTRY_PART,         ENTRY_CODE,        ENTRY_DEBUG,
    ENTRY_LINES,          ENTRY_SHARED_DEBUG, ENTRY_SPLIT_DEBUG, ENTRY_DEBUG_PACKAGE,
    ENTRY_KERNEL_SYMBOLS, ENTRY_PERF_MAP,     ENTRY_MAP_ASM,     ENTRY_JITDUMP,
    ENTRY_JIT_NOTE,       ENTRY_SOURCE};

struct listed_file {
    size_t kind;
    const char *path;
    const char *member; // or NULL, and then there is a reason
    const char *reason;
    uint64_t size;
};

static int compare_files(const void *first, const void *second)
{
    const struct listed_file *a = first, *b = second;
    int order = COMPARE(!a->member, !b->member);
    order = order ? order : COMPARE(a->kind, b->kind);
    order = order ? order : text_compare(a->path, b->path);
    return order ? order : text_compare(a->member, b->member);
}

static const char *without_prefix(const char *text, const char *prefix)
{
    return text_starts_with(text, prefix) ? text + strlen(prefix) : text;
}

static struct listed_file describe(struct page *page, const struct manifest_entry *entry,
                                   size_t kind)
{
    if (entry->member)
        return (struct listed_file){
            .kind = kind, .path = entry->path, .member = entry->member, .size = entry->size};
    const char *problem = entry->problem ? entry->problem : "not found";
    const char *path = entry->path;
    if (!path)
        path = text_equals(listed_kinds[kind], ENTRY_SOURCE) ? entry->key.name : entry->key.object;
    if (!path) // a note begins with the file that it is about
        path = arena_copy(&page->arena, problem, strcspn(problem, " "));
    const char *reason = without_prefix(without_prefix(problem, path), ":");
    reason = without_prefix(without_prefix(reason, " "), LEFT_OUT);
    return (struct listed_file){.kind = kind, .path = path, .reason = reason};
}

static void file_columns(struct table *table, const struct listed_file *file)
{
    text_column(table, "kind", "Kind", listed_kinds[file->kind]);
    flag_column(table, "included", NULL, file->member != NULL);
    number_column(table, "bytes", NULL, file->member ? (int64_t)file->size : NO_NUMBER);
    text_column(table, "member", NULL, file->member);
    count_column(table, NULL, "Bytes", file->size);
    text_column(table, "path", "File", file->path);
    text_column(table, "reason", NULL, file->reason);
}

static void left_out_columns(struct table *table, const struct listed_file *file)
{
    text_column(table, NULL, "Kind", listed_kinds[file->kind]);
    text_column(table, NULL, "File", file->path);
    text_column(table, NULL, "Why", file->reason);
}

// Readers get what was left out as a table of its own.
static void add_rows(struct page *page, const struct listed_file *files, size_t count,
                     bool for_readers)
{
    struct table *table = page_add_table(page, "files", NULL), *rest = NULL;
    file_columns(table, &(struct listed_file){0});
    size_t missing_sources = 0;
    for (const struct listed_file *file = files; file < files + count; file++) {
        const char *kind = listed_kinds[file->kind];
        if (file > files && compare_files(file - 1, file) == 0)
            continue;
        if (file->member || !for_readers) {
            table_begin_row(table, NO_SUBJECT);
            file_columns(table, file);
            continue;
        }
        bool is_missing_source =
            text_equals(kind, ENTRY_SOURCE) && text_starts_with(file->reason, "not found");
        if (is_missing_source && ++missing_sources > MOST_MISSING_SOURCES_SHOWN)
            continue;
        if (!rest) {
            rest = page_add_table(page, NULL, "Left out");
            left_out_columns(rest, file);
        }
        table_begin_row(rest, NO_SUBJECT);
        left_out_columns(rest, file);
    }
    if (rest && missing_sources > MOST_MISSING_SOURCES_SHOWN)
        rest->footer = arena_format(
            &page->arena, "and %s not found; --format csv lists all",
            page_count(page, missing_sources - MOST_MISSING_SOURCES_SHOWN, "more source file"));
}

static bool is_any_redacted(const manifest_entries *entries)
{
    vector_each(entry, entries) {
        if (text_equals(entry->key.kind, ENTRY_RECORDING) &&
            text_compare(entry->detail, RECORDING_REDACTED) == 0)
            return true;
    }
    return false;
}

void view_archive(struct page *page, const manifest_entries *entries, const char *path,
                  uint64_t size, bool for_readers)
{
    page->heading = arena_format(&page->arena, "Wrote %s (%s), which holds:", path,
                                 page_count(page, size, "byte"));
    page_add_fact(page, "archive", CELL_TEXT, path);
    page_add_fact(page, "archive_version", CELL_COUNT, MANIFEST_VERSION);
    page_add_fact(page, "bytes", CELL_COUNT, size);
    SCOPED_VECTOR VECTOR(struct listed_file) files = {0};
    vector_each(entry, entries)
        for (size_t kind = 0; kind < ARRAY_LENGTH(listed_kinds); kind++)
            if (text_equals(entry->key.kind, listed_kinds[kind]))
                vector_push(&files, describe(page, entry, kind));
    vector_sort(&files, compare_files);
    add_rows(page, files.items, files.count, for_readers);
    if (for_readers && is_any_redacted(entries))
        page_add_table(page, NULL, NULL)->footer = "Stack memory, registers and command arguments "
                                                   "were left out; --keep-private keeps them.";
}
