// What the files that read generated code share.
#pragma once

#include "base/range_table.h"
#include "code/image/generated.h"
#include "ingest/input.h"
#include "profile/spaces/process.h"

struct jit_file {
    const char *path; // NULL if there is none
    struct bytes bytes;
    bool is_carried; // by the recording
};

// A process that may have run generated code, and what was found for it.
struct jit_process {
    struct process *key;
    int32_t pid;
    uint64_t since;
    struct jit_file dump, map, assembly;
    VECTOR(const struct carried_code *) snapshots;
};

struct jit_reading {
    struct input *input;
    struct catalog *catalog;
    MAP(struct jit_process) processes;
};

// The code that one file, or the recorder, tells of. It becomes an overlay on the address space of
// its process. Until it is published, a mapping's `image` is a compilation.
struct jit_source {
    struct generated_code code;
    struct address_space space;
};

// files.c

// Fills in the processes, with their files and snapshots.
MUST_CHECK struct error *jit_find_files(struct jit_reading *reading);

// Which of a process's files has this kind of content, or NULL.
struct jit_file *jit_slot_by_content(struct jit_process *process, struct bytes bytes);

// archived.c

void jit_recall_files(const struct jit_reading *reading, struct jit_process *process);
void jit_note_files(const struct jit_reading *reading, struct jit_process *process);

// The same for the catalog's notes on the search, which are those from `first` on.
void jit_recall_notes(const struct jit_reading *reading);
void jit_note_notes(const struct jit_reading *reading, size_t first);

// trust.c

// Whether a file that only its name ties to a process may be believed. If not, a note says why.
bool jit_trusts(const struct jit_reading *reading, const struct jit_process *process,
                const char *path, const struct stat *status, bool checks_owner);

// source.c

// The input keeps it.
struct jit_source *jit_source_create(struct input *input);

static inline void jit_source_map(struct jit_source *source, runtime_address start,
                                  runtime_address end, uint32_t compilation, uint32_t doubts,
                                  uint64_t since)
{
    vector_push(&source->space.mappings, (struct mapping){.start = start,
                                                          .end = end,
                                                          .bias = 0,
                                                          .image = compilation,
                                                          .doubts = doubts,
                                                          .since = since});
}

// Whether they are one function that its runtime logged twice.
bool jit_is_repeat(const struct compilation *a, const struct compilation *b);

// Maps all compilations for all time, in order of address. Where several share addresses the
// last holds those, with DOUBT_REUSED_ADDRESS.
void jit_source_map_timeless(struct jit_source *source);

// Makes its images, and puts it beneath the process's earlier sources.
void jit_source_publish(struct jit_source *source, const struct jit_reading *reading,
                        const struct jit_process *process, const char *path);

// Each gives a source that is not yet published, or NULL.

struct jit_source *jit_read_dump(const struct jit_reading *reading,
                                 const struct jit_process *process);
struct jit_source *jit_read_map(const struct jit_reading *reading,
                                const struct jit_process *process);

// saved.c, versions.c and unnamed.c: what our recorder saved

// A snapshot, or the part of it that lies in one function.
struct saved_piece {
    struct code_piece code;
    const struct carried_code *snapshot;
    uint32_t function;
};

typedef VECTOR(struct saved_piece) piece_list;

// Has no code, only the doubts of samples that came when the snapshots may not have held.
struct jit_source *jit_read_doubts(const struct jit_reading *reading,
                                   const struct jit_process *process);

// Gives bytes to the functions of `map`, which may be NULL, and makes a source of the rest.
struct jit_source *jit_read_snapshots(const struct jit_reading *reading,
                                      const struct jit_process *process, struct jit_source *map);

// Sets each piece's `function` to a number that it shares with the pieces that it belongs with.
void jit_join_pieces(piece_list *pieces, struct architecture architecture);

// A function's code, for as long as none of its pieces changed.
struct saved_version {
    uint64_t since;
    const struct code_piece *pieces; // in order of address
    const uint64_t *first_seen;      // for each piece
    uint32_t count;
    bool was_replaced; // in the end by other code, rather than patched
};

typedef VECTOR(struct saved_version) version_list;

// As opposed to the same code with a few bytes patched.
bool jit_is_other_code(const struct saved_version *old, const struct saved_version *new);

// Lists the versions of one function, the oldest first. What they point to is in `arena`.
void jit_find_versions(struct saved_piece *pieces, size_t count, struct arena *arena,
                       version_list *versions);
