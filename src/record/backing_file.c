#include "record/backing_file.h"

#include "base/file.h"
#include "code/elf/elf_file.h"
#include "format/loaded_elf.h"
#include "format/process_maps.h"
#include "record/system.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SMALLEST_PAGE = 4096,
    FARTHEST_HEADER = 64 << 20 // before the code of a library in a zip
};

static const struct backing_file not_found = {.descriptor = -1};

static struct build_id build_id_in_notes(Elf *elf, uint64_t offset, uint64_t size,
                                         uint64_t alignment)
{
    const Elf_Data *notes = elf_getdata_rawchunk(elf, (int64_t)offset, size, ELF_T_BYTE);
    struct bytes bytes = notes ? (struct bytes){notes->d_buf, notes->d_size} : (struct bytes){0};
    return build_id_from(elf_notes_build_id(bytes, false, alignment));
}

// Reads, where elf_file_open maps: a mapped file that `cp` truncates would end the recording.
static struct build_id build_id_of(int descriptor)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    struct build_id id = {0};
    GElf_Phdr segment;
    for (int i = 0; !id.size && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_NOTE)
            id = build_id_in_notes(elf, segment.p_offset, segment.p_filesz, segment.p_align);
    }
    GElf_Shdr section;
    for (size_t i = 1; !id.size && gelf_getshdr(elf_getscn(elf, i), &section); i++) {
        if (section.sh_type == SHT_NOTE)
            id = build_id_in_notes(elf, section.sh_offset, section.sh_size, section.sh_addralign);
    }
    elf_end(elf);
    return id;
}

struct build_id build_id_at(const char *path)
{
    struct stat status;
    SCOPED_CLOSE int descriptor = file_open_regular(path, &status);
    return descriptor >= 0 ? build_id_of(descriptor) : (struct build_id){0};
}

static bool has_magic(int descriptor, uint64_t offset, const char magic[SELFMAG])
{
    char found[SELFMAG];
    return file_read_at(descriptor, offset, found, SELFMAG) && memcmp(found, magic, SELFMAG) == 0;
}

// A library that is mapped straight from a zip is stored uncompressed, at the start of a page.
static bool find_member(int descriptor, uint64_t mapped_offset, uint64_t *start)
{
    if (!has_magic(descriptor, 0, "PK\3\4"))
        return false;
    for (uint64_t back = 0; back < MINIMUM(mapped_offset, FARTHEST_HEADER); back += SMALLEST_PAGE) {
        *start = mapped_offset - back;
        if (has_magic(descriptor, *start, ELFMAG))
            return true;
    }
    return false;
}

// Takes over the descriptor. Overlays and subvolumes show another device than the kernel reports,
// so only inodes are compared.
static struct backing_file check(int descriptor, const struct perf_mmap *mmap, bool knows_inode)
{
    struct backing_file file = {descriptor};
    if (descriptor < 0)
        return not_found;
    fstat(descriptor, &file.status);
    bool is_elf = has_magic(descriptor, 0, ELFMAG);
    if (is_elf)
        file.build_id = build_id_of(descriptor);
    bool is_same = (!knows_inode || file.status.st_ino == mmap->inode) &&
                   (!mmap->build_id.size || build_id_equals(&file.build_id, &mmap->build_id));
    if (is_same && (is_elf || find_member(descriptor, mmap->file_offset, &file.start)))
        return file;
    close(descriptor);
    return (struct backing_file){.descriptor = -1, .is_not_elf = is_same};
}

static bool is_settled(const struct backing_file *file)
{
    return file->descriptor >= 0 || file->is_not_elf;
}

static struct backing_file open_at(const struct root *root, const char *path,
                                   const struct perf_mmap *mmap)
{
    struct stat status;
    return check(root_open(root, path, true, &status), mmap, mmap->inode);
}

// The mapping as the process has it now, and where the start of its file is mapped. The caller has
// yet to check that the build is the same.
static bool find_in_process(const struct perf_mmap *mmap, struct perf_mmap *now,
                            runtime_address *base)
{
    SCOPED_BUFFER struct buffer text = {0};
    read_text(&text, "/proc/%d/maps", mmap->pid);
    struct perf_mmap first = {0};
    *now = (struct perf_mmap){mmap->pid};
    for (char *rest = text.items; process_maps_next(&rest, now);) {
        if (!now->file_offset && now->inode)
            first = *now;
        if (mmap->start - now->start >= now->size)
            continue;
        *base = first.inode == now->inode ? first.start : 0;
        now->path = (struct bytes){0};
        now->build_id = mmap->build_id;
        return now->inode && (!mmap->inode || now->inode == mmap->inode);
    }
    return false;
}

// A memfd is usually still open, and so is many a file that was unlinked.
static struct backing_file open_among_descriptors(const struct perf_mmap *now)
{
    SCOPED_FREE char *folder_path = string_format("/proc/%d/fd", now->pid);
    DIR *folder = opendir(folder_path);
    struct backing_file file = not_found;
    for (const struct dirent *entry; folder && !is_settled(&file) && (entry = readdir(folder));) {
        SCOPED_FREE char *path = string_format("%s/%s", folder_path, entry->d_name);
        struct stat status;
        if (stat(path, &status) == 0 && status.st_ino == now->inode)
            file = open_at(&(struct root){0}, path, now);
    }
    if (folder)
        closedir(folder);
    return file;
}

static struct backing_file open_through_process(const struct perf_mmap *mmap)
{
    struct perf_mmap now;
    runtime_address base = 0;
    if (!find_in_process(mmap, &now, &base))
        return not_found;
    SCOPED_FREE char *mapped = string_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, now.pid,
                                             now.start, now.start + now.size);
    SCOPED_FREE char *program = string_format("/proc/%d/exe", now.pid);
    struct backing_file file = open_at(&(struct root){0}, mapped, &now);
    if (!is_settled(&file))
        file = open_at(&(struct root){0}, program, &now);
    return is_settled(&file) ? file : open_among_descriptors(&now);
}

// The records come some milliseconds late, in which a short program can end and be overwritten.
// A file server's clock may be ahead, so a change that has yet to come counts as none.
static bool changed_since(const struct stat *status, uint64_t time)
{
    uint64_t now = clock_now(CLOCK_REALTIME), changed = nanoseconds_of(status->st_ctim);
    return time && changed <= now && now - changed < monotonic_time() - time;
}

struct backing_file backing_file_open(const struct perf_mmap *mmap, const struct root *root,
                                      uint64_t time)
{
    // The kernel's records give the path from the process's root, and /proc/PID/maps from ours.
    SCOPED_FREE char *path = string_copy(mmap->path.data, mmap->path.size);
    struct backing_file file = open_at(root, path, mmap);
    if (!is_settled(&file) && root->is_foreign)
        file = open_at(&(struct root){0}, path, mmap);
    if (!is_settled(&file))
        return open_through_process(mmap);
    if (file.descriptor < 0 || !changed_since(&file.status, time))
        return file;
    // The file that a process still maps is the right one; else only a build-id vouches for it.
    struct backing_file mapped = open_through_process(mmap);
    struct perf_mmap now;
    runtime_address base = 0;
    if (!is_settled(&mapped) && (mmap->build_id.size || find_in_process(mmap, &now, &base)))
        return file;
    close(file.descriptor);
    return mapped;
}

static bool read_memory(void *context, runtime_address address, void *data, size_t size)
{
    return file_read_at(*(const int *)context, address, data, size);
}

struct backing_file backing_file_rebuild(const struct perf_mmap *mmap)
{
    struct perf_mmap now;
    runtime_address base = 0;
    if (!find_in_process(mmap, &now, &base) || !base)
        return not_found;
    SCOPED_CLOSE int memory = open_task_memory(mmap->pid);
    SCOPED_BUFFER struct buffer content = {0};
    if (!loaded_elf_rebuild(read_memory, &memory, base, &content))
        return not_found;
    SCOPED_CLOSE int copy = memfd_create("rebuilt", MFD_CLOEXEC);
    if (!file_write_all(copy, content.items, content.count))
        return not_found;
    struct backing_file file = check(fcntl(copy, F_DUPFD_CLOEXEC, 0), mmap, false);
    file.is_rebuilt = true;
    return file;
}
