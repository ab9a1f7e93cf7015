// The remarks of clang or gcc on loops that they did not vectorise.
#include "harness.h"

#include "format/remarks.h"

enum {
    LINE_OF_SEEDS = 8
};

void fuzz(struct bytes input)
{
    SCOPED_BUFFER struct buffer reason = {0};
    if (remarks_find_reason(input, "k.c", LINE_OF_SEEDS, &reason))
        touch_string(buffer_string(&reason));
}
