// Finding what a user typed in text as it is shown.
#pragma once

struct found {
    const char *start, *end; // NULL if nothing was found
};

// Case does not matter, and a space stands for any number, since columns are padded. A NULL or
// empty pattern is found nowhere.
struct found search_text(const char *text, const char *pattern);
