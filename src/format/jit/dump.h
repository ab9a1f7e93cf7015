// A jitdump, jit-PID.dump, is a log of what a JIT compiler made: each function with its code and
// the time, and before it perhaps its line table and its unwind table.
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "base/vector.h"

// What is needed to read any record of a dump.
struct jitdump_dialect {
    bool swapped;
    bool is_from_v8;
    bool is_from_agent;     // see agent_dump.h
    bool has_shifted_lines; // see jitdump_seems_shifted
};

struct jitdump_reader {
    struct jitdump_dialect dialect;
    bool has_monotonic_times;
    struct bytes rest; // once reading has ended: what is no whole record
};

bool jitdump_recognise(struct bytes start);
MUST_CHECK struct error *jitdump_reader_init(struct jitdump_reader *reader, struct bytes file);

enum jitdump_kind {
    JITDUMP_LOAD = 0,
    JITDUMP_MOVE = 1,
    JITDUMP_LINES = 2,
    JITDUMP_FRAMES = 4,
};

struct jitdump_record {
    enum jitdump_kind kind;
    const uint8_t *whole; // by which tables are read later
    uint64_t time;
    runtime_address start; // of the code; a table of frames does not say
    uint32_t size;
    uint64_t index;          // numbers a load, and tells a move which one it is about
    struct bytes name, code; // of a load; the code is empty if the dump lacks what ran
};

// Passes over records of other kinds. False at the end, or at a record that is cut or damaged.
bool jitdump_next(struct jitdump_reader *reader, struct jitdump_record *record);

// LLVM's JITs add 64 to the addresses in their line tables, for the sake of `perf inject`, and
// nothing in the dump says so. But their tables begin at a function's first byte, so a dump is
// theirs if most seem to begin at byte 64. This says whether the table in `record` does.
bool jitdump_seems_shifted(struct jitdump_dialect dialect, const struct jitdump_record *record);

// Code from this offset in its function up to the next line's.
struct jitdump_line {
    uint64_t offset;
    struct bytes file; // empty if unknown
    uint32_t line, column, discriminator;
    uint32_t scope;          // only in a dump from our agent
    uint32_t garbled_length; // if not zero, all that is known of the name, and `file` is a guess
};

typedef VECTOR(struct jitdump_line) jitdump_lines;

// `record` is the `whole` of a line table, whose function has this name and size.
void jitdump_read_lines(struct jitdump_dialect dialect, const uint8_t *record, const char *name,
                        uint64_t size, jitdump_lines *lines);

// The compiled method, or a call that was inlined into it. Its texts lie in the dump.
struct jitdump_scope {
    uint32_t caller; // an earlier scope, but for the first
    uint32_t call_line, first_line;
    const char *name, *file;
};

typedef VECTOR(struct jitdump_scope) jitdump_scopes;

// Reads a line table from our agent, with its scopes up to any that is damaged.
void jitdump_read_scopes(struct jitdump_dialect dialect, const uint8_t *record,
                         jitdump_lines *lines, jitdump_scopes *scopes);

struct jitdump_frames {
    struct bytes eh_frame;
    runtime_address address;
};

// `record` is the `whole` of a table of frames, whose function has this start and size.
struct jitdump_frames jitdump_read_frames(struct jitdump_dialect dialect, const uint8_t *record,
                                          runtime_address start, uint64_t size);
