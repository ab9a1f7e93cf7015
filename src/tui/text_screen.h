// The help and the notes: paragraphs, each with a short term at its left.
#pragma once

#include "tui/screen.h"

enum text_kind {
    TEXT_NONE,
    TEXT_HELP,
    TEXT_NOTES
};

// The text is about another screen, which is built.
struct screen *text_screen_create(const struct screen *about, enum text_kind kind);

enum text_kind text_screen_kind(const struct screen *screen);
