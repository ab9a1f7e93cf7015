// A perf map, and V8's names in it.
#include "harness.h"

#include "base/memory.h"
#include "format/jit/perf_map.h"
#include "format/jit/v8_name.h"

void fuzz(struct bytes input)
{
    struct perf_map_reader reader = perf_map_reader_over(input);
    for (struct perf_map_line line; perf_map_next(&reader, &line);) {
        char *name = strndup((const char *)line.name.data, line.name.size);
        struct v8_name parts;
        if (v8_name_parse(name, &parts)) {
            touch(parts.function);
            touch(parts.script);
        }
        free(name);
    }
}
