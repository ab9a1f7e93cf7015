// An archive's manifest. Whatever is read must be written in a form that reads the same.
#include "harness.h"

#include "archive/manifest.h"

static bool rewrite(struct bytes text, struct buffer *rewritten)
{
    SCOPED(arena_deinit) struct arena arena = {0};
    SCOPED_VECTOR manifest_entries entries = {0};
    if (!succeeds(manifest_read(text, text.size, &arena, &entries)))
        return false;
    manifest_write(&entries, rewritten);
    return true;
}

void fuzz(struct bytes input)
{
    SCOPED_BUFFER struct buffer first = {0};
    SCOPED_BUFFER struct buffer second = {0};
    if (!rewrite(input, &first))
        return;
    if (!rewrite((struct bytes){(const uint8_t *)first.items, first.count}, &second) ||
        first.count != second.count || memcmp(first.items, second.items, first.count) != 0)
        abort();
}
