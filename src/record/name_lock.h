// Keeps two recorders from writing to one name at once. The later would move the earlier one's file
// to ".old", and a third would remove it from there.
#pragma once

#include "base/error.h"

// Starts zeroed.
struct name_lock {
    char *path; // of a hidden file beside the recording; NULL unless the lock is held
    int descriptor;
};

// Fails only if another recorder holds it. Where no lock can be had, recording goes on without.
MUST_CHECK struct error *name_lock_take(struct name_lock *lock, const char *recording);
void name_lock_release(struct name_lock *lock);
