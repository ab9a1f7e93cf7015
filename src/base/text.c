#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>

enum {
    COMPARED_LENGTH = 64
};

bool text_matches(const char *text, const char *pattern)
{
    return text_equals(text, pattern) || (strpbrk(pattern, "*?") && fnmatch(pattern, text, 0) == 0);
}

bool path_matches(const char *path, const char *pattern)
{
    return fnmatch(pattern, path, FNM_PATHNAME) == 0;
}

bool text_take_decimal(const char **text, uint64_t most, uint64_t *number)
{
    if (!isdigit((uint8_t) * *text))
        return false;
    char *end = NULL;
    errno = 0;
    *number = strtoull(*text, &end, 10);
    *text = end;
    return !errno && *number <= most;
}

bool text_to_size(const char *text, uint64_t plain_unit, uint64_t *size)
{
    static const char units[] = "BKMG";
    uint64_t count = 0;
    if (!text_take_decimal(&text, UINT64_MAX, &count))
        return false;
    const char *unit = *text ? strchr(units, toupper((uint8_t)*text)) : NULL;
    return !text[unit != NULL] &&
           !__builtin_mul_overflow(count, unit ? (uint64_t)1 << 10 * (unit - units) : plain_unit,
                                   size);
}

const char *environment_value(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

int compare_strings(const void *first, const void *second)
{
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

unsigned text_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, COMPARED_LENGTH), b_length = strnlen(b, COMPARED_LENGTH);
    unsigned row[COMPARED_LENGTH + 1];
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        unsigned diagonal = row[0]++;
        for (size_t j = 1; j <= b_length; j++) {
            unsigned changed = diagonal + (tolower((uint8_t)a[i]) != tolower((uint8_t)b[j - 1]));
            diagonal = row[j];
            row[j] = MINIMUM(changed, MINIMUM(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_length];
}
