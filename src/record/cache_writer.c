#include "record/cache_writer.h"

#include "base/clock.h"
#include "base/file.h"
#include "record/cache.h"

#include <errno.h>
#include <unistd.h>

// Up to the end of its section headers or, if that is later, of a section or segment.
static uint64_t size_of_member(const struct elf_file *file)
{
    GElf_Ehdr header = {0};
    gelf_getehdr(file->elf, &header);
    uint64_t size = saturating_add(header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize);
    vector_each(segment, &file->segments)
        size = MAXIMUM(size, saturating_add(segment->offset, segment->size));
    vector_each(section, &file->sections) {
        if (section->bytes.size)
            size = MAXIMUM(size, section->bytes.data - file->bytes.data + section->bytes.size);
    }
    return MINIMUM(size, file->bytes.size);
}

static struct fingerprint take_fingerprint(const struct backing_file *backing,
                                           struct elf_extent *extent)
{
    struct fingerprint fingerprint = {.stamp = file_stamp(&backing->status),
                                      .modified = nanoseconds_of(backing->status.st_mtim)};
    SCOPED(file_unmap) struct mapped_file whole = {0};
    struct elf_file *file = file_map_descriptor(backing->descriptor, &whole)
                                ? elf_file_over("", bytes_from(whole.bytes, backing->start))
                                : NULL;
    if (!file)
        return fingerprint;
    *extent = (struct elf_extent){.descriptor = backing->descriptor,
                                  .start = backing->start,
                                  .size = backing->start ? size_of_member(file) : whole.bytes.size};
    fingerprint.code = checksum_of_code(file, *extent);
    fingerprint.content = checksum_of_content(file, *extent, fingerprint.code);
    fingerprint.link_bias = elf_file_link_bias(file);
    elf_file_close(file);
    return fingerprint;
}

// Unlinking a file changes its stamp too, and does no harm.
static bool was_written(const struct backing_file *file)
{
    struct stat now;
    return fstat(file->descriptor, &now) != 0 || now.st_size != file->status.st_size ||
           nanoseconds_of(now.st_mtim) != nanoseconds_of(file->status.st_mtim);
}

// perf's own entry is a hard link to a file that ran, and so changes when that is overwritten.
static bool may_be_overwritten(const struct stat *entry, const char *copy)
{
    struct stat own;
    return entry->st_nlink > 1 && stat(copy, &own) == 0 && entry->st_size == own.st_size &&
           !file_is_same(entry, &own);
}

// perf has room for one file of each build-id. An entry that perf made gets a copy of its own, so
// that it is pruned on its own. hotloop reads none of this, so a failure here is passed over.
static void share_with_perf(const char *cache, const struct cache_job *job, const char *copy,
                            struct elf_extent extent)
{
    const struct build_id *id = &job->file.build_id;
    if (!id->size || job->file.is_rebuilt || !cache_add_perf_entry(cache, id, job->path))
        return;
    SCOPED_FREE char *code = cache_member_path(cache, id, "/elf");
    struct build_id present = build_id_at(code);
    struct stat status;
    if (stat(code, &status) != 0)
        link(copy, code);
    else if (!build_id_equals(&present, id) || may_be_overwritten(&status, copy))
        cache_copy(extent, job->file.status.st_mtim, code);
    SCOPED_FREE char *debug = cache_member_path(cache, id, "/debug");
    if (job->debug_file >= 0 && access(debug, F_OK) != 0 && fstat(job->debug_file, &status) == 0)
        cache_copy((struct elf_extent){.descriptor = job->debug_file, .size = status.st_size},
                   status.st_mtim, debug);
}

static void keep(const char *cache, struct cache_job *job, struct elf_extent extent)
{
    SCOPED_CACHE_OWNER(cache);
    struct bytes path = bytes_of_text(job->path);
    SCOPED_FREE char *copy = cache_build_path(cache, job->fingerprint.content, "/elf");
    SCOPED_FREE char *label =
        cache_item_path(cache, job->fingerprint.content, CACHE_PATHS, checksum_of_bytes(path));
    struct stat status;
    bool is_there = stat(copy, &status) == 0 && (uint64_t)status.st_size == extent.size;
    if (!cache_write(path, label) ||
        !(is_there || cache_copy(extent, job->file.status.st_mtim, copy)))
        job->failure = errno;
    else if (!is_there && was_written(&job->file))
        unlink(copy);
    else
        share_with_perf(cache, job, copy, extent);
}

static void run_job(const char *cache, struct cache_job *job)
{
    struct elf_extent extent = {0};
    job->fingerprint = take_fingerprint(&job->file, &extent);
    if (!job->fingerprint.content || was_written(&job->file))
        job->fingerprint = (struct fingerprint){job->fingerprint.stamp};
    else if (cache)
        keep(cache, job, extent);
    close_variable(&job->file.descriptor);
    close_variable(&job->debug_file);
    job->is_done = true;
}

// NULL when there will be no more.
static struct cache_job *wait_for_job(struct cache_writer *writer, size_t number)
{
    pthread_mutex_lock(&writer->lock);
    while (number == writer->jobs.count && !writer->is_ending)
        pthread_cond_wait(&writer->has_news, &writer->lock);
    struct cache_job *job = number < writer->jobs.count ? writer->jobs.items[number] : NULL;
    pthread_mutex_unlock(&writer->lock);
    return job;
}

static void *run_jobs(void *context)
{
    struct cache_writer *writer = context;
    size_t number = 0;
    for (struct cache_job *job; (job = wait_for_job(writer, number)); number++)
        run_job(writer->cache, job);
    return NULL;
}

void cache_writer_add(struct cache_writer *writer, struct cache_job *job)
{
    if (!writer->has_thread)
        writer->has_thread = pthread_create(&writer->thread, NULL, run_jobs, writer) == 0;
    if (!writer->has_thread)
        return run_job(writer->cache, job);
    pthread_mutex_lock(&writer->lock);
    vector_push(&writer->jobs, job);
    pthread_cond_signal(&writer->has_news);
    pthread_mutex_unlock(&writer->lock);
}

void cache_writer_finish(struct cache_writer *writer)
{
    if (!writer->has_thread)
        return;
    pthread_mutex_lock(&writer->lock);
    writer->is_ending = true;
    pthread_cond_signal(&writer->has_news);
    pthread_mutex_unlock(&writer->lock);
    pthread_join(writer->thread, NULL);
    writer->has_thread = false;
}

void cache_writer_deinit(struct cache_writer *writer)
{
    cache_writer_finish(writer);
    vector_deinit(&writer->jobs);
    free(writer->cache);
}
