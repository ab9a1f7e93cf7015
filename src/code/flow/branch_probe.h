// Reads single instructions of any loaded image, to tell what a recorded branch was.
#pragma once

#include "code/image/image.h"
#include "format/branch.h"
#include "isa/decoder.h"

// One thread uses it at a time. A zeroed one is ready.
struct branch_probe {
    VECTOR(struct probe_decoder {
        struct architecture architecture;
        struct decoder *decoder; // NULL where there is none for it
    }) decoders;
};

void branch_probe_deinit(struct branch_probe *probe);

// False where the image has no instruction at that address.
bool branch_probe_read(struct branch_probe *probe, struct image *image, code_address address,
                       struct instruction *instruction);

// BRANCH_INTERRUPT for an instruction that cannot branch by itself.
enum branch_kind branch_kind_of(const struct instruction *instruction);

// The same, knowing on which side of the kernel's border the branch began and ended.
enum branch_kind branch_kind_between(const struct instruction *source, bool is_from_kernel,
                                     bool is_to_kernel);

static inline bool image_is_in_kernel(const struct image *image)
{
    enum image_kind kind = image_origin(image)->kind;
    return kind == IMAGE_KERNEL || kind == IMAGE_MODULE;
}
