// What each of Linux's system calls waits for.
#pragma once

#include "format/wait.h"

#include <stdint.h>

enum {
    SYSTEM_CALL_ARGUMENTS = 6
};

// The number is one of the recorder's own architecture.
enum wait_kind wait_in_system_call(uint64_t number, const uint64_t *arguments);
