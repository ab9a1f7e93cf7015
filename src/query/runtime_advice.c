#include "query/runtime_advice.h"

#include "base/text.h"
#include "format/jit/runtime_flags.h"

#include <fnmatch.h>

#define UNNAMED "this generated code has no names; "

static const struct runtime {
    const char *files[2]; // patterns
    struct runtime_advice advice;
} runtimes[] = {
    {{"libjvm.so"},
     {UNNAMED "unless `hotloop record` started Java or attached to it with -p, do that, or give "
              "Java " JAVA_NAMES_FLAGS,
      "start Java with " JAVA_STACKS_FLAG}},
    {{"node", "libnode.so*"}, {UNNAMED "start node with " NODE_NAMES_FLAG}},
    {{"libcoreclr.so"}, {UNNAMED "start .NET with DOTNET_PerfMapEnabled=3"}},
    {{"php", "php[-0-9]*"}, {UNNAMED "start PHP with -d opcache.jit_debug=16"}},
    {{"ruby", "libruby*"},
     {UNNAMED "start Ruby 3.3 or later with --yjit-perf",
      "start Ruby 3.3 or later with --yjit-perf"}},
};

static bool is_file_of(const struct runtime *runtime, const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(runtime->files) && runtime->files[i]; i++) {
        if (fnmatch(runtime->files[i], name, 0) == 0)
            return true;
    }
    return false;
}

struct runtime_advice runtime_advice_for(const struct image_set *images)
{
    const struct runtime *found = NULL;
    for (uint32_t image = 0; image < images->images.count; image++) {
        const char *name = path_base_name(image_set_origin(images, image)->path);
        for (size_t i = 0; i < ARRAY_LENGTH(runtimes); i++) {
            if (found == &runtimes[i] || !is_file_of(&runtimes[i], name))
                continue;
            if (found)
                return (struct runtime_advice){0};
            found = &runtimes[i];
        }
    }
    return found ? found->advice : (struct runtime_advice){0};
}
