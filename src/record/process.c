#include "record/process.h"

#include "base/file.h"
#include "base/sort.h"
#include "record/system.h"

#include <sys/uio.h>
#include <unistd.h>

void process_inspect(struct live_process *process)
{
    root_update(&process->root, process->key);
    SCOPED_BUFFER struct buffer text = {0};
    const char *status = read_text(&text, "/proc/%d/status", process->key);
    if (!*status)
        return;
    // The real user, then the effective one.
    char *rest = NULL;
    strtoul(find_field(status, "Uid"), &rest, 10);
    process->owner = strtoul(rest, NULL, 10);

    // One for each pid namespace, from ours inwards.
    process->inner_pid = process->key;
    for (const char *pid = find_field(status, "NStgid"); *pid >= '1' && *pid <= '9';
         pid = rest + (*rest == '\t'))
        process->inner_pid = strtol(pid, &rest, 10);
}

size_t process_read(const struct live_process *process, runtime_address address, void *bytes,
                    size_t size)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in another process
    struct iovec own = {bytes, size}, other = {(void *)(uintptr_t)address, size};
    ssize_t got = process_vm_readv(process->key, &own, 1, &other, 1, 0);
    return MAXIMUM(got, 0);
}

void process_recognise_trampolines(int32_t pid, struct region *region)
{
    if ((region->end - region->start) % TRAMPOLINE_ARENA_SIZE) // neighbours are reported as one
        return;
    SCOPED_CLOSE int memory = open_task_memory(pid);
    uint8_t start[TRAMPOLINE_ARENA_START];
    ssize_t got = pread(memory, start, sizeof start, (off_t)region->start);
    region->trampolines = trampoline_arena_recognise((struct bytes){start, MAXIMUM(got, 0)});
    if (region->trampolines.size)
        region->bias = region->start;
}

static size_t regions_up_to(const struct live_process *process, runtime_address address)
{
    return count_up_to(process->regions.items, process->regions.count, start, address);
}

void process_add_region(struct live_process *process, struct region region)
{
    vector_reserve(&process->regions, process->regions.count + 2);
    struct region *all = process->regions.items, pieces[3];
    size_t first = regions_up_to(process, region.start), count = 0;
    size_t end = regions_up_to(process, region.end - 1);
    first -= first > 0 && all[first - 1].end > region.start;
    if (first < end && all[first].start < region.start) {
        pieces[count] = all[first];
        pieces[count++].end = region.start;
    }
    pieces[count++] = region;
    if (first < end && all[end - 1].end > region.end) {
        pieces[count] = all[end - 1];
        pieces[count++].start = region.end;
    }
    memmove(all + first + count, all + end, (process->regions.count - end) * sizeof *all);
    memcpy(all + first, pieces, count * sizeof *all);
    process->regions.count += count - (end - first);
    process->space_moment = 0;
}

const struct region *process_find_region(const struct live_process *process,
                                         runtime_address address)
{
    size_t count = regions_up_to(process, address);
    const struct region *region = count ? &process->regions.items[count - 1] : NULL;
    return region && address < region->end ? region : NULL;
}

void process_clear(struct live_process *process)
{
    vector_each(file, &process->files) {
        free(file->path);
        close_variable(&file->descriptor);
    }
    vector_each(snapshot, &process->snapshots)
        free(snapshot->bytes);
    vector_deinit(&process->files);
    vector_deinit(&process->snapshots);
    vector_deinit(&process->regions);
    address_space_deinit(&process->space);
    vector_deinit(&process->hits);
    map_deinit(&process->entries);
    close_variable(&process->memory);
    *process = (struct live_process){.key = process->key,
                                     .inner_pid = process->inner_pid,
                                     .thread_count = process->thread_count,
                                     .owner = process->owner,
                                     .started = process->started,
                                     .root = process->root,
                                     .memory = -1};
}
