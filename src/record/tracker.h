// Follows the records on their way into the file, and adds what only the running system can tell:
// build-ids, generated code, the JITs' files and the kernel's symbols.
#pragma once

#include "record/binaries.h"
#include "record/code_saver.h"
#include "record/kernel.h"
#include "record/runtimes/runtimes.h"
#include "record/stacks/live_unwinder.h"

struct tracker {
    struct data_file *file;
    MAP(struct live_process) processes; // one without threads has ended
    struct binaries binaries;
    struct kernel kernel;
    struct code_saver saver;
    struct runtimes *runtimes; // borrowed
    struct live_unwinder *unwinder;

    number_list hit_processes; // those with hits in generated code
    bool has_carried_vdso;
    struct buffer vdso_32; // once it is carried
    uint64_t samples, lost, execs;
    uint64_t of_last_event; // among the samples
    int32_t sampled_thread; // of the latest sample
};

void tracker_init(struct tracker *tracker, struct data_file *file, struct runtimes *runtimes,
                  const struct record_request *request, record_warning *warn);
void tracker_deinit(struct tracker *tracker);

// Makes up the records of a process that ran before the recording: its threads and its mappings.
void tracker_add_running(struct tracker *tracker, int32_t pid);

// The command, before its exec.
void tracker_add_command(struct tracker *tracker, int32_t pid);

// Passes a kernel's record on to the file. They come in order of time.
void tracker_add_record(struct tracker *tracker, const struct perf_record *record, uint64_t time);

// The unwound chain of a sample, by the mappings of the records so far. It is valid until the next
// record or call. The sample needs its pid, tid, time, mode and address, and in its details
// `has_stack_copy`, the stack and any registers that include the stack pointer. What the chain hits
// is kept, like all that samples hit.
const unwound_chain *tracker_unwind(struct tracker *tracker, const struct sample *sample);

// Reads the code that the records since the last call hit. Gives whether some was new.
bool tracker_save_code(struct tracker *tracker);

// Brings the recording up to date with all processes, in case it should end here.
void tracker_catch_up(struct tracker *tracker);

void tracker_finish(struct tracker *tracker);

// For running.c. The process is made if it is unknown, and moves when another is.
struct live_process *tracker_process(struct tracker *tracker, int32_t pid);

// Notes an executable mapping, and fills in what readers will need to find its file.
void tracker_note_mapping(struct tracker *tracker, struct perf_mmap *mmap);
