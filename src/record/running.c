// The kernel reports only what happens during a recording. What was there before comes from /proc.
#include "format/process_maps.h"
#include "record/tracker.h"

#include <time.h>
#include <unistd.h>

// /proc counts in ticks since boot, on a clock that also runs while the machine sleeps.
static uint64_t start_time_of(int32_t pid)
{
    SCOPED_BUFFER struct buffer text = {0};
    uint64_t since_boot = stat_time(read_text(&text, "/proc/%d/stat", pid), STAT_START_TIME);
    uint64_t age = clock_now(CLOCK_BOOTTIME) - since_boot;
    return monotonic_time() - age;
}

static void add_name(struct tracker *tracker, int32_t pid, int32_t tid)
{
    SCOPED_BUFFER struct buffer name = {0};
    if (*read_text(&name, "/proc/%d/task/%d/comm", pid, tid))
        perf_write_comm(
            tracker->file->writer,
            &(struct perf_comm){.pid = pid,
                                .tid = tid,
                                .is_exec = false,
                                .name = bytes_slice(bytes_of_buffer(&name), 0, name.count - 1)});
}

// Gives whether the thread has any: a first thread that ended before the others has none.
static bool add_mappings(struct tracker *tracker, int32_t pid, int32_t tid)
{
    SCOPED_BUFFER struct buffer text = {0};
    read_text(&text, "/proc/%d/task/%d/maps", pid, tid);
    struct perf_mmap first = {0}; // of the current file; perf's unwinder finds its base by that
    struct perf_mmap mmap = {pid};
    for (char *rest = text.items; process_maps_next(&rest, &mmap);) {
        if (!mmap.is_executable) {
            first = mmap.file_offset ? first : mmap;
            continue;
        }
        bool has_first = mmap.inode && mmap.inode == first.inode;
        tracker_note_mapping(tracker, &mmap);
        if (has_first) {
            first.build_id = mmap.build_id;
            perf_write_mmap(tracker->file->writer, MODE_USER, &first);
            first.inode = 0;
        }
        perf_write_mmap(tracker->file->writer, MODE_USER, &mmap);
    }
    return text.count > 0;
}

void tracker_add_running(struct tracker *tracker, int32_t pid)
{
    SCOPED_VECTOR number_list threads = {0};
    list_threads(pid, &threads);
    if (!threads.count)
        return;
    struct live_process *process = tracker_process(tracker, pid);
    process->thread_count = threads.count;
    process->started = start_time_of(pid);
    process_inspect(process);
    vector_each(tid, &threads)
        add_name(tracker, pid, *tid);
    for (size_t i = 0; i < threads.count && !add_mappings(tracker, pid, threads.items[i]);)
        i++;
}

void tracker_add_command(struct tracker *tracker, int32_t pid)
{
    tracker_process(tracker, pid)->started = monotonic_time();
    add_name(tracker, pid, pid);
}
