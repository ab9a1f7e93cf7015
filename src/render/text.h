// A page for people to read.
#pragma once

#include "render/output.h"
#include "view/page.h"

// All but the notes.
void render_text(struct output *output, const struct page *page);

// Where many notes have one code, the first few stand for all, unless `all` are asked for.
void render_notes(struct output *output, const struct notes *notes, bool all);
