// What the recorder knows of one live process: enough to tell what a sampled address belongs to,
// and to find the process's files and memory.
#pragma once

#include "base/map.h"
#include "format/jit/trampoline.h"
#include "isa/architecture.h"
#include "profile/spaces/address_space.h"
#include "record/root.h"

enum region_kind {
    REGION_BINARY,
    REGION_VDSO,
    REGION_GENERATED, // executable, with no file behind it
};

struct region {
    runtime_address start, end;
    enum region_kind kind;
    uint32_t binary;
    uint64_t bias; // address less file offset, or where an arena of trampolines starts
    struct trampoline_arena trampolines;
};

// A JIT's file, carried as it grows.
struct followed_file {
    uint32_t kind; // enum carried_file_kind
    char *path;
    int descriptor;  // -1 until it is found and trusted
    uint32_t number; // in the recording; NO_ID until it has content
    uint64_t carried_size, ending_hash;
};

// A snapshot that held when it was last read.
struct snapshot {
    runtime_address start;
    uint32_t size, number;
    uint8_t *bytes;
    uint64_t until, written_until;
};

struct code_hit {
    runtime_address address;
    uint64_t time;
    bool is_return_address;
};

typedef MAP(struct {
    runtime_address key;
    uint32_t size; // zero if unknown
}) entry_map;

struct live_process {
    int32_t key;       // the pid
    int32_t inner_pid; // as it knows itself; zero until it is inspected
    uint32_t thread_count;
    uid_t owner;
    uint64_t started; // on the samples' clock
    struct root root;
    VECTOR(struct region) regions; // ascending and apart
    size_t hit_region_count;       // how many there were when all binaries last counted as hit
    struct address_space space;    // the regions, as the unwinder needs them
    uint64_t space_moment;         // zero while that is out of date

    VECTOR(struct code_hit) hits; // in generated code, since that was last read
    int32_t hit_thread;
    uint64_t hit_time; // zero until it runs generated code
    VECTOR(struct followed_file) files;
    bool omits_frame_pointers; // in its generated code
    entry_map entries;         // where generated functions are known to start

    int memory; // /proc/PID/mem, or -1
    struct architecture architecture;
    bool has_saved_code, is_given_up;
    VECTOR(struct snapshot) snapshots; // ascending and apart
};

// Finds its root, its owner and its inner pid, if it is still there.
void process_inspect(struct live_process *process);

// Gives how many bytes of its memory could be read.
size_t process_read(const struct live_process *process, runtime_address address, void *bytes,
                    size_t size);

// Looks whether newly mapped generated code is an arena of Python's trampolines.
void process_recognise_trampolines(int32_t pid, struct region *region);

// The new region covers whatever was there.
void process_add_region(struct live_process *process, struct region region);
const struct region *process_find_region(const struct live_process *process,
                                         runtime_address address);

// Forgets all that an exec ends.
void process_clear(struct live_process *process);
