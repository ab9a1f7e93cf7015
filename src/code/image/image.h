// An image is one immutable body of code: an ELF file however many processes map it, the kernel,
// a module, or a piece of generated code.
//
// It starts as what a recording says of it. Loading then looks for the very build that ran, and
// never settles for another: an image that is not found names nothing and says why.
//
// Any thread may load an image, and ask a loaded one.
// Whatever it returns lives as long as it does.
#pragma once

#include "base/build_id.h"
#include "base/note_codes.h"
#include "base/vector.h"
#include "format/fingerprint.h"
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

// A function, or a stretch of code that is known to be one.
struct symbol {
    code_address start;
    uint64_t size;
    const char *raw_name; // NULL when unnamed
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

    struct bytes kallsyms, vdso; // copies that the recording carries

    // For the code of a JIT compiler: see code/image/generated.h.
    struct generated_code *generated;
    uint32_t layer;

    // For a FreeBSD log the search is already made. Its kernel and modules are plain files too.
    const struct freebsd_file *freebsd_file;
};

// Source files that were compiled in the folder `from` are now in `to`.
struct source_map {
    const char *from, *to;
};

// A perf map, .map.asm or jitdump.
struct chosen_jit_file {
    int32_t pid; // -1 where the user did not say whose it is
    const char *path;
};

// Where users told us to look.
struct search_paths {
    const char *symfs;
    VECTOR(const char *) debug_dirs;
    const char *kallsyms;
    const char *vmlinux;
    VECTOR(struct source_map) source_maps;
    VECTOR(struct chosen_jit_file) jit_files;

    // See code/findings.h. Either may be NULL.
    const struct findings *archived; // what the archives among the inputs hold
    struct findings *noted;          // what the archive that is being made is to hold
};

// What the images of one run share: the search paths, and files that several of them need.
struct finder;

// Borrows `paths`.
struct finder *finder_create(const struct search_paths *paths);
void finder_destroy(struct finder *finder);

// Why an image names less than it could, ready to become a note.
struct image_problem {
    const char *code; // a note's; NULL if there is no problem
    const char *message;
};

struct image;

// Copies `origin` and touches no file. The finder outlives the image.
struct image *image_create(const struct image_origin *origin, struct finder *finder);
void image_destroy(struct image *image);

const struct image_origin *image_origin(const struct image *image);

// For a further mapping of the same path and build-id: takes over what it adds to the image's
// origin. False if it shows other code, and so needs an image of its own.
bool image_adopt_origin(struct image *image, const struct image_origin *other);

// Finds the files and reads the symbols, once. The functions below need it done.
void image_load(struct image *image);

struct image_problem image_problem(const struct image *image);

// Why there are no bytes, which may be so although all is named.
struct image_problem image_code_problem(const struct image *image);

// The files that code and symbols were read from, or NULL.
const char *image_code_path(const struct image *image);
const char *image_symbol_path(const struct image *image);

struct architecture image_architecture(const struct image *image);

// Without its file an image keeps the offset; the kernel and modules, the run-time address.
code_address image_address(const struct image *image, image_offset offset);

// The function that covers `address`: named by a symbol, or else unnamed and bounded by its unwind
// entry. The same function always gives the same `symbol`.
bool image_find_function(struct image *image, code_address address, struct symbol *symbol);

// Whether an address is in the stubs through which calls leave the file.
bool image_is_stub(const struct image *image, code_address address);

// From `address` up to here, all is in the `function` that was found there: none is nested in it.
code_address image_function_run_end(const struct image *image, const struct symbol *function,
                                    code_address address);

// What a listing calls the thing at `address`: a function, a variable or a GOT slot ("name@got").
bool image_find_name(struct image *image, code_address address, struct symbol *symbol);

// The loaded bytes from `address` to the end of their segment (of the running kernel's or of
// generated code, at most their function); none where they are not known.
struct bytes image_bytes(struct image *image, code_address address);
