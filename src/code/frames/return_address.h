// What the code at a return address says about it. Any thread may ask a loaded image.
#pragma once

#include "code/image/image.h"
#include "isa/calling.h"

// What an address is that stands on a stack in the place of a return address.
enum return_kind {
    RETURN_FROM_CALL = 1,
    RETURN_FROM_SIGNAL,  // a signal trampoline
    RETURN_FROM_CONTEXT, // what makecontext has a function return to
    RETURN_TO_FUNCTION,  // the start of some function: data, or the end of a hand-made stack
    RETURN_FROM_NO_CALL, // other code that follows no call: data, or put there by a runtime
};

enum return_kind image_return_kind(struct image *image, code_address address);

// The call that returns to `address`, if any.
enum call_kind image_call_before(struct image *image, code_address address, code_address *target);

// Whether this is code in which programs or threads begin, so that it has no caller worth having.
bool image_starts_threads(struct image *image, code_address address);
