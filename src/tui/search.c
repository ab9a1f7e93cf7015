#include "tui/search.h"

#include <ctype.h>
#include <string.h>

// Gives the end of the match.
static const char *match_here(const char *text, const char *pattern)
{
    while (*pattern) {
        if (tolower((unsigned char)*text) != tolower((unsigned char)*pattern))
            return NULL;
        text += *text == ' ' ? strspn(text, " ") : 1;
        pattern += *pattern == ' ' ? strspn(pattern, " ") : 1;
    }
    return text;
}

struct found search_text(const char *text, const char *pattern)
{
    for (; pattern && *pattern && *text; text++) {
        const char *end = match_here(text, pattern);
        if (end)
            return (struct found){text, end};
    }
    return (struct found){0};
}
