// All that one source, such as a perf map or a jitdump, says of the code that a process generated.
//
// An image has one thing at each address, but JIT compilers reuse addresses. So compilations that
// overlap go into separate layers, and each layer is an image. Layer 0 has those that never share
// an address, which are most.
//
//     f  0x100..0x180     layer 0
//     g  0x200..0x280     layer 1
//     h  0x240..0x2c0     layer 2, since it overlaps g
//
// Nothing of a compilation is parsed until it is asked for.
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/sort.h"
#include "code/image/debug_info.h"
#include "format/jit/garbled_files.h"
#include "format/jit/quirks.h"
#include "format/unwind/frame_table.h"

#include <pthread.h>

enum compilation_form {
    FORM_NAME,   // there is no code
    FORM_BYTES,  // all of it
    FORM_PIECES, // those parts that a recorder saved
    FORM_TEXT,   // lines of a .map.asm
};

struct code_piece {
    runtime_address start;
    struct bytes bytes;
};

// All that it points to outlives the generated code.
struct compilation {
    runtime_address start;
    uint32_t size;
    uint32_t name_length; // zero if unnamed
    union {
        const uint8_t *name;
        const void *identity; // of unnamed code: the same for all versions of one function
    };
    union {
        const uint8_t *bytes, *text;
        const struct code_piece *pieces; // in order of address
    };
    const uint8_t *lines, *frames; // records of a jitdump, or NULL
    uint32_t count;                // of pieces, or the length of the text
    uint32_t layer;
    uint8_t form;      // enum compilation_form
    uint8_t text_base; // of the offsets in the text
    bool was_moved;    // since its bytes were written down
};

// Zeroed, it is empty.
struct generated_code {
    VECTOR(struct compilation) compilations;
    struct jitdump_dialect dialect;
    bool has_lines; // for any compilation
    uint64_t date;  // by which compiling had begun, in nanoseconds since 1970; zero if unknown

    // Starts and indices of compilations, by layer and then start, and where each layer begins.
    VECTOR(struct sort_item) order;
    id_list layer_starts;

    pthread_mutex_t lock; // guards what follows
    struct arena arena;
    MAP(struct parsed_compilation) parsed;
    struct garbled_files scripts; // filled when a garbled name is first met
    bool has_scripts;
};

// Gives a layer to each compilation whose `layer` is not NO_ID, and returns the layer count. The
// others are never found.
uint32_t generated_code_assign_layers(struct generated_code *code);
void generated_code_deinit(struct generated_code *code);

// Any thread may ask the following. They take any image, and give nothing for other kinds.

const struct compilation *image_compilation(const struct image *image, code_address address);

// Of the function with this name, or with NULL those that hold for the whole image. They are worked
// out on demand, and for ELF files too, since `perf inject` turns each compilation into one.
struct jit_quirks image_quirks(const struct image *image, const char *raw_name);

bool generated_find_function(const struct image *image, code_address address,
                             struct symbol *symbol);

// Finds only what never shared its address, since only that is certain at whatever time.
bool generated_find_name(const struct image *image, code_address address, struct symbol *symbol);

struct bytes generated_bytes(const struct image *image, code_address address);
struct source_position generated_line(const struct image *image, code_address address);

static inline bool generated_has_lines(const struct image *image)
{
    return image_origin(image)->generated && image_origin(image)->generated->has_lines;
}

// What a user can do about code without lines.
const char *generated_remedy_for_lines(const struct image *image);

// Whether there are bytes of the function that begins at `start`, if perhaps not its first.
static inline bool image_has_code(struct image *image, code_address start)
{
    const struct compilation *compilation = image_compilation(image, start);
    return (compilation && compilation->form == FORM_PIECES) || image_bytes(image, start).size;
}

// The unwind table of the compilation at an address, or NULL.
const struct frame_table *generated_frames(const struct image *image, code_address address);
