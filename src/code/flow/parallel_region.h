// clang moves the body of an OpenMP construct into a function of its own, and calls that
// ".omp_task_entry." or, before version 17, ".omp_outlined.", wherever it was written.
#pragma once

#include "base/buffer.h"
#include "code/image/image.h"

// Appends a raw name for such a region that begins with its function's, as in
// "solve.omp_outlined.3". False if it is none, or its function is not found.
bool name_parallel_region(struct image *image, struct symbol region, struct buffer *raw_name);
