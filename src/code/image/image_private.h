// The inside of an image, for the files that load one.
#pragma once

#include "base/once.h"
#include "base/string_pool.h"
#include "code/elf/eh_frame.h"
#include "code/files/recorded_kernel.h"
#include "code/go/table.h"
#include "code/image/image.h"
#include "code/symbols/plt.h"
#include "code/symbols/symbol_index.h"

#include <stdatomic.h>

// What only some runs need, and is made on first use.
enum image_part {
    PART_PLT,
    PART_EH_FRAME,
    PART_GO_TABLE,
    PART_VARIABLES,
    PART_DOWNLOADED_DWARF,
    IMAGE_PARTS
};

// A recording carries only the kernel's symbols that it hit. So an image that several recordings
// share needs the lists of them all, which may be from different boots.
struct later_kallsyms {
    struct bytes text;
    runtime_address base; // where the list has the image's offset zero
    struct kallsyms list; // made when the image is loaded
};

// The bulk of an image. There can be a layer of generated code for each compilation, so all layers
// of one source share this.
struct image_tables {
    // The sources of names, of which most images have one.
    struct symbol_index functions;
    struct kallsyms module_kallsyms;
    VECTOR(struct later_kallsyms) later_kallsyms;
    struct symbol_list carried; // by the recording, or by an archive
    struct symbol_list stub_sections;

    pthread_mutex_t lock; // guards changes to what follows
    atomic_bool has_part[IMAGE_PARTS];
    struct debug_info *_Atomic debug_info;
    struct plt plt;
    struct frame_table eh_frame;
    struct go_table go_table;
    struct symbol_index variables;
    struct elf_file *downloaded_file;
    struct string_pool strings;
    MAP(struct {
        code_address key; // where the function starts
        struct bytes bytes;
    }) running_code;
};

struct image {
    struct image_origin origin;
    struct finder *finder;
    struct recorded_kernel *kernel; // for it and its modules
    struct once loading;
    struct manifest_key key; // of its files, less their kind and name; set by loading

    struct image_problem problem;
    bool is_problem_harmless; // names came from somewhere else
    bool is_build_id_doubted; // it is that of a file which took the place of the one that ran

    struct elf_file *code_file, *debug_file;
    struct elf_file *embedded_file; // from .gnu_debugdata
    uint64_t bias;                  // address less offset, where no segment tells

    const char *symbol_path;
    const struct kallsyms *kallsyms;
    uint64_t kallsyms_shift;   // its addresses less the image's
    bool needs_whole_kallsyms; // not every recording that shares the image carries a list
    bool has_archived_symbols;

    struct image_tables *tables;
    struct image *first_layer; // which owns the tables; NULL if this image does
};

// Only the first problem is kept.
void image_set_problem(struct image *image, const char *code, const char *format, ...)
    PRINTF_LIKE(3);

// Opens the file at `path` if it is the one that ran; else sets the problem and gives NULL.
struct elf_file *image_open_checked(struct image *image, const char *path, bool is_chosen);

// The part of image_adopt_origin for the kernel and its modules.
void image_adopt_kallsyms(struct image *image, const struct image_origin *other);

// Sets the code and debug files of a program, a library or a module.
void image_find_files(struct image *image);

// Indexes the fullest symbol tables of the image's files. False if they have none.
bool image_use_elf_symbols(struct image *image);

static inline bool image_kind_has_files(enum image_kind kind)
{
    return kind == IMAGE_FILE || kind == IMAGE_VDSO || kind == IMAGE_KERNEL || kind == IMAGE_MODULE;
}

struct manifest_key image_make_key(struct image *image);

// Loads from the archives, and what they lack from this machine if that may be searched.
void image_load_archived(struct image *image);

// Loads from this machine, by one of the four functions that follow.
void image_search(struct image *image);
void image_load_file(struct image *image);
void image_load_vdso(struct image *image);
void image_load_kernel(struct image *image);
void image_load_module(struct image *image);

// The bytes of a function of the kernel or a module, if this machine runs it and lets us see.
struct bytes image_read_running_code(struct image *image, struct symbol function);
