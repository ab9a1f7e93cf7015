#include "record/binaries.h"

#include "base/file.h"
#include "base/text.h"
#include "code/files/same_build.h"
#include "record/cache.h"
#include "record/process.h"
#include "record/refusal.h"
#include "record/system.h"

#include <errno.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
    MAX_ATTEMPTS = 64,
    MAX_HELD = 512,      // a busy machine maps many more files than samples hit
    MAX_CONTENTS = 32768 // half of the mappings that Linux allows a process
};

void binaries_init(struct binaries *binaries, const struct record_request *request)
{
    *binaries =
        (struct binaries){.cache_writer.cache = request->skips_cache ? NULL : build_id_cache_path(),
                          .uses_cache = !request->skips_cache,
                          .may_read_memory = !request->saves_no_code,
                          .may_read_others = request->saves_all_code};
}

void binaries_deinit(struct binaries *binaries)
{
    cache_writer_deinit(&binaries->cache_writer);
    vector_each(file, &binaries->files) {
        if (!file->binary->is_submitted)
            close_variable(&file->binary->job.file.descriptor);
        map_deinit(&file->binary->hits);
        file_unmap(&file->binary->content);
        free(file->binary);
    }
    map_deinit(&binaries->files);
    map_deinit(&binaries->mapped);
    string_pool_deinit(&binaries->paths);
}

// Takes over the descriptor.
static struct binary *binary_of(struct binaries *binaries, struct backing_file file,
                                const char *path, bool must_hold)
{
    struct binary **entry =
        &map_entry(&binaries->files, (struct binary_key){file_stamp(&file.status), file.start})
             ->binary;
    if (!*entry) {
        *entry = allocate(1, sizeof **entry);
        (*entry)->job = (struct cache_job){.path = path, .file = file, .debug_file = -1};
        (*entry)->job.file.descriptor = -1;
    }
    struct binary *binary = *entry;
    if (!binary->is_submitted && binary->job.file.descriptor < 0 &&
        (must_hold || binaries->held_count < MAX_HELD)) {
        binary->job.file.descriptor = file.descriptor;
        binaries->held_count++;
    } else {
        close(file.descriptor);
    }
    return binary;
}

// One build can have many inodes, as in containers of one image, and stripping it or making room in
// it changes its size. Without a build-id it must be the same file, though it may be unlinked
// since.
static bool is_same_build(const struct backing_file *known, const struct backing_file *file)
{
    if (file->build_id.size)
        return build_id_equals(&known->build_id, &file->build_id) &&
               (known->is_rebuilt || known->status.st_size == file->status.st_size);
    return file_stamp(&known->status) == file_stamp(&file->status) ||
           (file_is_same(&known->status, &file->status) && !file->status.st_nlink &&
            nanoseconds_of(known->status.st_mtim) == nanoseconds_of(file->status.st_mtim));
}

static struct mapped_binary *entry_for(struct binaries *binaries, const struct perf_mmap *mmap)
{
    const char *path =
        string_pool_add(&binaries->paths, (const char *)mmap->path.data, mmap->path.size);
    return map_entry(&binaries->mapped, mapping_key_of(mmap, path));
}

// Where one path held several files, as when `cp` overwrites a program between two runs, the later
// ones count as later generations of their inode.
static struct mapped_binary *entry_for_file(struct binaries *binaries, struct perf_mmap *mmap,
                                            const struct backing_file *file)
{
    const struct stat *status = &file->status;
    for (;; mmap->generation++) {
        struct mapped_binary *mapped = entry_for(binaries, mmap);
        bool is_lost = !mapped->binary && !mmap->build_id.size && mapped->attempts;
        if (mapped->binary ? is_same_build(&mapped->binary->job.file, file) : !is_lost)
            return mapped;
        if (mmap->build_id.size) {
            mmap->build_id = (struct build_id){0};
            mmap->device_major = major(status->st_dev);
            mmap->device_minor = minor(status->st_dev);
            mmap->inode = status->st_ino;
        }
    }
}

// Some JITs map a memfd or a deleted file twice, to write their code and to run it.
static bool may_be_generated(const struct mapping_key *key)
{
    return !key->build_id.size && text_ends_with(key->path, DELETED_SUFFIX);
}

// The owner is looked up anew, since a server changes it after it has started.
static bool may_copy_from(const struct binaries *binaries, struct mapped_binary *mapped,
                          int32_t pid)
{
    struct live_process process = {pid, .owner = getuid()};
    process_inspect(&process);
    root_deinit(&process.root);
    bool may_copy = binaries->may_read_others || is_own_user(process.owner);
    mapped->is_withheld |= !may_copy;
    return may_copy;
}

// A memfd is a process's memory too, and like generated code it can hold its user's data.
static struct backing_file open_file(const struct binaries *binaries, struct mapped_binary *mapped,
                                     const struct perf_mmap *mmap, const struct root *root,
                                     uint64_t time, bool may_rebuild)
{
    if (text_starts_with(mapped->key.path, "/memfd:") &&
        !may_copy_from(binaries, mapped, mmap->pid))
        return (struct backing_file){.descriptor = -1};
    struct backing_file file = backing_file_open(mmap, root, time);
    if (file.descriptor < 0 && !file.is_not_elf && may_rebuild && binaries->may_read_memory &&
        may_copy_from(binaries, mapped, mmap->pid))
        return backing_file_rebuild(mmap);
    return file;
}

uint32_t binaries_add(struct binaries *binaries, const struct root *root, struct perf_mmap *mmap,
                      uint64_t time)
{
    struct mapped_binary *mapped = entry_for(binaries, mmap);
    bool is_doubtful = may_be_generated(&mapped->key);
    if (is_doubtful && mapped->is_not_elf)
        return NO_ID;
    struct backing_file file =
        open_file(binaries, mapped, mmap, root, time, is_doubtful && !mapped->binary);
    mapped->is_not_elf = file.is_not_elf;
    if (file.descriptor < 0)
        return is_doubtful && !mapped->binary ? NO_ID : vector_index(&binaries->mapped, mapped);

    // The kernel gives none before Linux 5.12, nor when the file's first page is not in memory.
    if (!mmap->build_id.size)
        mmap->build_id = file.build_id;
    mapped = entry_for_file(binaries, mmap, &file);
    if (mapped->binary && mapped->binary->is_submitted)
        close(file.descriptor);
    else
        mapped->binary = binary_of(binaries, file, mapped->key.path, file.is_rebuilt);
    return vector_index(&binaries->mapped, mapped);
}

static bool is_at_hand(const struct binary *binary)
{
    return binary && (binary->is_submitted || binary->job.file.descriptor >= 0);
}

static void look_again(struct binaries *binaries, struct mapped_binary *mapped,
                       const struct root *root, int32_t pid, runtime_address address)
{
    const struct mapping_key *key = &mapped->key;
    struct perf_mmap mmap = {.pid = pid,
                             .start = address,
                             .file_offset = key->file_offset,
                             .inode = key->inode,
                             .build_id = key->build_id,
                             .path = bytes_of_text(key->path)};
    // Without a build-id or an earlier stamp, the file at the path may have been written since.
    const uint64_t at_boot = 1;
    struct backing_file file = open_file(binaries, mapped, &mmap, root,
                                         mapped->binary || key->build_id.size ? 0 : at_boot, true);
    if (file.descriptor < 0)
        return;
    if (!mapped->binary || file.is_rebuilt || is_same_build(&mapped->binary->job.file, &file))
        mapped->binary = binary_of(binaries, file, key->path, true);
    else
        close(file.descriptor);
}

static int open_containers_debug_file(const struct root *root, const struct build_id *id)
{
    struct build_id_text text = build_id_text(id);
    SCOPED_FREE char *path =
        string_format("/usr/lib/debug/.build-id/%.2s/%s.debug", text.hex, text.hex + 2);
    struct stat status;
    return root->is_foreign && id->size ? root_open(root, path, true, &status) : -1;
}

void binaries_need(struct binaries *binaries, uint32_t number, const struct root *root, int32_t pid,
                   runtime_address address)
{
    struct mapped_binary *mapped = &binaries->mapped.items[number];
    // A process may be gone before it is looked at, and then a later one has to serve.
    if (mapped->last_hitter == pid || mapped->attempts == MAX_ATTEMPTS || mapped->is_not_elf)
        return;
    mapped->last_hitter = pid;
    mapped->attempts++;
    if (!is_at_hand(mapped->binary))
        look_again(binaries, mapped, root, pid, address);
    struct binary *binary = mapped->binary;
    if (!is_at_hand(binary) || binary->is_submitted)
        return;
    binary->is_submitted = true;
    binary->is_in_container = root->is_foreign;
    binary->job.debug_file = open_containers_debug_file(root, &binary->job.file.build_id);
    binaries->held_count--;
    cache_writer_add(&binaries->cache_writer, &binary->job);
}

const struct binary *binaries_map(struct binaries *binaries, uint32_t number,
                                  const struct root *root, int32_t pid, runtime_address address)
{
    struct mapped_binary *mapped = &binaries->mapped.items[number];
    if (mapped->binary && mapped->binary->content.bytes.size)
        return mapped->binary;
    if (!is_at_hand(mapped->binary) && !mapped->is_not_elf)
        look_again(binaries, mapped, root, pid, address);
    struct binary *binary = mapped->binary;
    if (is_at_hand(binary) && !binary->is_submitted && !binary->content.bytes.size &&
        binaries->content_count < MAX_CONTENTS)
        binaries->content_count +=
            file_map_descriptor(binary->job.file.descriptor, &binary->content);
    return binary && binary->content.bytes.size ? binary : NULL;
}

void binaries_count(struct binaries *binaries, uint32_t number, image_offset offset)
{
    struct binary *binary = binaries->mapped.items[number].binary;
    if (binary && binaries->cache_writer.cache)
        offset_counts_add(&binary->hits, offset - binary->job.file.start);
}

static void carry(struct mapped_binary *mapped, struct fingerprint fingerprint,
                  struct carried_writer *writer)
{
    mapped->is_carried = true;
    carried_write_build(writer, &mapped->key, &fingerprint,
                        mapped->binary ? mapped->binary->job.file.start : 0);
}

void binaries_carry(struct binaries *binaries, struct carried_writer *writer)
{
    vector_each(mapped, &binaries->mapped) {
        if (!mapped->is_carried && mapped->binary && mapped->binary->job.is_done)
            carry(mapped, mapped->binary->job.fingerprint, writer);
    }
}

static void warn_of_cache(const struct binaries *binaries, int failure, record_warning *warn)
{
    const char *cache = binaries->cache_writer.cache;
    warn_format(warn,
                "%s: %s, so the sampled binaries are not all kept, and a rebuild can leave this "
                "recording without names; set PERF_BUILDID_DIR to another folder%s",
                cache ? cache : "no build-id cache", cache ? strerror(failure) : "HOME is not set",
                failure == ENOSPC || failure == EDQUOT ? ", or see `hotloop cache`" : "");
}

void binaries_finish(struct binaries *binaries, struct carried_writer *writer, record_warning *warn)
{
    cache_writer_finish(&binaries->cache_writer);
    binaries_carry(binaries, writer);
    const struct mapped_binary *missed = NULL;
    const char *cache = binaries->cache_writer.cache;
    vector_each(mapped, &binaries->mapped) {
        if (mapped->attempts && !mapped->is_carried) {
            const struct binary *binary = mapped->binary;
            carry(mapped, (struct fingerprint){binary ? file_stamp(&binary->job.file.status) : 1},
                  writer);
        }
        if (mapped->attempts && !(mapped->binary && mapped->binary->job.fingerprint.content))
            missed = mapped;
    }
    int failure = 0;
    vector_each(file, &binaries->files) {
        const struct binary *binary = file->binary;
        if (binary->job.failure)
            failure = binary->job.failure;
        else if (cache && binary->job.fingerprint.content && !binary->is_in_container)
            hot_source_keep(cache, binary->job.path, &binary->job.fingerprint, &binary->hits,
                            writer);
    }
    if (failure || (binaries->uses_cache && !cache))
        warn_of_cache(binaries, failure, warn);
    else if (missed && cache && missed->is_withheld)
        warn_format(warn,
                    "%s is not kept: it is in the memory of another user's process; give "
                    "--save-all-code to keep it",
                    missed->key.path);
    else if (missed && cache)
        warn_format(warn,
                    "%s was gone or changed before it could be kept; if its code has no names, "
                    "put that build under --symfs DIR when reading",
                    missed->key.path);
}
