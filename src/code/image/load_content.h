// Loads an image from a file that is already at hand, as the recorder's are.
#pragma once

#include "code/image/image.h"

// Takes the place of image_load, and never asks a server. `content` outlives the image. If it is no
// ELF file, the image has no code.
void image_load_content(struct image *image, struct bytes content);
