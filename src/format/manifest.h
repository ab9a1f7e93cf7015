// The first member of an archive: a line with the version, then one for each finding.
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
#include "base/error.h"

#define MANIFEST_NAME "hotloop-manifest"

enum {
    MANIFEST_VERSION = 2
};

#define FOUND_RECORDING "recording"
#define FOUND_PART "recording-part"
#define FOUND_EVENT_NAME "event-name"
#define FOUND_CODE "code"
#define FOUND_DEBUG "debug"
#define FOUND_LINES "lines"
#define FOUND_SHARED_DEBUG "dwz"
#define FOUND_SPLIT_DEBUG "dwo"
#define FOUND_DEBUG_PACKAGE "dwp"
#define FOUND_KERNEL_SYMBOLS "kernel-symbols"
#define FOUND_LAYOUT "layout"
#define FOUND_PERF_MAP "perf-map"
#define FOUND_MAP_ASM "map-asm"
#define FOUND_JITDUMP "jitdump"
#define FOUND_JIT_NOTE "jit-note"
#define FOUND_SOURCE "source"

// The details of a recording.
#define RECORDING_FOLDER "folder"     // it has parts
#define RECORDING_REDACTED "redacted" // it is a copy without private data

// What was looked for, in terms of the recording alone. What does not apply is NULL or zero.
struct finding_key {
    const char *kind;           // a FOUND_ name
    uint64_t input;             // from 1
    const char *object, *build; // an image's recorded path, and what tells its builds apart
    const char *name;
};

// What one search came to.
struct finding {
    struct finding_key key;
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

typedef VECTOR(struct finding) finding_list;

void manifest_write(const finding_list *findings, struct buffer *text);

// Appends the findings, with their strings in `arena`, and stops once there are over `most`.
MUST_CHECK struct error *manifest_read(struct bytes text, size_t most, struct arena *arena,
                                       finding_list *findings);
