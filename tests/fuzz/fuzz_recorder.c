// What the recorder reads of the running system. The input stands for every file of /proc and /sys
// at once, since each reader passes over lines that are not its own, and for a JIT's memory.
#include "harness.h"

#ifdef __linux__

#include "record/reach.h"
#include "record/tracker.h"

#include <unistd.h>

enum {
    HITS_IN_EACH = 4,
    HIT_DISTANCE = 0x50
};

static const struct record_request request = {.is_machine_wide = true, .skips_cache = true};

static void hit_from(struct kernel *kernel, runtime_address start)
{
    for (size_t i = 0; i < HITS_IN_EACH; i++)
        kernel_note_hit(kernel, start + i * HIT_DISTANCE);
}

static void describe_system(struct data_file *file)
{
    SCOPED(tracker_deinit) struct tracker tracker;
    struct runtimes left_alone = {0};
    tracker_init(&tracker, file, &left_alone, &request, touch_string);
    tracker_add_running(&tracker, getpid());
    struct kernel *kernel = &tracker.kernel;
    kernel_write_mappings(kernel, file, touch_string);
    hit_from(kernel, kernel->text);
    vector_each(module, &kernel->modules) {
        hit_from(kernel, module->start);
        hit_from(kernel, module->end);
    }
    kernel_carry_symbols(kernel, file);
}

// Whatever was read, whole records must come of it.
static void write_recording(void)
{
    struct planned_event event = {{.size = sizeof event.attribute}, "cycles"};
    SCOPED(data_file_deinit) struct data_file file = {0};
    if (!succeeds(data_file_init(&file, SCRATCH "/recording", &(struct plan){{&event, 1}})))
        abort();
    describe_system(&file);
    struct cursor stream = cursor_over(bytes_of_buffer(&file.records), false);
    for (struct perf_record record; stream.left;) {
        if (!perf_record_next(&stream, &record))
            abort();
    }
}

static void read_memory(struct bytes memory, const char *machine)
{
    SCOPED_MAP entry_map entries = {0};
    SCOPED_FREE uint8_t *marks = allocate(memory.size, 1);
    struct code_window window = {0x1000,  memory, marks, NULL, architecture_from_name(machine),
                                 &entries};
    if (!succeeds(decoder_create(window.architecture, SYNTAX_NONE, &window.decoder)))
        abort();
    for (size_t i = 0; memory.size && i < HITS_IN_EACH; i++) {
        size_t offset = memory.size * i / HITS_IN_EACH;
        size_of_call_before(window.decoder, bytes_slice(memory, 0, offset));
        reach_function(&window, window.start + offset);
    }
    decoder_destroy(window.decoder);
}

void fuzz(struct bytes input)
{
    as_system_files(input);
    SCOPED(target_deinit) struct target target;
    succeeds(target_init(&target, &request));
    write_recording();
    read_memory(input, "x86_64");
    read_memory(input, "aarch64");
}

#endif
