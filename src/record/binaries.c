#include "record/binaries.h"

#include "base/file.h"
#include "code/elf_file.h"
#include "code/files/finder.h"
#include "record/cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    MAX_ATTEMPTS = 64
};

void binaries_init(struct binaries *binaries, bool uses_cache)
{
    *binaries = (struct binaries){.cache = uses_cache ? build_id_cache_path() : NULL};
}

void binaries_deinit(struct binaries *binaries)
{
    vector_each(binary, &binaries->all) {
        free(binary->path);
        free(binary->cached_path);
        close_variable(&binary->file);
        close_variable(&binary->debug_file);
    }
    map_deinit(&binaries->all);
    free(binaries->cache);
}

static struct build_id build_id_at(const char *path)
{
    struct elf_file *file = elf_file_open(path);
    struct build_id id = build_id_from(file ? file->build_id : (struct bytes){0});
    elf_file_close(file);
    return id;
}

static bool is_build(const char *path, const struct build_id *wanted)
{
    struct build_id found = build_id_at(path);
    return build_id_equals(&found, wanted);
}

// Overlays and subvolumes show another device than the kernel reports, so only inodes are compared.
static int open_if_same(const struct root *root, const char *path, const struct binary_key *key)
{
    struct stat status;
    int file = root_open(root, path, true, &status);
    if (file < 0 || (key->build_id.size ? is_build(descriptor_path(file).text, &key->build_id)
                                        : status.st_ino == key->inode))
        return file;
    close(file);
    return -1;
}

// The kernel's records give the path from the process's root, and /proc/PID/maps from ours.
static int open_mapped(const char *path, const struct binary_key *key, const struct root *root,
                       int32_t pid)
{
    SCOPED_FREE char *program = string_format("/proc/%d/exe", pid); // there even when deleted
    int file = open_if_same(root, path, key);
    if (file < 0 && root->is_foreign)
        file = open_if_same(&(struct root){0}, path, key);
    return file < 0 ? open_if_same(&(struct root){0}, program, key) : file;
}

static struct binary *entry_for(struct binaries *binaries, const struct perf_mmap *mmap)
{
    struct binary_key key = {mmap->build_id};
    if (!key.build_id.size)
        key = (struct binary_key){{{0}}, mmap->device_major, mmap->device_minor, mmap->inode};
    struct binary *binary = map_entry(&binaries->all, key);
    if (!binary->path) {
        binary->path = string_copy(mmap->path.data, mmap->path.size);
        binary->file = binary->debug_file = -1;
    }
    return binary;
}

static void name_copy(const struct binaries *binaries, struct binary *binary, int file)
{
    struct stat status;
    int own = open_if_same(&(struct root){0}, binary->path, &binary->key);
    close_variable(&own);
    if (own >= 0 || !binaries->cache || binary->cached_path || fstat(file, &status) != 0)
        return;
    binary->cached_path =
        string_format("%s/containers/%" PRIx64 "-%" PRIx64 "-%llx.%lx%s", binaries->cache,
                      (uint64_t)status.st_dev, binary->key.inode, (long long)status.st_mtim.tv_sec,
                      status.st_mtim.tv_nsec, binary->path);
    binary->file = fcntl(file, F_DUPFD_CLOEXEC, 0);
}

uint32_t binaries_add(struct binaries *binaries, const struct root *root, struct perf_mmap *mmap)
{
    struct binary *binary = entry_for(binaries, mmap);
    if (mmap->build_id.size)
        return vector_index(&binaries->all, binary);

    // The kernel gives none before Linux 5.12, nor when the file's first page is not in memory.
    SCOPED_FREE char *path = string_copy(mmap->path.data, mmap->path.size);
    SCOPED_CLOSE int file = open_mapped(path, &binary->key, root, mmap->pid);
    if (file >= 0)
        mmap->build_id = build_id_at(descriptor_path(file).text);
    if (mmap->build_id.size)
        binary = entry_for(binaries, mmap);
    else if (file >= 0 && root->is_foreign)
        name_copy(binaries, binary, file);
    if (binary->cached_path && root->is_foreign)
        *mmap = (struct perf_mmap){
            mmap->pid,         mmap->start,           mmap->size,
            mmap->file_offset, .is_executable = true, .path = bytes_of_text(binary->cached_path)};
    return vector_index(&binaries->all, binary);
}

static void keep_binary(const struct binaries *binaries, struct binary *binary, bool may_copy)
{
    if (binary->cached_path) {
        binary->is_kept |= access(binary->cached_path, F_OK) == 0 ||
                           cache_keep(&binary->file, binary->cached_path, may_copy);
    } else if (binary->file >= 0 || binary->debug_file >= 0) {
        SCOPED_FREE char *code = cache_member_path(binaries->cache, &binary->key.build_id, "/elf");
        SCOPED_FREE char *debug =
            cache_member_path(binaries->cache, &binary->key.build_id, "/debug");
        cache_add_entry(binaries->cache, &binary->key.build_id, binary->path);
        binary->is_kept |= cache_keep(&binary->file, code, may_copy);
        cache_keep(&binary->debug_file, debug, may_copy);
    }
}

static void hold(const struct binaries *binaries, struct binary *binary, const struct root *root,
                 int32_t pid)
{
    SCOPED_FREE char *cached = cache_member_path(binaries->cache, &binary->key.build_id, "/elf");
    binary->is_kept = is_build(cached, &binary->key.build_id);
    if (binary->is_kept)
        return;
    binary->file = open_mapped(binary->path, &binary->key, root, pid);
    binary->is_in_container = root->is_foreign;
    if (root->is_foreign && binary->debug_file < 0) {
        struct build_id_text id = build_id_text(&binary->key.build_id);
        SCOPED_FREE char *debug =
            string_format("/usr/lib/debug/.build-id/%.2s/%s.debug", id.hex, id.hex + 2);
        binary->debug_file = open_if_same(root, debug, &binary->key);
    }
}

void binaries_hit(struct binaries *binaries, uint32_t number, const struct root *root, int32_t pid)
{
    struct binary *binary = &binaries->all.items[number];
    // A process may be gone before it is looked at, and then a later one has to serve.
    if (binary->is_kept || binary->last_hitter == pid || binary->attempts == MAX_ATTEMPTS ||
        !binaries->cache)
        return;
    binary->last_hitter = pid;
    binary->attempts++;
    if (binary->key.build_id.size && binary->file < 0) {
        hold(binaries, binary, root, pid);
        keep_binary(binaries, binary, false);
    } else if (binary->cached_path) {
        keep_binary(binaries, binary, false);
    }
}

const char *binaries_finish(struct binaries *binaries)
{
    const char *missed = NULL;
    vector_each(binary, &binaries->all) {
        if (binary->attempts)
            keep_binary(binaries, binary, true);
        if (binary->attempts && !binary->is_kept &&
            (binary->is_in_container || binary->cached_path))
            missed = binary->path;
    }
    return missed;
}
