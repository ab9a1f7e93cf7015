// A perf map, and whatever is done to a name: reading it as V8's, demangling and shortening.
#include "harness.h"

#include "code/names/demangle.h"
#include "code/names/short_name.h"
#include "format/jit/perf_map.h"
#include "format/jit/v8_name.h"

enum {
    WIDEST_COLUMN = 64
};

static const char *read_name(const char *raw_name, struct arena *arena)
{
    struct v8_name parts;
    if (v8_name_parse(raw_name, &parts)) {
        touch(parts.function);
        touch(parts.script);
    }
    SCOPED_BUFFER struct buffer name = {0};
    return arena_string(arena, demangle(raw_name, &name) || demangle_ada(raw_name, &name)
                                   ? buffer_string(&name)
                                   : raw_name);
}

void fuzz(struct bytes input)
{
    SCOPED(arena_deinit) struct arena arena = {0};
    SCOPED_VECTOR string_list names = {0};
    struct perf_map_reader reader = perf_map_reader_over(input);
    for (struct perf_map_line line; perf_map_next(&reader, &line);) {
        SCOPED_FREE char *raw_name = string_copy((const char *)line.name.data, line.name.size);
        vector_push(&names, read_name(raw_name, &arena));
    }
    shorten_names(names.items, names.count,
                  (struct fitting){input.size % WIDEST_COLUMN, input.size / WIDEST_COLUMN % 2},
                  &arena);
    vector_each(name, &names)
        touch_string(*name);
}
