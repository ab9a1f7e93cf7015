#include "record/tracker.h"

#include "base/text.h"
#include "code/frames/frame_edge.h"
#include "format/branch.h"
#include "format/perf/redaction.h"
#include "format/perf/sample.h"
#include "record/jit_files.h"

#include <unistd.h>

void tracker_init(struct tracker *tracker, struct data_file *file, struct runtimes *runtimes,
                  const struct record_request *request, record_warning *warn)
{
    *tracker =
        (struct tracker){.file = file,
                         .saver = {.request = request, .writer = &file->carried, .warn = warn},
                         .runtimes = runtimes};
    binaries_init(&tracker->binaries, request);
    tracker->unwinder = live_unwinder_create(&tracker->binaries);
}

void tracker_deinit(struct tracker *tracker)
{
    vector_each(process, &tracker->processes) {
        process_clear(process);
        root_deinit(&process->root);
    }
    map_deinit(&tracker->processes);
    live_unwinder_destroy(tracker->unwinder);
    buffer_deinit(&tracker->vdso_32);
    binaries_deinit(&tracker->binaries);
    kernel_deinit(&tracker->kernel);
    code_saver_deinit(&tracker->saver);
    vector_deinit(&tracker->hit_processes);
}

struct live_process *tracker_process(struct tracker *tracker, int32_t pid)
{
    struct live_process *process = map_entry(&tracker->processes, pid);
    if (!process->thread_count)
        *process =
            (struct live_process){.key = pid, .thread_count = 1, .owner = getuid(), .memory = -1};
    return process;
}

static struct live_process *find_process(struct tracker *tracker, int32_t pid)
{
    struct live_process *process = map_find(&tracker->processes, pid);
    return process && process->thread_count ? process : NULL;
}

// At an exec and at its end.
static void close_process(struct tracker *tracker, struct live_process *process)
{
    if (process->hits.count && !process->has_saved_code)
        code_saver_visit(&tracker->saver, process);
    code_saver_write_times(&tracker->saver, process);
    jit_files_carry(process, &tracker->file->carried, true);
    process_clear(process);
}

static void end_process(struct tracker *tracker, struct live_process *process)
{
    close_process(tracker, process);
    runtimes_end_process(tracker->runtimes, process);
    root_deinit(&process->root);
    process->thread_count = 0;
}

static void note_mapping(struct tracker *tracker, struct perf_mmap *mmap, uint64_t time)
{
    struct live_process *process = tracker_process(tracker, mmap->pid);
    struct region region = {
        .start = mmap->start, .end = mmap->start + mmap->size, .kind = REGION_GENERATED};
    SCOPED_FREE char *path = string_copy(mmap->path.data, mmap->path.size);
    runtimes_note_mapping(tracker->runtimes, process, path);
    if (is_jitdump_path(path)) {
        process_inspect(process);
        jit_files_follow_dump(process, path);
        return;
    }
    if (text_equals(path, "[vdso]")) {
        region.kind = REGION_VDSO;
        if (sizeof(void *) > 4 && mmap->start <= UINT32_MAX && !tracker->vdso_32.count &&
            kernel_carry_vdso_32(tracker->file, mmap, &tracker->vdso_32))
            live_unwinder_set_vdso_32(tracker->unwinder, bytes_of_buffer(&tracker->vdso_32));
    } else if (!perf_path_is_anonymous(path) || text_starts_with(path, "/memfd:")) {
        region.binary = binaries_add(&tracker->binaries, &process->root, mmap, time);
        region.bias = mmap->start - mmap->file_offset;
        if (region.binary != NO_ID)
            region.kind = REGION_BINARY;
    } else if (!tracker->saver.request->saves_no_code) {
        process_recognise_trampolines(mmap->pid, &region);
    }
    if (region.end > region.start)
        process_add_region(process, region);
}

void tracker_note_mapping(struct tracker *tracker, struct perf_mmap *mmap)
{
    note_mapping(tracker, mmap, 0);
}

static void need_binary(struct tracker *tracker, const struct live_process *process,
                        const struct region *region)
{
    binaries_need(&tracker->binaries, region->binary, &process->root, process->key, region->start);
}

static void note_generated_code(struct live_process *process, uint64_t time)
{
    if (process->hit_time)
        return;
    process->hit_time = time;
    process_inspect(process);
    jit_files_follow_maps(process);
}

static void note_user_address(struct tracker *tracker, struct live_process *process,
                              const struct sample *sample, struct code_hit hit)
{
    const struct region *region = process ? process_find_region(process, hit.address) : NULL;
    if (!region)
        return;
    if (region->kind == REGION_BINARY) {
        need_binary(tracker, process, region);
        binaries_count(&tracker->binaries, region->binary,
                       hit.address - hit.is_return_address - region->bias);
    } else if (region->kind == REGION_VDSO) {
        if (!tracker->has_carried_vdso)
            kernel_carry_vdso(tracker->file);
        tracker->has_carried_vdso = true;
    } else {
        note_generated_code(process, sample->time);
        if (region->trampolines.size) // saved code would hide the names in a parent's map
            return;
        if (!process->hits.count)
            vector_push(&tracker->hit_processes, process->key);
        process->hit_thread = sample->tid;
        vector_push(&process->hits, hit);
    }
}

static void note_call_chain(struct tracker *tracker, struct live_process *process,
                            const struct sample *sample, struct bytes chain)
{
    uint64_t context = PERF_CONTEXT_USER;
    bool is_return_address = false;
    for (struct cursor cursor = cursor_over(chain, false); cursor.left;) {
        uint64_t word = cursor_u64(&cursor);
        if (word >= PERF_CONTEXT_MAX) {
            context = word;
        } else if (context == PERF_CONTEXT_KERNEL) {
            kernel_note_hit(&tracker->kernel, word);
            kernel_note_hit(&tracker->kernel, word - is_return_address);
        } else if (context == PERF_CONTEXT_USER) {
            note_user_address(tracker, process, sample,
                              (struct code_hit){.address = word,
                                                .time = sample->time,
                                                .is_return_address = is_return_address});
        }
        is_return_address = word < PERF_CONTEXT_MAX;
    }
}

static void note_branch_end(struct tracker *tracker, struct live_process *process,
                            const struct sample *sample, runtime_address address)
{
    if ((intptr_t)address < 0)
        kernel_note_hit(&tracker->kernel, address);
    else
        note_user_address(tracker, process, sample, (struct code_hit){address, sample->time});
}

// Which callers a copied stack leads to is known only after unwinding, which needs their files.
static void hit_all_regions(struct tracker *tracker, struct live_process *process, uint64_t time)
{
    process->hit_region_count = process->regions.count;
    vector_each(region, &process->regions) {
        if (region->kind == REGION_BINARY)
            need_binary(tracker, process, region);
        else if (region->kind == REGION_GENERATED)
            note_generated_code(process, time);
    }
}

const unwound_chain *tracker_unwind(struct tracker *tracker, const struct sample *sample)
{
    struct live_process *process = find_process(tracker, sample->pid);
    const struct region *region = process ? process_find_region(process, sample->address) : NULL;
    uint8_t start[FRAME_EDGE_BYTES];
    struct bytes code = {start, 0};
    if (region && region->kind == REGION_GENERATED && !tracker->saver.request->saves_no_code)
        code.size = process_read(process, sample->address, start, sizeof start);
    const unwound_chain *chain = live_unwinder_chain(tracker->unwinder, process, sample, code);
    note_call_chain(tracker, process, sample,
                    (struct bytes){(const uint8_t *)chain->items, chain->count * sizeof(uint64_t)});
    return chain;
}

static void pass_on(struct tracker *tracker, const struct perf_record *record)
{
    buffer_add(&tracker->file->records, record->body.data - RECORD_HEADER_SIZE,
               record->body.size + RECORD_HEADER_SIZE);
}

static void add_sample(struct tracker *tracker, const struct perf_record *record)
{
    const struct perf_header *events = &tracker->file->events;
    uint32_t event = perf_event_of_sample(events, record);
    tracker->samples++;
    tracker->of_last_event += event == events->events.count - 1;
    if (event == NO_ID)
        return;
    // The file describes the samples as they are written, but the kernel's still have their copies.
    struct perf_attribute attribute = events->events.items[event].attribute;
    bool keeps_registers = attribute.fields & FIELD_USER_REGISTERS;
    if (attribute.is_unwound)
        attribute.fields |= FIELD_USER_REGISTERS | FIELD_USER_STACK;
    struct sample_details details;
    struct sample sample = {.details = &details};
    perf_parse_sample(&attribute, record, &sample);
    perf_parse_details(&attribute, record, &details);
    tracker->sampled_thread = sample.tid;
    struct live_process *process = find_process(tracker, sample.pid);
    if (attribute.is_unwound) {
        const unwound_chain *chain = tracker_unwind(tracker, &sample);
        perf_redact_sample(&tracker->file->records, &attribute, record, chain->items, chain->count,
                           keeps_registers);
    } else {
        pass_on(tracker, record);
        note_call_chain(tracker, process, &sample, details.call_chain);
        if (process && details.stack.size && process->hit_region_count != process->regions.count)
            hit_all_regions(tracker, process, sample.time);
    }
    for (size_t i = 0; i < sample_branch_count(&details); i++) {
        struct branch_record branch = sample_branch(&details, i);
        note_branch_end(tracker, process, &sample, branch.from);
        note_branch_end(tracker, process, &sample, branch.to);
    }
    if (sample.mode == MODE_KERNEL)
        kernel_note_hit(&tracker->kernel, sample.address);
    else if (sample.mode == MODE_USER && !attribute.is_unwound) // such a chain begins with it
        note_user_address(tracker, process, &sample,
                          (struct code_hit){sample.address, sample.time});
}

static void note_fork(struct tracker *tracker, const struct perf_fork *fork, uint64_t time)
{
    struct live_process *process = find_process(tracker, fork->pid);
    if (fork->pid == fork->parent_pid) {
        tracker_process(tracker, fork->pid)->thread_count++;
        return;
    }
    if (process)
        end_process(tracker, process);
    process = tracker_process(tracker, fork->pid);
    process->started = time;
    runtimes_note_fork(tracker->runtimes, fork->pid, fork->parent_pid);
    const struct live_process *parent = find_process(tracker, fork->parent_pid);
    if (!parent)
        return;
    process->owner = parent->owner;
    process->root = root_copy(&parent->root);
    vector_each(region, &parent->regions)
        vector_push(&process->regions, *region);
}

static void note_exit(struct tracker *tracker, int32_t pid)
{
    struct live_process *process = find_process(tracker, pid);
    if (process && --process->thread_count == 0)
        end_process(tracker, process);
}

static void note_exec(struct tracker *tracker, int32_t pid)
{
    tracker->execs++;
    struct live_process *process = tracker_process(tracker, pid);
    process->hits.count = 0; // they are not in the memory that it has now
    close_process(tracker, process);
    process->thread_count = 1;
    process_inspect(process);
}

void tracker_add_record(struct tracker *tracker, const struct perf_record *record, uint64_t time)
{
    struct perf_mmap mmap;
    struct perf_comm comm;
    struct perf_fork task; // an exit has the same fields
    if (record->type == RECORD_MMAP2 && perf_parse_mmap(record, &mmap) && mmap.is_executable) {
        note_mapping(tracker, &mmap, time);
        return perf_rewrite_mmap(tracker->file->writer, record, &mmap);
    }
    if (record->type == RECORD_SAMPLE)
        return add_sample(tracker, record);
    pass_on(tracker, record);
    if (record->type == RECORD_LOST)
        tracker->lost += perf_parse_lost(record);
    else if (record->type == RECORD_FORK && perf_parse_fork(record, &task))
        note_fork(tracker, &task, time);
    else if (record->type == PERF_RECORD_EXIT && perf_parse_fork(record, &task))
        note_exit(tracker, task.pid);
    else if (record->type == RECORD_COMM && perf_parse_comm(record, &comm) && comm.is_exec)
        note_exec(tracker, comm.pid);
}

bool tracker_save_code(struct tracker *tracker)
{
    bool found_new = false;
    vector_each(pid, &tracker->hit_processes) {
        struct live_process *process = find_process(tracker, *pid);
        if (process && process->hits.count)
            found_new |= code_saver_visit(&tracker->saver, process);
    }
    tracker->hit_processes.count = 0;
    return found_new;
}

void tracker_catch_up(struct tracker *tracker)
{
    vector_each(process, &tracker->processes) {
        code_saver_write_times(&tracker->saver, process);
        jit_files_carry(process, &tracker->file->carried, false);
    }
    binaries_carry(&tracker->binaries, &tracker->file->carried);
}

void tracker_finish(struct tracker *tracker)
{
    vector_each(process, &tracker->processes) {
        if (process->thread_count)
            end_process(tracker, process);
    }
    kernel_carry_symbols(&tracker->kernel, tracker->file);
    data_file_flush(tracker->file); // in case the recorder is killed while it waits for the copies
    binaries_finish(&tracker->binaries, &tracker->file->carried, tracker->saver.warn);
    carried_write_end(&tracker->file->carried);
    data_file_flush(tracker->file);
}
