// The first member of an archive: a line with the version, then one for each entry.
//
//     hotloop-archive 1
//     code<tab>object=/bin/ls<tab>build=15dfff32…<tab>path=/bin/ls<tab>member=files/2/ls<tab>size=…
//
// docs/archive.md defines it. Every release must read what any earlier one wrote, so a name here
// never changes its meaning.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/error.h"

#define MANIFEST_NAME "hotloop-manifest"

enum {
    MANIFEST_VERSION = 2
};

// The kinds of entry.
#define ENTRY_RECORDING "recording"
#define ENTRY_PART "recording-part"
#define ENTRY_EVENT_NAME "event-name"
#define ENTRY_CODE "code"
#define ENTRY_DEBUG "debug"
#define ENTRY_LINES "lines"
#define ENTRY_SHARED_DEBUG "dwz"
#define ENTRY_SPLIT_DEBUG "dwo"
#define ENTRY_DEBUG_PACKAGE "dwp"
#define ENTRY_KERNEL_SYMBOLS "kernel-symbols"
#define ENTRY_LAYOUT "layout"
#define ENTRY_PERF_MAP "perf-map"
#define ENTRY_MAP_ASM "map-asm"
#define ENTRY_JITDUMP "jitdump"
#define ENTRY_JIT_NOTE "jit-note"
#define ENTRY_SOURCE "source"

// The details of a recording.
#define RECORDING_FOLDER "folder"     // it has parts
#define RECORDING_REDACTED "redacted" // it is a copy without private data

// What was looked for, in terms of the recording alone. What does not apply is NULL or zero.
struct manifest_key {
    const char *kind;           // an ENTRY_ name
    uint64_t input;             // from 1
    const char *object, *build; // an image's recorded path, and what tells its builds apart
    const char *name;
};

// The result of one search for a file, successful or not.
struct manifest_entry {
    struct manifest_key key;
    const char *path;                   // where it was found
    uint64_t modified;                  // in nanoseconds since 1970
    const char *problem_code, *problem; // what was wrong, as in a note
    const char *detail;                 // its meaning depends on the kind
    uint64_t address;                   // in a kernel's file, that of offset zero
    const char *installed, *interpreter;

    const char *member; // the tar member with its content
    uint64_t size;

    // These two are not in the manifest.
    bool has_content;
    struct bytes content;
};

typedef VECTOR(struct manifest_entry) manifest_entries;

int manifest_key_compare(const struct manifest_key *a, const struct manifest_key *b);

static inline struct timespec manifest_entry_time(const struct manifest_entry *entry)
{
    return (struct timespec){(time_t)(entry->modified / SECOND), (long)(entry->modified % SECOND)};
}

void manifest_write(const manifest_entries *entries, struct buffer *text);

// Appends the entries, with their strings in `arena`, and stops once there are over `most`.
MUST_CHECK struct error *manifest_read(struct bytes text, size_t most, struct arena *arena,
                                       manifest_entries *entries);
