#include "code/files/same_build.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "code/files/finder.h"
#include "code/files/fingerprint.h"

#include <sys/utsname.h>
#ifdef __linux__
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#endif

static bool host_is_this_machine(const struct host *host)
{
    struct utsname system;
    return host->name && uname(&system) == 0 && text_equals(host->name, system.nodename);
}

bool host_has_other_kernel_release(const struct host *host)
{
    struct utsname system;
    return host->kernel_release && uname(&system) == 0 &&
           !text_equals(host->kernel_release, system.release);
}

bool host_runs_this_kernel(const struct host *host)
{
    return host_is_this_machine(host) && host->kernel_release &&
           !host_has_other_kernel_release(host);
}

// One number for a 64-bit architecture and the 32-bit one whose programs it runs.
static uint16_t family_of(uint16_t machine)
{
    switch (machine) {
    case EM_386: return EM_X86_64;
    case EM_ARM: return EM_AARCH64;
    case EM_PPC: return EM_PPC64;
    case EM_SPARC:
    case EM_SPARC32PLUS: return EM_SPARCV9;
    default: return machine;
    }
}

bool host_could_run(const struct host *host, struct architecture file)
{
    struct architecture own = host->architecture;
    return own.machine == EM_NONE || (family_of(own.machine) == family_of(file.machine) &&
                                      (own.is_64_bit || !file.is_64_bit));
}

bool is_system_path(const char *path)
{
    static const char *const folders[] = {"/usr/",   "/bin/",    "/sbin/", "/lib/", "/lib32/",
                                          "/lib64/", "/libx32/", "/opt/",  "/boot/"};
    return TEXT_FITS_ANY(path, text_starts_with, folders);
}

// File systems reuse an inode's number, mostly at once, and count how often. Mappings that perf
// read from /proc have no count.
static bool is_same_generation(const struct elf_file *file, uint64_t recorded)
{
#ifdef __linux__
    struct stat status;
    long generation = 0; // the request names a long, and most file systems write an int
    uint32_t written = 0;
    SCOPED_CLOSE int descriptor = recorded ? file_open_regular(file->path, &status) : -1;
    if (descriptor < 0 || ioctl(descriptor, FS_IOC_GETVERSION, &generation) != 0)
        return true;
    memcpy(&written, &generation, sizeof written);
    return !written || written == (uint32_t)recorded;
#else
    return !recorded || !file->status.st_gen || (uint32_t)file->status.st_gen == (uint32_t)recorded;
#endif
}

bool was_written_since(const struct host *host, const struct elf_file *file)
{
    return host->recorded_by.tv_sec && time_is_later(file->status.st_mtim, host->recorded_by);
}

// Overlays and subvolumes show us another device than the kernel recorded; then inodes say nothing.
static bool is_on_recorded_device(const struct file_identity *identity, const struct elf_file *file)
{
    return identity->inode && identity->device_major == (uint32_t)major(file->status.st_dev) &&
           identity->device_minor == (uint32_t)minor(file->status.st_dev);
}

static bool has_recorded_inode(const struct file_identity *identity, const struct elf_file *file)
{
    return is_on_recorded_device(identity, file) && identity->inode == file->status.st_ino &&
           is_same_generation(file, identity->generation);
}

// Whether `time` lies within the last `span` nanoseconds of the recording.
static bool is_near_end(const struct host *host, struct timespec time, uint64_t span)
{
    return !time_is_later(time, host->recorded_by) &&
           nanoseconds_of(host->recorded_by) - nanoseconds_of(time) < span;
}

// File times are coarse and perf's clock drifts, yet a file may be written just before it runs.
static bool was_written_while_mapped(const struct image_origin *origin, const struct elf_file *file)
{
    uint64_t delay = origin->build_id_delay, doubt = 20 * MILLISECOND + delay / 1000;
    return delay > doubt && is_near_end(origin->host, file->status.st_mtim, delay - doubt);
}

bool is_mapped_file(const struct image_origin *origin, const struct elf_file *file)
{
    return has_recorded_inode(&origin->identity, file) && !was_written_while_mapped(origin, file);
}

// Another inode alone proves nothing: the same build may have been installed again later, or have
// run in a container. The file must also have changed while the recording went on:
//
//     10:00:00   ./app starts
//     10:00:20   make replaces ./app
//     10:01:00   perf ends, and reads the build-id from the new file
static bool took_over_meanwhile(const struct image_origin *origin, const struct elf_file *file)
{
    const uint64_t time_to_finish =
        2 * (uint64_t)SECOND; // from perf's last sample to its last write
    const struct host *host = origin->host;
    if (!origin->build_id_delay || !host_is_this_machine(host))
        return false;
    if (!is_on_recorded_device(&origin->identity, file) ||
        has_recorded_inode(&origin->identity, file))
        return was_written_while_mapped(origin, file);
    uint64_t span = saturating_add(origin->build_id_delay, time_to_finish);
    return is_near_end(host, file->status.st_mtim, span) ||
           is_near_end(host, file->status.st_ctim, span);
}

// With no build-id and no fingerprint, the file is accepted unless one of these shows a mismatch:
//
//     recorded on another machine, at /usr/bin/ls       this machine has its own
//     recorded as inode 12, and now inode 97            it was replaced
//     recorded at 10:00, and modified at 10:05          it was overwritten
static enum verdict judge_identity(const struct image_origin *origin, const struct elf_file *file)
{
    const struct file_identity *identity = &origin->identity;
    const struct host *host = origin->host;
    bool is_same_device = is_on_recorded_device(identity, file);
    bool is_same_file = has_recorded_inode(identity, file);

    // Another machine's own program is at the same path here only if someone copied it.
    if (!is_same_file && host->name && !host_is_this_machine(host))
        return is_system_path(file->path) ? OTHER_HOSTS_SYSTEM : SAME_BUILD;
    bool was_written =
        (identity->inode || origin->is_known_by_date) && was_written_since(host, file);
    return was_written || (is_same_device && !is_same_file) ? REPLACED : SAME_BUILD;
}

static bool has_segment_with_bias(const struct elf_file *file, uint64_t bias)
{
    vector_each(segment, &file->segments) {
        if (segment->address - segment->offset == bias)
            return true;
    }
    return false;
}

// What came from an archive has no path here, and was checked when it went in.
static bool has_checksum(const struct fingerprint *recorded, const struct elf_file *file,
                         bool wants_all_content)
{
    if (!file->status.st_ino || file_stamp(&file->status) == recorded->stamp)
        return true;
    struct stat status;
    SCOPED_CLOSE int descriptor = file_open_regular(file->path, &status);
    struct elf_extent extent = {.descriptor = descriptor, .size = file->bytes.size};
    uint64_t code = checksum_of_code(file, extent);
    return code && code == recorded->code &&
           (!wants_all_content || checksum_of_content(file, extent, code) == recorded->content);
}

// patchelf makes room in a program by moving everything else a page further into the file. Where
// the recording has no fingerprint, a program that is not position-independent shows that by the
// address that it was mapped at.
bool fits_mapping(const struct image_origin *origin, const struct elf_file *file,
                  enum file_role role)
{
    const struct fingerprint *recorded = &origin->fingerprint;
    if (!recorded->content)
        return file->type != ET_EXEC || !origin->load_bias ||
               has_segment_with_bias(file, origin->load_bias);
    return elf_file_link_bias(file) == recorded->link_bias &&
           (role != ROLE_CODE || !file->has_code || has_checksum(recorded, file, false));
}

// Two builds can have the same code under other names, so without a build-id all content counts. A
// file that the user chose may be the unstripped original.
static bool has_fingerprint(const struct image_origin *origin, const struct elf_file *file,
                            bool is_chosen)
{
    return is_chosen ? fits_mapping(origin, file, ROLE_CODE)
                     : has_checksum(&origin->fingerprint, file, true);
}

enum verdict judge_build(const struct image_origin *origin, const struct elf_file *file,
                         bool is_chosen)
{
    if (origin->build_id.size && !elf_file_is_build(file, build_id_bytes(&origin->build_id)))
        return OTHER_BUILD_ID;
    if (origin->build_id.size && !fits_mapping(origin, file, ROLE_CODE))
        return OTHER_CODE;
    if (origin->build_id.size)
        return !is_chosen && took_over_meanwhile(origin, file) ? REPLACED_MEANWHILE : SAME_BUILD;
    if (!host_could_run(origin->host, file->architecture))
        return OTHER_ARCHITECTURE;
    if (origin->fingerprint.stamp && (origin->fingerprint.content || !is_chosen))
        return has_fingerprint(origin, file, is_chosen) ? SAME_BUILD : REPLACED;
    if (is_chosen)
        return SAME_BUILD;
    return text_ends_with(origin->path, DELETED_SUFFIX) ? REPLACED : judge_identity(origin, file);
}
