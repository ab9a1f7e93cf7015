// The files behind a FreeBSD log.
//
// Such a log says only where a file's code begins: no length, no offset and no build-id. So its
// adapter looks for the files itself, lays out the mappings by their headers, and tells each image
// what it found. An image has names only if its mappings came from that very file.
#pragma once

#include "base/arena.h"
#include "code/files/finder.h"

struct freebsd_file {
    const char *path;             // where it was found; NULL if it was not, or is not to be used
    struct image_problem problem; // why not
    const char *installed_path;   // on the recorded system, where the log may have only a name

    // Addresses are the file's own; a relocatable module's count from where it is loaded.
    bool is_movable; // else it runs at these addresses
    code_address first_address, entry;
    const char *interpreter; // NULL if it needs no dynamic linker
    const struct elf_segment *code;
    size_t code_count; // at least one
};

// Looks for a recorded path under --symfs, and for the kernel and modules first beside --vmlinux.
// Only a file that was built for FreeBSD and for the host's processor will do.
const struct freebsd_file *freebsd_file_find(struct finder *finder, const struct host *host,
                                             const char *recorded, bool is_in_kernel,
                                             struct arena *arena);
