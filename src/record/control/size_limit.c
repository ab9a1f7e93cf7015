#include "record/control/size_limit.h"

#include "base/text.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

enum {
    LEAST_LIMIT = 64 << 10, // a smaller number has most likely lost its unit
    DEFAULT_GIBIBYTES = 8,  // hours of one CPU's call chains, or four minutes of its stack copies
    PERCENT_OF_FREE_SPACE = 90
};

struct error *size_limit_parse(const char *text, uint64_t *limit)
{
    if (!text_to_size(text, 1, limit) || (*limit && *limit < LEAST_LIMIT))
        return error_usage("--max-size takes a size from 64K up, such as 500M or 20G, or 0 for no "
                           "limit, not \"%s\"",
                           text);
    *limit = *limit ? *limit : UINT64_MAX;
    return NULL;
}

uint64_t default_size_limit(int descriptor)
{
    struct stat file;
    struct statvfs disk;
    uint64_t limit = (uint64_t)DEFAULT_GIBIBYTES << 30;
    if (fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode))
        return UINT64_MAX;
    // Some file systems give no figures, and root may write where others have no room left.
    if (fstatvfs(descriptor, &disk) != 0 || !disk.f_bavail)
        return limit;
    return MINIMUM(limit, (uint64_t)disk.f_bavail * disk.f_frsize / 100 * PERCENT_OF_FREE_SPACE);
}
