// What `hotloop record` carries in a perf.data file beside the samples: generated code, and files
// that will be gone or different by the time it is read. docs/recording-format.md has the layout.
//
// It travels as entries among the records, each in a record that other readers pass over, so all
// that was written before a recorder died can be read. Times are on the samples' clock, and pids
// are the samples' too, never those inside a container.
#pragma once

#include "base/buffer.h"
#include "format/fingerprint.h"
#include "format/machine.h"
#include "format/perf/record.h"

enum {
    // The deprecated PERF_RECORD_HEADER_EVENT_TYPE, which perf skips whatever its size.
    RECORD_CARRIED = 65,
    CARRIED_VERSION = 1,
    CARRIED_MAX_DATA = 60 * 1024, // in one entry
    CARRIED_ANY_PID = -1,
};

// A snapshot of whole instructions, back to back, in memory with no file behind it. A function may
// lie in several, which were found at different times. Two that overlap never hold at once.
//
// Memory is read just after a sample hits it, so the first samples come a little before `from`.
// The last come before `until`, unless the code changed or the process ended in between.
struct carried_code {
    int32_t pid;
    runtime_address address;
    struct bytes bytes;
    uint64_t from, until; // the first and the last reading that found these bytes
    uint64_t changed;     // the first reading that found others; zero if none did
};

enum carried_file_kind {
    CARRIED_PERF_MAP = 1,
    CARRIED_MAP_ASM = 2,
    CARRIED_JITDUMP = 3,
    CARRIED_VDSO = 4,     // the ELF image that processes of the recorder's own word size map
    CARRIED_KALLSYMS = 5, // the lines that name what was hit, and those that end these symbols
    CARRIED_VDSO_32 = 6,  // the one that 32-bit processes map, where the recorder is 64-bit
    CARRIED_COUNTS = 7,   // of a second run, in Callgrind's format
};

// The recorder has checked the file's owner and age. One that was written anew is carried again.
struct carried_file {
    uint32_t kind;     // enum carried_file_kind, or one of a later release
    int32_t pid;       // CARRIED_ANY_PID for the kernel's
    uint64_t time;     // when the process was sampled: tells apart two that had this pid
    struct bytes path; // as the process saw it
    struct buffer content;
};

// Why a process ran generated code that was not saved.
enum carried_reason {
    UNSAVED_TURNED_OFF = 1, // --no-save-code
    UNSAVED_OTHER_USER = 2, // and no --save-all-code
    UNSAVED_REFUSED = 3,    // by the kernel: ptrace_scope
    UNSAVED_GONE = 4,       // it ended before it could be read
};

struct carried_omission {
    int32_t pid;
    uint32_t reason; // enum carried_reason, or one of a later release
    uint64_t time;
};

// The CPU time that the recorded processes used while they were sampled, in nanoseconds.
struct carried_usage {
    uint64_t used;      // in the modes that were sampled, by the kernel's accounting
    uint64_t sampled;   // what the samples stand for, lost ones included
    uint64_t at_exits;  // one sampling interval for each thread that ended
    uint64_t in_kernel; // beyond `used`, if the kernel was not sampled
};

// When the kernel began or ceased to report switches. It may do so several times.
struct carried_timing {
    uint64_t time;
    bool is_on;
};

// A look at a blocked thread. It is right only if the switch records show that the thread did not
// run between the two times.
struct carried_sighting {
    int32_t pid, tid;
    uint64_t from, until;
    uint32_t kind;      // enum wait_kind, or one of a later release
    struct bytes chain; // see format/unwound_chain.h
};

// The whole run, in nanoseconds, without any pauses of the recording.
struct carried_run {
    uint64_t elapsed;
    uint64_t cpu_time; // in user space and in the kernel; zero if unknown
    uint64_t runnable; // the longest that one thread is known to have waited for a CPU, in all
};

// The fields by which mapping records tell their files apart. A record has a build-id or an inode.
struct mapping_key {
    const char *path; // pooled
    uint64_t file_offset, device, inode, generation;
    struct build_id build_id;
};

struct mapping_key mapping_key_of(const struct perf_mmap *mmap, const char *pooled_path);

// The ELF file behind the mappings that have this path and key.
struct carried_build {
    struct bytes path;
    struct mapping_key key; // without the path
    struct fingerprint fingerprint;
    uint64_t start; // of the ELF file in the mapped one, which is not zero in a zip
};

// All that a recording carries, in the order written. It starts zeroed, and points into the
// records.
struct carried {
    VECTOR(struct carried_code) code;
    VECTOR(struct carried_file) files;
    VECTOR(struct carried_omission) omissions;
    VECTOR(struct carried_build) builds;
    VECTOR(struct kept_source) sources;
    VECTOR(struct carried_timing) timings;
    VECTOR(struct carried_sighting) sightings;
    struct carried_run run;     // zeroed if unknown
    struct carried_usage usage; // zeroed if unknown
    struct machine machine;
    uint64_t size_limit;    // in bytes, if sampling stopped there; else zero
    struct bytes recorder;  // "hotloop 0.1.0"; empty if another tool made the recording
    bool is_finished;       // else that recorder was killed, or its disk was full
    bool has_later_version; // some entries need a later hotloop
    uint64_t damaged_entries;
};

// Takes in a RECORD_CARRIED. They must come in the file's order.
void carried_absorb(struct carried *carried, const struct perf_record *record);
void carried_deinit(struct carried *carried);

// The last file of a kind that belongs to no process; empty if there is none.
struct bytes carried_kernel_file(const struct carried *carried, enum carried_file_kind kind);

// Appends entries to a stream of records. Snapshots and files are each numbered from zero.
struct carried_writer {
    struct buffer *records;
    uint32_t code_count, file_count;
};

void carried_write_start(struct carried_writer *writer, const char *recorder);
void carried_write_end(struct carried_writer *writer);

// Gives the snapshot's number. It has at most CARRIED_MAX_DATA bytes, and holds only at `from`.
uint32_t carried_write_code(struct carried_writer *writer, const struct carried_code *code);

// Brings `until` and `changed` of an earlier snapshot up to date.
void carried_write_held(struct carried_writer *writer, uint32_t number, uint64_t until,
                        uint64_t changed);

// Gives the file's number. Its content is left out, and is added in any number of pieces.
uint32_t carried_write_file(struct carried_writer *writer, const struct carried_file *file);
void carried_write_content(struct carried_writer *writer, uint32_t number, struct bytes piece);

void carried_write_omission(struct carried_writer *writer, const struct carried_omission *omission);
void carried_write_build(struct carried_writer *writer, const struct mapping_key *key,
                         const struct fingerprint *fingerprint, uint64_t start);
void carried_write_source(struct carried_writer *writer, struct kept_source source);
void carried_write_usage(struct carried_writer *writer, const struct carried_usage *usage);
void carried_write_timing(struct carried_writer *writer, struct carried_timing timing);
void carried_write_sighting(struct carried_writer *writer, const struct carried_sighting *sighting);
void carried_write_run(struct carried_writer *writer, struct carried_run run);
void carried_write_machine(struct carried_writer *writer, const struct machine *machine);
void carried_write_size_limit(struct carried_writer *writer, uint64_t limit);
