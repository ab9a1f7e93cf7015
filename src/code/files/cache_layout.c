#include "code/files/cache_layout.h"

#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>

char *build_id_cache_path(void)
{
    const char *chosen = environment_value("PERF_BUILDID_DIR"), *home = getenv("HOME");
    if (chosen)
        return string_duplicate(chosen);
    return home ? string_format("%s/.debug", home) : NULL;
}

char *cache_build_path(const char *cache, uint64_t checksum, const char *member)
{
    return string_format("%s/" CACHE_OWN_FOLDER "/%016" PRIx64 "%s", cache, checksum, member);
}

char *cache_item_path(const char *cache, uint64_t checksum, const char *folder, uint64_t item)
{
    SCOPED_FREE char *member = string_format("/%s/%016" PRIx64, folder, item);
    return cache_build_path(cache, checksum, member);
}

char *cache_member_path(const char *cache, const struct build_id *id, const char *member)
{
    struct build_id_text text = build_id_text(id);
    return string_format("%s/.build-id/%.2s/%s%s", cache, text.hex, text.hex + 2, member);
}
