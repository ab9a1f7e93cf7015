// The kernel that a recording was made on, and the copies of kallsyms that may describe it. Its
// image and its modules' images share them; each is read once, when it is first asked for.
#pragma once

#include "code/files/finder.h"
#include "format/kallsyms.h"

enum kallsyms_source {
    KALLSYMS_CHOSEN,  // --kallsyms
    KALLSYMS_CARRIED, // by the recording
    KALLSYMS_CACHED,  // by perf, in the first boot in which it met this build
    KALLSYMS_RUNNING, // /proc/kallsyms, if this machine runs that build
    KALLSYMS_SOURCES
};

struct kallsyms_copy {
    const char *path;
    int error; // an errno value, if it could not be read
    struct kallsyms list;
};

// The kernel that an image is or belongs to, which the finder then knows of. Touches no file.
struct recorded_kernel *recorded_kernel_of(struct finder *finder,
                                           const struct image_origin *origin);
void recorded_kernel_destroy(struct recorded_kernel *kernel);

// The list is empty where the source has none.
const struct kallsyms_copy *recorded_kernel_kallsyms(struct recorded_kernel *kernel,
                                                     enum kallsyms_source source);

// The recorded one, else the running kernel's if that is known to be the same, else none.
struct build_id recorded_kernel_build_id(struct recorded_kernel *kernel);

// Whether this machine runs the same build.
bool recorded_kernel_is_running(struct recorded_kernel *kernel);

// False only if the module has a build-id, and one of that name is not loaded with the same.
bool module_may_be_running(const char *name, const struct build_id *id);
