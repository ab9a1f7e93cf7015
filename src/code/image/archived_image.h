// What an archive keeps of an image: its files, why any are missing, and the kernel's symbols.
#pragma once

#include "archive/manifest.h"
#include "code/symbols/symbol_list.h"

struct image;

// The key of a file that belongs to a loaded image. It borrows from the image and from `name`.
struct manifest_key image_file_key(const struct image *image, const char *kind, const char *name);

// Whether the names come from a list of all the kernel's symbols, which no archive takes whole.
bool image_has_listed_symbols(const struct image *image);

// Notes the files of an image, if it was loaded. `listed` are the symbols to keep of such a list.
void image_note_files(struct image *image, struct symbol_list *listed);
