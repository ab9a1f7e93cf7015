// What a recording says of an image, which is all that there is to find its files by.
#pragma once

#include "base/build_id.h"
#include "base/note_codes.h"
#include "code/symbols/symbol.h"
#include "format/fingerprint.h"
#include "format/jit/trampoline.h"
#include "isa/architecture.h"

#include <time.h>

// Each kind with what an image_offset means in it.
enum image_kind {
    IMAGE_FILE,      // the file offset
    IMAGE_VDSO,      // the file offset
    IMAGE_KERNEL,    // the run-time address less `base`, wrapping
    IMAGE_MODULE,    // the run-time address less `base`
    IMAGE_GENERATED, // the run-time address: BPF or JIT code, named only by the recording
    IMAGE_ANONYMOUS, // the run-time address: memory with no file behind it
    IMAGE_UNMAPPED,  // the run-time address, which lay in no recorded mapping
};

// The machine that a recording was made on. Strings are NULL where it does not say.
struct host {
    struct architecture architecture;
    const char *name;
    const char *kernel_release;
    struct timespec recorded_by; // no sample is later than this wall-clock time; zero if unknown
    uint32_t input;              // which of the inputs says so, from 1
    bool is_archived;            // that input came out of an archive
};

// Which file the kernel saw behind a mapping; zero where the recording does not say.
struct file_identity {
    uint32_t device_major, device_minor;
    uint64_t inode, generation;
};

// The code from this address up to the next entry's comes from one line.
struct carried_line {
    code_address address;
    const char *file; // NULL if unknown
    uint32_t line;
};

// What a recording says of an image. All that it points to outlives the image.
struct image_origin {
    enum image_kind kind;
    const char *path; // as recorded: "/usr/bin/node", "/tmp/a (deleted)", "[kernel.kallsyms]"
    struct build_id build_id;
    struct file_identity identity;
    struct fingerprint fingerprint;
    uint64_t load_bias; // run-time address less file offset, in one mapping of code; or zero
    // Where the build-id was read from the path only when the recording ended: for at least how
    // many nanoseconds the file had been mapped by then, plus one. Otherwise zero.
    uint64_t build_id_delay;
    const struct host *host;

    // Where a module began, or where the kernel's `base_symbol` was; zero if that was hidden.
    runtime_address base;
    uint64_t size;           // of the kernel's or module's mapping; zero if unknown
    const char *base_symbol; // "_text" or "_stext"
    bool is_32_bit_process;  // a vdso differs with the process that maps it

    // Symbols that the recording carries itself, in any order, and their address less offset.
    const struct symbol *symbols;
    size_t symbol_count;
    uint64_t symbol_bias;

    // Lines that it carries, by address. They serve where there is no file.
    const struct carried_line *lines;
    size_t line_count;
    bool has_only_lines; // its addresses are made up, one for each line

    bool is_known_by_date; // only its age can show that the file has changed

    struct bytes kallsyms, vdso; // copies that the recording carries

    // For the code of a JIT compiler: see code/image/generated.h.
    struct generated_code *generated;
    uint32_t layer;
    bool omits_frame_pointers; // known of anonymous memory, so its frames cannot be followed
    struct trampoline_arena trampolines; // of anonymous memory whose offsets count from an arena

    // For a FreeBSD log the search is already made. Its kernel and modules are plain files too.
    const struct freebsd_file *freebsd_file;
};

// Why an image names less than it could, ready to become a note.
struct image_problem {
    const char *code; // a note's; NULL if there is no problem
    const char *message;
};
