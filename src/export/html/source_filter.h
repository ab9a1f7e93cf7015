// Decides which source lines go into a page, and keeps count for the notes that tell the user.
#pragma once

#include "code/source/source_file.h"
#include "export/html/html.h"

struct source_filter {
    const struct html_request *request;
    struct source_files *sources;
    MAP(struct checked_file {
        const struct source_file *key;
        const char *obstacle;
    }) files;
    MAP(struct {
        struct included_line {
            const char *path;
            uint64_t line;
        } key;
    }) included;
    struct string_pool paths;
};

void source_filter_init(struct source_filter *filter, const struct html_request *request);
void source_filter_deinit(struct source_filter *filter);

// Whether the text of a file, which may be NULL, is available and may be shown.
bool source_filter_allows(struct source_filter *filter, struct image *image, const char *file);

// The same for a line that is about to be drawn.
bool source_filter_include(struct source_filter *filter, struct image *image, const char *name,
                           uint32_t line);

void source_filter_add_notes(const struct source_filter *filter, struct notes *notes);
