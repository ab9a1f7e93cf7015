// The stream of records that makes up most of a perf.data file, and those records that tell what
// the sampled processes did. Strings are left in place and need not end in a NUL.
#pragma once

#include "base/build_id.h"
#include "format/perf/abi.h"
#include "format/sample.h"

enum {
    RECORD_HEADER_SIZE = 8,
    MOST_FETCHED = 8 * CACHE_LINE,
    READ_AHEAD = 4096 // the processor does not prefetch across pages by itself
};

struct perf_record {
    uint32_t type;
    uint16_t misc;
    bool swapped;
    struct bytes body;
};

// How many bytes follow a record beyond the size in its header, which has only 16 bits.
uint64_t perf_record_payload_size(const struct perf_record *record);

// Fetches as much as each record passes over, or of large records the start of the next.
static ALWAYS_INLINE void perf_read_ahead(const uint8_t *record, size_t size)
{
    uintptr_t ahead = (uintptr_t)record + MAXIMUM(size, READ_AHEAD);
    for (size_t at = 0; at < MINIMUM(size, MOST_FETCHED); at += CACHE_LINE)
        __builtin_prefetch((const void *)(ahead + at));
}

// Takes the next record. Gives false, and leaves the stream where it was, if no whole one is left.
static ALWAYS_INLINE bool perf_record_next(struct cursor *stream, struct perf_record *record)
{
    if (stream->left < RECORD_HEADER_SIZE)
        return false;
    const uint8_t *start = stream->at;
    uint64_t size = load_u16(start + 6, stream->swapped);
    if (UNLIKELY(size < RECORD_HEADER_SIZE || size > stream->left))
        return false;
    perf_read_ahead(start, size);
    *record = (struct perf_record){.type = load_u32(start, stream->swapped),
                                   .misc = load_u16(start + 4, stream->swapped),
                                   .swapped = stream->swapped,
                                   .body = {start + RECORD_HEADER_SIZE, size - RECORD_HEADER_SIZE}};
    if (UNLIKELY(record->type == RECORD_AUXTRACE || record->type == RECORD_TRACING_DATA)) {
        struct perf_record copy = *record; // lets the caller's stay in registers
        size = saturating_add(size, perf_record_payload_size(&copy));
        if (size > stream->left)
            return false;
        record->body.size = size - RECORD_HEADER_SIZE;
    }
    stream->at += size;
    stream->left -= size;
    return true;
}

static inline struct cursor perf_record_cursor(const struct perf_record *record)
{
    return cursor_over(record->body, record->swapped);
}

static inline enum processor_mode perf_record_mode(const struct perf_record *record)
{
    unsigned mode = record->misc & MISC_MODE_MASK;
    return mode <= MODE_GUEST_USER ? (enum processor_mode)mode : MODE_UNKNOWN;
}

struct perf_mmap {
    int32_t pid;
    runtime_address start;
    uint64_t size, file_offset;
    uint32_t device_major, device_minor;
    uint64_t inode, generation;
    struct build_id build_id;
    bool is_executable;
    struct bytes path;
};

// Whether a mapping's path is one of the kernel's names for memory with no file behind it.
bool perf_path_is_anonymous(const char *path);

struct perf_comm {
    int32_t pid, tid;
    bool is_exec;
    struct bytes name;
};

struct perf_fork {
    int32_t pid, parent_pid, tid, parent_tid;
};

// Code that the kernel made at run time, such as a BPF program.
struct perf_ksymbol {
    runtime_address start;
    uint32_t size;
    bool is_removed;
    struct bytes name;
};

struct perf_build_id {
    enum processor_mode mode;
    struct build_id id;
    struct bytes path;
};

// Each gives false if the record is too short.
bool perf_parse_mmap(const struct perf_record *record, struct perf_mmap *mmap);
bool perf_parse_comm(const struct perf_record *record, struct perf_comm *comm);
bool perf_parse_fork(const struct perf_record *record, struct perf_fork *fork);
bool perf_parse_ksymbol(const struct perf_record *record, struct perf_ksymbol *ksymbol);
bool perf_parse_build_id(const struct perf_record *record, struct perf_build_id *build_id);

// Whether the bytes of a mapping that may be a device and an inode, or a build-id, read as a
// device.
bool perf_mmap_may_name_device(const struct perf_record *record);

// The count in a LOST or LOST_SAMPLES record.
uint64_t perf_parse_lost(const struct perf_record *record);

// The user's part of the chains of all samples that were taken in one stay in the kernel.
struct perf_deferred_chain {
    uint64_t cookie;
    struct bytes addresses;
};

bool perf_parse_deferred_chain(const struct perf_record *record, struct perf_deferred_chain *chain);

// This record's piece of the one zstd stream that all compressed records of a file continue.
struct bytes perf_parse_compressed(const struct perf_record *record);
