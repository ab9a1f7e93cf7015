#include "view/cache.h"

#include <time.h>

enum {
    SHOWN_ID_DIGITS = 12
};

static const char *format_time(struct page *page, time_t time)
{
    struct tm parts;
    char text[sizeof "2000-01-01 00:00"];
    if (!localtime_r(&time, &parts) || !strftime(text, sizeof text, "%F %H:%M", &parts))
        return NULL;
    return arena_string(&page->arena, text);
}

static void build_columns(struct page *page, struct table *table, const struct cached_build *build)
{
    const char *id = page_build_id(page, &build->build_id);
    count_column(table, "recorded", NULL, (uint64_t)build->recorded);
    text_column(table, NULL, "Recorded", format_time(page, build->recorded));
    count_column(table, "bytes", "Bytes", build->bytes);
    count_column(table, "source_files", "Sources", build->source_count);
    text_column(table, "kept_by", "Kept by", build->folder ? "hotloop" : "perf", .need = NEED_LOW);
    text_column(table, "build_id", NULL, id);
    text_column(table, NULL, "Build-id",
                id ? arena_format(&page->arena, "%.*s", SHOWN_ID_DIGITS, id) : NULL,
                .need = NEED_MEDIUM);
    text_column(table, "path", "File", build->path);
}

void view_cache(struct page *page, const struct cache_contents *contents, bool were_removed)
{
    struct table *table = page_add_table(page, "builds", NULL);
    build_columns(page, table, &(struct cached_build){0});
    uint64_t bytes = 0, whole = 0;
    vector_each(build, &contents->builds) {
        table_begin_row(table, NO_SUBJECT);
        build_columns(page, table, build);
        bytes += build->bytes;
        whole += !build->is_only_path;
    }
    page_add_fact(page, "cache", CELL_TEXT, contents->cache);
    page_add_fact(page, "bytes", CELL_COUNT, bytes);
    page->heading =
        arena_format(&page->arena, "%s%s (%.1f MB) %s %s", were_removed ? "Removed " : "",
                     page_count(page, whole, "build"), (double)bytes / 1e6,
                     were_removed ? "from" : "in", contents->cache);
    if (whole < contents->builds.count)
        page->heading =
            arena_format(&page->arena, "%s, and %s of builds that also ran elsewhere",
                         page->heading, page_count(page, contents->builds.count - whole, "path"));
}
