#include "code/short_name.h"

#include <string.h>

void shorten_names(const char **names, size_t count, size_t width, const char *ellipsis,
                   struct arena *arena)
{
    for (size_t i = 0; i < count; i++)
        if (names[i] && strlen(names[i]) > width)
            names[i] = arena_format(arena, "%.*s%s", (int)width - 1, names[i], ellipsis);
}
