#include "view/cache.h"

#include <time.h>

enum {
    SHOWN_ID_DIGITS = 12
};

static const char *spell_time(struct page *page, time_t time)
{
    struct tm parts;
    char text[sizeof "2000-01-01 00:00"];
    if (!localtime_r(&time, &parts) || !strftime(text, sizeof text, "%F %H:%M", &parts))
        return NULL;
    return arena_string(&page->arena, text);
}

void view_cache(struct page *page, const struct cache_contents *contents, bool were_removed)
{
    struct table *table = page_add_table(page, "builds", NULL);
    table_add_columns(
        table, {"recorded", NULL, CELL_COUNT}, {NULL, "Recorded", CELL_TEXT},
        {"bytes", "Bytes", CELL_COUNT}, {"source_files", "Sources", CELL_COUNT},
        {"kept_by", "Kept by", CELL_TEXT, .need = NEED_LOW}, {"build_id", NULL, CELL_TEXT},
        {NULL, "Build-id", CELL_TEXT, .need = NEED_MEDIUM}, {"path", "File", CELL_TEXT});
    uint64_t bytes = 0;
    vector_each(build, &contents->builds) {
        const char *id = build->build_id.size
                             ? arena_string(&page->arena, build_id_text(&build->build_id).hex)
                             : NULL;
        table_begin_row(table, NO_SUBJECT);
        table_add_cells(
            table, {.count = build->recorded}, {.text = spell_time(page, build->recorded)},
            {.count = build->bytes}, {.count = build->source_count},
            {.text = build->folder ? "hotloop" : "perf"}, {.text = id},
            {.text = id ? arena_format(&page->arena, "%.*s", SHOWN_ID_DIGITS, id) : NULL},
            {.text = build->path});
        bytes += build->bytes;
    }
    page_add_fact(page, "cache", CELL_TEXT, (union cell){.text = contents->cache});
    page_add_fact(page, "bytes", CELL_COUNT, (union cell){.count = bytes});
    page->heading =
        arena_format(&page->arena, "%s%s (%.1f MB) %s %s", were_removed ? "Removed " : "",
                     page_count(page, contents->builds.count, "build"), (double)bytes / 1e6,
                     were_removed ? "from" : "in", contents->cache);
}
