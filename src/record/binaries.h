// The programs and libraries that were mapped. Each is opened as soon as it is mapped, while that
// is still possible. Those that samples hit go to the cache writer, and their fingerprints into the
// recording.
#pragma once

#include "base/file.h"
#include "base/string_pool.h"
#include "format/carried.h"
#include "record/cache_writer.h"
#include "record/hot_source.h"
#include "record/recorder.h"

// One ELF file as it was at one time.
struct binary {
    struct cache_job job; // the descriptor is -1 while the file is not held
    bool is_submitted, is_in_container;
    offset_counts hits;
    struct mapped_file content; // once a process that has it needs unwinding
};

// What the mapping records with one key stand for.
struct mapped_binary {
    struct mapping_key key;
    struct binary *binary; // NULL until its file is found
    int32_t last_hitter;   // the process through which it was last looked for
    uint8_t attempts;
    bool is_not_elf, is_carried;
    bool is_withheld; // it is only in the memory of another user's process
};

struct binaries {
    MAP(struct mapped_binary) mapped;
    MAP(struct {
        struct binary_key {
            uint64_t stamp, start;
        } key;
        struct binary *binary;
    }) files;
    struct string_pool paths;
    size_t held_count; // of files that are open and not yet hit
    size_t content_count;
    struct cache_writer cache_writer;
    bool uses_cache, may_read_memory, may_read_others;
};

void binaries_init(struct binaries *binaries, const struct record_request *request);
void binaries_deinit(struct binaries *binaries);

// Gives the mapping's number, or NO_ID if it is generated code. `mmap` is changed so that readers
// can tell its file from others: it gets a build-id that it lacked, or a new generation.
uint32_t binaries_add(struct binaries *binaries, const struct root *root, struct perf_mmap *mmap,
                      uint64_t time);

// Has the file kept. The process maps it at `address`.
void binaries_need(struct binaries *binaries, uint32_t number, const struct root *root, int32_t pid,
                   runtime_address address);

// The same file with its `content`, or NULL. It is not kept for that, and must not have been
// before.
const struct binary *binaries_map(struct binaries *binaries, uint32_t number,
                                  const struct root *root, int32_t pid, runtime_address address);

// Counts a sample or a call at this offset of the mapped file.
void binaries_count(struct binaries *binaries, uint32_t number, image_offset offset);

// Writes the fingerprints that are ready.
void binaries_carry(struct binaries *binaries, struct carried_writer *writer);

// Waits for the cache writer, writes the remaining fingerprints and keeps the hot source files.
void binaries_finish(struct binaries *binaries, struct carried_writer *writer,
                     record_warning *warn);
