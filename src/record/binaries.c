#include "record/binaries.h"

#include "base/file.h"
#include "code/elf_file.h"
#include "code/files/finder.h"
#include "record/system.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/sendfile.h>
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
static int open_mapped(const struct binary *binary, const struct root *root, int32_t pid)
{
    SCOPED_FREE char *program = string_format("/proc/%d/exe", pid); // there even when deleted
    int file = open_if_same(root, binary->path, &binary->key);
    if (file < 0 && root->is_foreign)
        file = open_if_same(&(struct root){0}, binary->path, &binary->key);
    return file < 0 ? open_if_same(&(struct root){0}, program, &binary->key) : file;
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
    struct binary named = {binary->key, string_copy(mmap->path.data, mmap->path.size)};
    SCOPED_CLOSE int file = open_mapped(&named, root, mmap->pid);
    free(named.path);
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

static void make_folders_for(const char *path)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        SCOPED_FREE char *folder = string_copy(path, slash - path);
        mkdir(folder, S_IRWXU);
    }
}

static bool copy_file(int file, const char *path)
{
    SCOPED_FREE char *temporary = string_format("%s.XXXXXX", path);
    SCOPED_CLOSE int copy = mkostemp(temporary, O_CLOEXEC);
    if (copy < 0)
        return false;
    ssize_t sent = 0;
    while ((sent = sendfile(copy, file, NULL, INT32_MAX)) > 0)
        ;
    if (sent == 0 && rename(temporary, path) == 0)
        return true;
    unlink(temporary);
    return false;
}

// A link would keep a set-id program's privileges alive after its package mended it.
static bool link_file(int file, const char *path)
{
    struct stat status;
    return fstat(file, &status) == 0 && !(status.st_mode & (S_ISUID | S_ISGID)) &&
           linkat(AT_FDCWD, descriptor_path(file).text, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

// Closes the file once it is there.
static bool keep(int *file, const char *path, bool may_copy)
{
    if (*file < 0)
        return false;
    make_folders_for(path);
    unlink(path); // a link, whose file was since overwritten by another build
    if (!link_file(*file, path) && !(may_copy && copy_file(*file, path)))
        return false;
    close(*file);
    *file = -1;
    return true;
}

// As in perf, CACHE/.build-id/ab/cdef is a link to the folder CACHE/PATH/abcdef.
static char *cache_entry(const struct binaries *binaries, const struct binary *binary,
                         const char *member)
{
    struct build_id_text id = build_id_text(&binary->key.build_id);
    return string_format("%s/.build-id/%.2s/%s%s", binaries->cache, id.hex, id.hex + 2, member);
}

static void make_cache_entry(const struct binaries *binaries, const struct binary *binary)
{
    SCOPED_FREE char *entry = cache_entry(binaries, binary, "");
    if (access(entry, F_OK) == 0)
        return;
    struct build_id_text id = build_id_text(&binary->key.build_id);
    SCOPED_FREE char *folder = string_format("%s%s/%s/", binaries->cache, binary->path, id.hex);
    SCOPED_FREE char *relative = string_format("../..%s/%s", binary->path, id.hex);
    make_folders_for(folder);
    make_folders_for(entry);
    unlink(entry);
    symlink(relative, entry);
}

static void keep_binary(const struct binaries *binaries, struct binary *binary, bool may_copy)
{
    if (binary->cached_path) {
        binary->is_kept |= access(binary->cached_path, F_OK) == 0 ||
                           keep(&binary->file, binary->cached_path, may_copy);
    } else if (binary->file >= 0 || binary->debug_file >= 0) {
        SCOPED_FREE char *code = cache_entry(binaries, binary, "/elf");
        SCOPED_FREE char *debug = cache_entry(binaries, binary, "/debug");
        make_cache_entry(binaries, binary);
        binary->is_kept |= keep(&binary->file, code, may_copy);
        keep(&binary->debug_file, debug, may_copy);
    }
}

static void hold(const struct binaries *binaries, struct binary *binary, const struct root *root,
                 int32_t pid)
{
    SCOPED_FREE char *cached = cache_entry(binaries, binary, "/elf");
    binary->is_kept = is_build(cached, &binary->key.build_id);
    if (binary->is_kept)
        return;
    binary->file = open_mapped(binary, root, pid);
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
