#include "view/cache.h"

#include <limits.h>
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

// NULL if there is none.
static const char *spell_id(struct page *page, const struct build_id *id, int most_digits)
{
    return id->size ? arena_format(&page->arena, "%.*s", most_digits, build_id_text(id).hex) : NULL;
}

static void build_columns(struct page *page, struct table *table, const struct cached_build *build)
{
    count_column(table, "recorded", NULL, (uint64_t)build->recorded);
    text_column(table, NULL, "Recorded", spell_time(page, build->recorded));
    count_column(table, "bytes", "Bytes", build->bytes);
    count_column(table, "source_files", "Sources", build->source_count);
    text_column(table, "kept_by", "Kept by", build->folder ? "hotloop" : "perf", .need = NEED_LOW);
    text_column(table, "build_id", NULL, spell_id(page, &build->build_id, INT_MAX));
    text_column(table, NULL, "Build-id", spell_id(page, &build->build_id, SHOWN_ID_DIGITS),
                .need = NEED_MEDIUM);
    text_column(table, "path", "File", build->path);
}

void view_cache(struct page *page, const struct cache_contents *contents, bool were_removed)
{
    struct table *table = page_add_table(page, "builds", NULL);
    build_columns(page, table, &(struct cached_build){0});
    uint64_t bytes = 0;
    vector_each(build, &contents->builds) {
        table_begin_row(table, NO_SUBJECT);
        build_columns(page, table, build);
        bytes += build->bytes;
    }
    page_add_fact(page, "cache", CELL_TEXT, (union cell){.text = contents->cache});
    page_add_fact(page, "bytes", CELL_COUNT, (union cell){.count = bytes});
    page->heading =
        arena_format(&page->arena, "%s%s (%.1f MB) %s %s", were_removed ? "Removed " : "",
                     page_count(page, contents->builds.count, "build"), (double)bytes / 1e6,
                     were_removed ? "from" : "in", contents->cache);
}
