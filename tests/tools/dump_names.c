// Demangles the names on standard input, one a line. With a width, shortens them all to it.
//
//     dump_names [WIDTH ELLIPSIS]
#include "code/names/demangle.h"
#include "code/names/short_name.h"

#include <stdio.h>

int main(int count, char **words)
{
    SCOPED(arena_deinit) struct arena arena = {0};
    SCOPED_VECTOR VECTOR(const char *) names = {0};
    SCOPED_BUFFER struct buffer name = {0};
    SCOPED_FREE char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0; name.count = 0) {
        line[strcspn(line, "\n")] = '\0';
        vector_push(&names,
                    arena_string(&arena, demangle(line, &name) ? buffer_string(&name) : line));
    }
    if (count == 3)
        shorten_names(names.items, names.count,
                      (struct fitting){strtoul(words[1], NULL, 10), words[2][0] == '.', 2}, &arena);
    vector_each(shown, &names)
        puts(*shown);
    return 0;
}
