// An image is one immutable body of code: an ELF file however many processes map it, the kernel,
// a module, or a piece of generated code.
//
// It starts as what a recording says of it. Loading then looks for the very build that ran, and
// never settles for another: an image that is not found names nothing and says why.
//
// Any thread may load an image, and ask a loaded one.
// Whatever it returns lives as long as it does.
#pragma once

#include "code/files/origin.h"
#include "code/files/search_paths.h"

struct elf_file;
struct finder;
struct frame_table;
struct go_table;
struct image;

// Copies `origin` and touches no file. The finder outlives the image.
struct image *image_create(const struct image_origin *origin, struct finder *finder);
void image_destroy(struct image *image);

// A further layer of generated code, which may be asked for as long as the first lasts.
struct image *image_create_layer(struct image *first, uint32_t layer);

const struct image_origin *image_origin(const struct image *image);
struct finder *image_finder(const struct image *image);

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

// The file that holds the code, or NULL. Its addresses are the image's.
const struct elf_file *image_code_file(const struct image *image);

// The file that holds the DWARF, which may be its code file, or NULL. Where that
// takes a search or a download, the first call makes it.
const struct elf_file *image_debug_file(struct image *image);

// Each is empty if the code file has none.
const struct frame_table *image_eh_frame(struct image *image);
const struct go_table *image_go_table(struct image *image);

struct architecture image_architecture(const struct image *image);

// Without its file an image keeps the offset; the kernel and modules, the run-time address.
code_address image_address(const struct image *image, image_offset offset);

// The reverse, for user code.
image_offset image_offset_of(const struct image *image, code_address address);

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
