// Copies records out of one of the kernel's ring buffers.
#pragma once

#include "base/buffer.h"

// Appends the records between two positions, which count on past the ring's end. The kernel gives
// each copy of a stack `copy_size` bytes, and most fill a fraction of that. Unless it is zero, the
// rest is left out of the samples that end in such a copy.
void ring_copy_records(struct bytes ring, uint64_t tail, uint64_t head, uint32_t copy_size,
                       struct buffer *records);
