// The very flags that would have made a recorded runtime name its code, or keep its stacks whole.
#pragma once

#include "profile/images.h"

// Either is NULL if there is nothing to say.
struct runtime_advice {
    const char *for_names; // with the reason
    const char *for_stacks;
};

// Goes by the files that were mapped, and gives nothing unless they are those of one runtime.
struct runtime_advice runtime_advice_for(const struct image_set *images);
