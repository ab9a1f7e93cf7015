// Whether the file at a recorded path is still the one that ran.
//
// A fingerprint from `hotloop record` settles it. Else a build-id does, unless the file changed
// before that was read or has another layout. Many recordings have neither (pipes, -z, -B, a killed
// recorder), and then the file is accepted unless a mismatch is found.
#pragma once

#include "code/elf/elf_file.h"
#include "code/files/debuginfod.h"
#include "code/files/origin.h"

// What the kernel adds to the path of a file that was unlinked before it was recorded.
#define DELETED_SUFFIX " (deleted)"

enum verdict {
    SAME_BUILD,
    OTHER_BUILD_ID,
    OTHER_CODE, // under the same build-id: one of the two was patched
    OTHER_ARCHITECTURE,
    REPLACED,           // or written to, since the recording
    REPLACED_MEANWHILE, // during the recording, so that the recorded build-id is the successor's
    OTHER_HOSTS_SYSTEM, // part of this machine's system, where the recording is another's
};

// `is_chosen` says that the user pointed to the file, so that it may be a copy.
enum verdict judge_build(const struct image_origin *origin, const struct elf_file *file,
                         bool is_chosen);

// Whether the mapping's offsets hold in a file of the right build-id and, in the role of code, lead
// to the instructions that ran.
bool fits_mapping(const struct image_origin *origin, const struct elf_file *file,
                  enum file_role role);

// Whether a path is in a folder that packages are installed to.
bool is_system_path(const char *path);

// Whether this is the very file that was mapped, as it was then.
bool is_mapped_file(const struct image_origin *origin, const struct elf_file *file);

// Each gives the benefit of the doubt where the recording does not say.
bool host_could_run(const struct host *host, struct architecture file);
bool was_written_since(const struct host *host, const struct elf_file *file);

// By name and release. Both are false where the recording does not say.
bool host_runs_this_kernel(const struct host *host);
bool host_has_other_kernel_release(const struct host *host);
