// The paragraphs on why spots are slow, broken into lines. Text and the browser both draw these.
#pragma once

#include "render/output.h"
#include "view/why.h"

struct why_line {
    const struct why_paragraph *paragraph; // NULL for the gap between two spots
    struct line line;
};

typedef VECTOR(struct why_line) why_lines;

why_lines why_lines_create(const struct why_view *view, struct terminal terminal);
void why_lines_destroy(why_lines *lines);

void render_why(struct output *output, const struct why_view *view);
