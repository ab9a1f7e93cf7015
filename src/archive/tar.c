#include "archive/tar.h"

#include <dlfcn.h>

#define LIBRARY_NAME "libarchive.so.13"

struct error *tar_library_load(struct tar_library *library)
{
    void *handle = dlopen(LIBRARY_NAME, RTLD_LAZY);
    if (!handle)
        return error_create("archives need libarchive, which is not installed: %s", dlerror());
#define LOOK_UP(name) library->name = (__typeof__(library->name))dlsym(handle, "archive_" #name);
    TAR_FUNCTIONS(LOOK_UP)
    return NULL;
}

struct error *tar_check_limits(size_t entries, uint64_t manifest, uint64_t content)
{
    static const char remedy[] = "archive fewer or shorter recordings";
    if (entries > MAX_ENTRIES)
        return error_create("an archive lists at most %d files; %s", MAX_ENTRIES, remedy);
    if (manifest > (uint64_t)MAX_MANIFEST_MIB << 20)
        return error_create("an archive's manifest has at most %d MiB; %s", MAX_MANIFEST_MIB,
                            remedy);
    if (content > (uint64_t)MAX_CONTENT_GIB << 30)
        return error_create("an archive holds at most %d GiB; %s", MAX_CONTENT_GIB, remedy);
    return NULL;
}
