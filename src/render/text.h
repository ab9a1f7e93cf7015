// A page for people to read.
#pragma once

#include "render/output.h"
#include "view/page.h"

// All but the notes.
void render_text(struct output *output, const struct page *page);

// Unless `all` are asked for, the first few notes of one code stand for the rest, and trifles are
// left out.
void render_notes(struct output *output, const struct page *page, bool all);
