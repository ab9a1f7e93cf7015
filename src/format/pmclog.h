// The log that FreeBSD's hwpmc driver writes for `pmcstat -O`.
//
// It is records back to back, in the recording machine's byte order and pointer width. Each begins
// with a word of a magic byte, a type and a length, and then a time stamp. The first record gives
// the driver's version, which decides the layout of all of them:
//
//     3   stamps of wall-clock time; no thread ids, names or periods
//     9   stamps of a cycle counter; a buffer for each CPU, so that records are out of order
//     10  as 9, but an exec says where the program and its dynamic linker were loaded
#pragma once

#include "base/bytes.h"
#include "base/error.h"

enum pmclog_layout {
    PMCLOG_VERSION_3 = 3,
    PMCLOG_VERSION_9 = 9,
    PMCLOG_VERSION_10 = 10,
};

// As version 9 numbers them. Other types say nothing that a profile needs.
enum pmclog_type {
    PMCLOG_DROPPED = 2,
    PMCLOG_INITIALIZE = 3,
    PMCLOG_ALLOCATE = 5,
    PMCLOG_ATTACH = 6,
    PMCLOG_EXEC = 9,
    PMCLOG_FORK = 11,
    PMCLOG_MAP_IN = 14,
    PMCLOG_MAP_OUT = 15,
    PMCLOG_SAMPLE = 16,
    PMCLOG_ALLOCATE_NAMED = 17,
    PMCLOG_THREAD_CREATE = 18,
    PMCLOG_PROCESS_CREATE = 20,
};

enum {
    PMCLOG_MAGIC = 0xee,
    PMCLOG_KERNEL_PID = -1 // maps the kernel and its modules
};

struct pmclog_header {
    enum pmclog_layout layout;
    unsigned minor_version;
    bool swapped, is_64_bit, is_x86;
    const char *machine;    // as `uname -m` has it; NULL if only software events could be counted
    struct bytes processor; // "GenuineIntel-6-4D-8"
    uint64_t first_stamp, first_time;
    double nanoseconds_per_tick; // zero where the log does not say
};

struct pmclog_record {
    uint32_t type;
    uint64_t stamp;
    struct bytes body;
};

bool pmclog_recognise(struct bytes start);
MUST_CHECK struct error *pmclog_header_init(struct pmclog_header *header, struct bytes log);

static inline size_t pmclog_prefix_size(const struct pmclog_header *header)
{
    return header->layout == PMCLOG_VERSION_3 ? 12 : 16;
}

// Whether a record begins here, though it may be cut short. There are at least four bytes.
static ALWAYS_INLINE bool pmclog_is_record(const struct pmclog_header *header, const uint8_t *at)
{
    uint32_t word = load_u32(at, header->swapped);
    return word >> 24 == PMCLOG_MAGIC && (uint16_t)word >= pmclog_prefix_size(header);
}

// False, with the stream left as it was, unless a whole record comes next.
static ALWAYS_INLINE bool pmclog_next(const struct pmclog_header *header, struct cursor *stream,
                                      struct pmclog_record *record)
{
    if (stream->left < sizeof(uint32_t) || !pmclog_is_record(header, stream->at))
        return false;
    const uint8_t *at = stream->at;
    uint32_t word = load_u32(at, header->swapped);
    size_t size = (uint16_t)word, prefix = pmclog_prefix_size(header);
    if (size > stream->left)
        return false;
    cursor_take(stream, size);
    *record = (struct pmclog_record){(uint8_t)(word >> 16), .body = {at + prefix, size - prefix}};
    if (header->layout != PMCLOG_VERSION_3) {
        record->stamp = load_u64(at + 8, header->swapped);
        return true;
    }
    record->type += record->type <= PMCLOG_INITIALIZE; // the first types were numbered from zero
    record->stamp = load_u32(at + 4, header->swapped) * UINT64_C(1000000000) +
                    load_u32(at + 8, header->swapped);
    return true;
}

// Nanoseconds of wall-clock time; zero where stamps cannot be converted.
static ALWAYS_INLINE uint64_t pmclog_time(const struct pmclog_header *header, uint64_t stamp)
{
    if (header->layout == PMCLOG_VERSION_3)
        return stamp;
    double elapsed = (double)(int64_t)(stamp - header->first_stamp) * header->nanoseconds_per_tick;
    return header->first_time + (uint64_t)(int64_t)MAXIMUM(MINIMUM(elapsed, 0x1p62), -0x1p62);
}

static inline size_t pmclog_address_size(const struct pmclog_header *header)
{
    return header->is_64_bit ? sizeof(uint64_t) : sizeof(uint32_t);
}

static ALWAYS_INLINE uint64_t pmclog_load_address(const struct pmclog_header *header,
                                                  const uint8_t *at)
{
    return load_word(at, header->is_64_bit, header->swapped);
}

// Each of the parsers below gives false if the record is too short.

struct pmclog_sample {
    int32_t pid, tid, cpu; // without thread ids, `tid` is the pid
    uint32_t counter;
    bool is_user;
    struct bytes chain; // where it was taken, then return addresses
};

// What follows the data that AMD's processors put before the chain in a multipart sample.
struct bytes pmclog_skip_parts(const struct pmclog_header *header, struct bytes parts);

static ALWAYS_INLINE bool pmclog_parse_sample(const struct pmclog_header *header,
                                              const struct pmclog_record *record,
                                              struct pmclog_sample *sample)
{
    enum {
        FLAG_USER = 1 << 0,
        FLAG_MULTIPART = 1 << 1
    };
    struct cursor body = cursor_over(record->body, header->swapped);
    sample->pid = (int32_t)cursor_u32(&body);
    sample->tid = header->layout == PMCLOG_VERSION_3 ? sample->pid : (int32_t)cursor_u32(&body);
    sample->counter = cursor_u32(&body);
    uint32_t flags = cursor_u32(&body);
    sample->cpu = (int32_t)(flags >> 16);
    sample->is_user = flags & FLAG_USER;
    sample->chain = cursor_rest(&body);
    if (UNLIKELY(flags & FLAG_MULTIPART))
        sample->chain = pmclog_skip_parts(header, sample->chain);
    return sample->chain.size >= pmclog_address_size(header);
}

// A counter counts one event, for some processes or else for everything on one CPU.
struct pmclog_counter {
    uint32_t id;
    uint32_t event;    // a number that only the recording machine's libpmc can name
    struct bytes name; // only software events have one
    uint64_t period;   // zero where it is not logged
    uint32_t cpu;      // differs between the counters of different CPUs
    bool is_sampling, is_system_wide, has_chains;
    bool has_joined_chains; // those of the kernel go on with the user's
};

bool pmclog_parse_counter(const struct pmclog_header *header, const struct pmclog_record *record,
                          struct pmclog_counter *counter);

// Any record of something that happened to a process.
struct pmclog_change {
    enum pmclog_type type;
    int32_t pid;
    int32_t other_id;  // a fork's parent, or a new thread
    struct bytes text; // the path, or the new thread's or process's name
    union {
        // An executable mapping of a file has no end, and nothing says which part of it it is.
        struct {
            runtime_address start, end;
            uint64_t page_size; // zero where it is not logged
        };
        struct {
            runtime_address entry;       // before version 10: the first instruction that ran
            runtime_address linker_base; // since then; with no dynamic linker, the program's bias
            uint64_t program_bias;
        };
    };
};

bool pmclog_parse_change(const struct pmclog_header *header, const struct pmclog_record *record,
                         struct pmclog_change *change);

// How many samples were dropped; zero where the record does not say.
uint32_t pmclog_parse_dropped(const struct pmclog_header *header,
                              const struct pmclog_record *record);
