// Decides which source lines go into a page, and keeps count for the notes that tell the user.
#pragma once

#include "export/html/html.h"
#include "view/listing/listing.h"

struct source_gate {
    const struct html_request *request;
    MAP(struct gated_file {
        const struct source_file *key;
        const char *obstacle;
    }) files;
    MAP(struct {
        struct passed_line {
            const char *path;
            uint64_t line;
        } key;
    }) passed;
    struct string_pool paths;
};

void source_gate_deinit(struct source_gate *gate);

// Whether the text of a file, which may be NULL, is to be had and may be shown.
bool source_gate_admits(struct source_gate *gate, const struct listing *listing, const char *file);

// The same for a row of source that is about to be drawn.
bool source_gate_pass(struct source_gate *gate, const struct listing *listing,
                      const struct listing_row *row);

void source_gate_add_notes(const struct source_gate *gate, struct notes *notes);
