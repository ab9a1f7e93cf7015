// Questions about C strings.
#pragma once

#include "base/common.h"

#include <string.h>

static inline bool text_equals(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && text_equals(text + length - suffix_length, suffix);
}

static inline bool text_contains(const char *text, const char *part)
{
    return strstr(text, part) != NULL;
}

// Whether a path matches a shell pattern, in which `*` stops at a slash.
bool path_matches(const char *path, const char *pattern);

// Whether a text is the pattern itself, or matches it as a shell pattern. Names such as "[vdso]"
// hold brackets, so only a pattern with `*` or `?` is one.
bool text_matches(const char *text, const char *pattern);

// Whether `test(text, item)` holds for an item of an array of strings.
#define TEXT_FITS_ANY(text, test, array) text_fits_any(text, test, array, ARRAY_LENGTH(array))

static inline bool text_fits_any(const char *text, bool (*test)(const char *, const char *),
                                 const char *const *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (test(text, items[i]))
            return true;
    return false;
}

// As strcmp, with NULL after every string.
static inline int text_compare(const char *a, const char *b)
{
    return a == b ? 0 : a && b ? strcmp(a, b) : a ? -1 : 1;
}

// The part of a path after its last slash.
static inline const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

// How much comes before that: the folder with its last slash. An int, for "%.*s".
static inline int path_folder_length(const char *path)
{
    return (int)(path_base_name(path) - path);
}

static inline const char *plural_ending(uint64_t count)
{
    return count == 1 ? "" : "s";
}

// Moves `*text` past its leading digits. False if there is none, or they make more than `most`.
bool text_take_decimal(const char **text, uint64_t most, uint64_t *number);

// Reads "512K" and the like, with B, K, M or G. A number alone counts units of `plain_unit` bytes.
bool text_to_size(const char *text, uint64_t plain_unit, uint64_t *size);

// NULL if the variable is unset or empty.
const char *environment_value(const char *name);

// For sorting an array of strings.
int compare_strings(const void *first, const void *second);

// How many characters must be added, removed or changed to turn one text into the other, whatever
// their case. For suggestions: only the first 64 of each count.
unsigned text_distance(const char *a, const char *b);
