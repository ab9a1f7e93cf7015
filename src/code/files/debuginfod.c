#include "code/files/debuginfod.h"

#include "base/file.h"
#include "base/text.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <stdlib.h>

#define LOOK_UP(library, function) ((__typeof__(function) *)dlsym(library, #function))

// The role does not count if `source` is given.
static char *fetch(struct debuginfod *servers, struct bytes build_id, enum file_role role,
                   const char *source)
{
    if (!environment_value(DEBUGINFOD_URLS_ENV_VAR) || !build_id.size)
        return NULL;
    // Loaded here because it and its dependencies take as long to load as a report takes in all.
    void *library = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY);
    if (!library)
        servers->lacks_library = true;
    debuginfod_client *client = library ? LOOK_UP(library, debuginfod_begin)() : NULL;
    if (!client)
        return NULL;
    __typeof__(debuginfod_find_debuginfo) *find = role == ROLE_CODE
                                                      ? LOOK_UP(library, debuginfod_find_executable)
                                                      : LOOK_UP(library, debuginfod_find_debuginfo);
    char *path = NULL;
    int size = (int)build_id.size;
    SCOPED_CLOSE int descriptor =
        source
            ? LOOK_UP(library, debuginfod_find_source)(client, build_id.data, size, source, &path)
            : find(client, build_id.data, size, &path);
    LOOK_UP(library, debuginfod_end)(client);
    return descriptor >= 0 ? path : NULL;
}

char *debuginfod_fetch(struct debuginfod *servers, struct bytes build_id, enum file_role role)
{
    return fetch(servers, build_id, role, NULL);
}

char *debuginfod_fetch_source(struct debuginfod *servers, struct bytes build_id, const char *name)
{
    return fetch(servers, build_id, ROLE_DEBUG, name);
}

void debuginfod_add_note(const struct debuginfod *servers, struct notes *notes)
{
    if (servers->lacks_library && !notes_find(notes, NOTE_NO_DEBUGINFOD))
        notes_add(notes, NOTE_NO_DEBUGINFOD, 0,
                  "the servers in " DEBUGINFOD_URLS_ENV_VAR " were not asked for missing files, "
                  "since " DEBUGINFOD_SONAME
                  " is not installed; install it (Debian: libdebuginfod1)");
}
