#include "record/code_saver.h"

#include "base/sort.h"
#include "code/elf/elf_file.h"
#include "record/jit_files.h"
#include "record/reach.h"
#include "record/refusal.h"

#include <errno.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    WINDOW_BEFORE = 24 << 10,
    WINDOW_AFTER = CARRIED_MAX_DATA - WINDOW_BEFORE,
    LONGEST_CALL = 8,
    SAME_CODE_SPAN = MILLISECOND,
    VISIT_LIMIT = 20 * MILLISECOND // hot code that has to wait is hit again
};

struct visit {
    struct code_saver *saver;
    struct live_process *process;
    uint64_t began;
    bool saw_change, has_read_map, is_gone;
};

void code_saver_deinit(struct code_saver *saver)
{
    for (size_t i = 0; i < ARRAY_LENGTH(saver->decoders); i++)
        decoder_destroy(saver->decoders[i]);
}

static void give_up(struct code_saver *saver, struct live_process *process,
                    enum carried_reason reason)
{
    int32_t pid = process->key;
    process->is_given_up = true;
    carried_write_omission(
        saver->writer,
        &(struct carried_omission){.pid = pid, .reason = reason, .time = process->hit_time});
    if (saver->warned_reasons & 1U << reason)
        return;
    saver->warned_reasons |= 1U << reason;
    SCOPED_FREE char *remedy = reason == UNSAVED_REFUSED ? remedy_for_memory_refusal() : NULL;
    const char *cause = reason == UNSAVED_OTHER_USER ? "it is another user's; pass --save-all-code"
                        : reason == UNSAVED_GONE     ? "it ended too soon; let it run for longer"
                                                     : remedy;
    if (cause)
        warn_format(saver->warn, "the generated code of process %d is not saved: %s", pid, cause);
}

static struct architecture architecture_of(const struct live_process *process)
{
    SCOPED_FREE char *path = string_format("/proc/%d/exe", process->hit_thread);
    struct elf_file *program = elf_file_open(path);
    struct utsname system;
    uname(&system);
    struct architecture architecture =
        program ? program->architecture : architecture_from_name(system.machine);
    elf_file_close(program);
    return architecture;
}

// The descriptor stays with the address space, so no exec and no reused pid can mislead it.
static void open_memory(struct code_saver *saver, struct live_process *process)
{
    if (saver->request->saves_no_code)
        return give_up(saver, process, UNSAVED_TURNED_OFF);
    if (!saver->request->saves_all_code && !is_own_user(process->owner))
        return give_up(saver, process, UNSAVED_OTHER_USER);
    process->architecture = architecture_of(process);
    struct decoder **decoder = &saver->decoders[process->architecture.is_64_bit];
    struct error *error =
        *decoder ? NULL : decoder_create(process->architecture, SYNTAX_NONE, decoder);
    if (error) {
        warn_format(saver->warn, "generated code is not saved: %s", error->message);
        error_destroy(error);
        return give_up(saver, process, UNSAVED_TURNED_OFF);
    }
    process->memory = open_task_memory(process->hit_thread);
    if (process->memory < 0 && errno == ENOENT)
        process->memory = open_task_memory(process->key);
    if (process->memory >= 0)
        return;
    // An ended process's files in /proc belong to root, so that looks like a refusal too.
    SCOPED_BUFFER struct buffer status = {0};
    bool has_memory = *find_field(read_text(&status, "/proc/%d/status", process->key), "VmSize");
    give_up(saver, process, has_memory ? UNSAVED_REFUSED : UNSAVED_GONE);
}

static size_t read_memory(struct visit *visit, runtime_address address, void *bytes, size_t size)
{
    ssize_t got = pread(visit->process->memory, bytes, size, (off_t)address);
    visit->is_gone |= got == 0;
    return MAXIMUM(got, 0);
}

// How many snapshots end at or before `address`.
static size_t snapshots_before(const struct live_process *process, runtime_address address)
{
    const struct snapshot *all = process->snapshots.items;
    size_t count = count_up_to(all, process->snapshots.count, start, address);
    return count - (count > 0 && address < all[count - 1].start + all[count - 1].size);
}

// Gives whether it holds. If not it is ended, and the following ones move down.
static bool check_snapshot(struct visit *visit, size_t index)
{
    struct live_process *process = visit->process;
    struct snapshot *snapshot = &process->snapshots.items[index];
    if (snapshot->until >= visit->began)
        return true;
    SCOPED_FREE uint8_t *present = reallocate(NULL, snapshot->size, 1);
    uint64_t now = monotonic_time();
    if (read_memory(visit, snapshot->start, present, snapshot->size) < snapshot->size)
        return true; // unmapped, which says nothing of what it was
    if (memcmp(present, snapshot->bytes, snapshot->size) == 0) {
        snapshot->until = now;
        return true;
    }
    carried_write_held(visit->saver->writer, snapshot->number, snapshot->until, monotonic_time());
    free(snapshot->bytes);
    memmove(snapshot, snapshot + 1, (--process->snapshots.count - index) * sizeof *snapshot);
    visit->saw_change = true;
    return false;
}

// Gives whether a snapshot that still holds has the address.
static bool check_address(struct visit *visit, runtime_address address)
{
    const struct live_process *process = visit->process;
    size_t index = snapshots_before(process, address);
    return index < process->snapshots.count && process->snapshots.items[index].start <= address &&
           check_snapshot(visit, index);
}

static void mark_saved(struct visit *visit, struct code_window *window)
{
    const struct live_process *process = visit->process;
    runtime_address end = window->start + window->bytes.size;
    for (size_t index = snapshots_before(process, window->start);
         index < process->snapshots.count && process->snapshots.items[index].start < end;) {
        if (!check_snapshot(visit, index))
            continue;
        const struct snapshot *snapshot = &process->snapshots.items[index++];
        runtime_address first = MAXIMUM(snapshot->start, window->start);
        memset(window->marks + (first - window->start), MARK_SAVED,
               MINIMUM(snapshot->start + snapshot->size, end) - first);
    }
}

static void add_snapshot(struct visit *visit, struct carried_code code)
{
    struct live_process *process = visit->process;
    size_t index = snapshots_before(process, code.address);
    vector_reserve(&process->snapshots, process->snapshots.count + 1);
    struct snapshot *snapshot = &process->snapshots.items[index];
    memmove(snapshot + 1, snapshot, (process->snapshots.count++ - index) * sizeof *snapshot);
    *snapshot = (struct snapshot){.start = code.address,
                                  .size = code.bytes.size,
                                  .number = carried_write_code(visit->saver->writer, &code),
                                  .bytes = reallocate(NULL, code.bytes.size, 1),
                                  .until = code.from,
                                  .written_until = code.from};
    memcpy(snapshot->bytes, code.bytes.data, code.bytes.size);
    process->has_saved_code = true;
}

static void save_marked(struct visit *visit, const struct code_window *window, uint64_t time)
{
    for (size_t start = 0, end = 0; start < window->bytes.size; start = end + 1) {
        for (end = start; end < window->bytes.size && window->marks[end] >= MARK_START;)
            end++;
        if (end > start)
            add_snapshot(visit, (struct carried_code){
                                    .pid = visit->process->key,
                                    .address = window->start + start,
                                    .bytes = bytes_slice(window->bytes, start, end - start),
                                    .from = time});
    }
}

// Neighbouring regions count as one: a JIT changes the protection of a few pages at a time.
static struct region generated_around(const struct live_process *process, runtime_address address)
{
    struct region around = {address, address};
    for (const struct region *region; address - around.start < WINDOW_BEFORE &&
                                      (region = process_find_region(process, around.start - 1)) &&
                                      region->kind == REGION_GENERATED;)
        around.start = region->start;
    for (const struct region *region; around.end - address < WINDOW_AFTER &&
                                      (region = process_find_region(process, around.end)) &&
                                      region->kind == REGION_GENERATED;)
        around.end = region->end;
    return (struct region){address - MINIMUM(address - around.start, WINDOW_BEFORE),
                           address + MINIMUM(around.end - address, WINDOW_AFTER)};
}

static struct decoder *decoder_of(const struct visit *visit)
{
    return visit->saver->decoders[visit->process->architecture.is_64_bit];
}

static void save_function(struct visit *visit, runtime_address address)
{
    struct live_process *process = visit->process;
    struct region region = generated_around(process, address);
    size_t size = region.end - region.start;
    SCOPED_FREE uint8_t *bytes = reallocate(NULL, size + 1, 1), *marks = allocate(size + 1, 1);
    size_t got = read_memory(visit, region.start, bytes, size);
    if (!got && !visit->is_gone) { // the kernel does not say when memory is unmapped
        region.start = MAXIMUM(region.start, address - address % sysconf(_SC_PAGESIZE));
        got = read_memory(visit, region.start, bytes, region.end - region.start);
    }
    uint64_t time = monotonic_time();
    if (address - region.start >= got)
        return;
    if (!visit->has_read_map)
        jit_files_carry(process, visit->saver->writer, false);
    visit->has_read_map = true;
    struct code_window window = {.start = region.start,
                                 .bytes = {bytes, got},
                                 .marks = marks,
                                 .decoder = decoder_of(visit),
                                 .architecture = process->architecture,
                                 .entries = &process->entries};
    mark_saved(visit, &window);
    reach_function(&window, address);
    save_marked(visit, &window, time);
}

// A stack walked through code without frame pointers holds words that only look like addresses.
static void save_caller(struct visit *visit, runtime_address return_address)
{
    uint8_t before[LONGEST_CALL];
    size_t got = read_memory(visit, return_address - sizeof before, before, sizeof before);
    size_t size = got == sizeof before
                      ? size_of_call_before(decoder_of(visit), (struct bytes){before, got})
                      : 0;
    if (size)
        save_function(visit, return_address - size);
}

static runtime_address place_of(const struct code_hit *hit)
{
    return hit->address - hit->is_return_address;
}

static void save_hits(struct visit *visit)
{
    struct live_process *process = visit->process;
    vector_each(hit, &process->hits)
        check_address(visit, place_of(hit));

    // After a change, an older hit may be in the middle of what is now an instruction, or in data.
    SCOPED_MAP MAP(struct { runtime_address key; }) tried = {0};
    for (size_t i = process->hits.count; i-- > 0 && !visit->is_gone;) {
        const struct code_hit *hit = &process->hits.items[i];
        if (!check_address(visit, place_of(hit)) && map_add(&tried, hit->address))
            (hit->is_return_address ? save_caller : save_function)(visit, hit->address);
        bool is_doubtful = visit->saw_change && i > 0 &&
                           hit[-1].time + SAME_CODE_SPAN < vector_last(&process->hits)->time;
        if (is_doubtful || monotonic_time() - visit->began > VISIT_LIMIT)
            break;
    }
}

bool code_saver_visit(struct code_saver *saver, struct live_process *process)
{
    uint32_t count_before = saver->writer->code_count;
    if (process->memory < 0 && !process->is_given_up)
        open_memory(saver, process);
    if (!process->is_given_up) {
        struct visit visit = {.saver = saver, .process = process, .began = monotonic_time()};
        save_hits(&visit);
        if (visit.is_gone && !process->has_saved_code)
            give_up(saver, process, UNSAVED_GONE);
    }
    process->hits.count = 0;
    return saver->writer->code_count > count_before;
}

void code_saver_write_times(struct code_saver *saver, struct live_process *process)
{
    vector_each(snapshot, &process->snapshots) {
        if (snapshot->until > snapshot->written_until)
            carried_write_held(saver->writer, snapshot->number, snapshot->until, 0);
        snapshot->written_until = snapshot->until;
    }
}
