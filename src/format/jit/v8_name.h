// V8 names a compilation "JS:*collatz /tmp/hot.js:1:17": the kind of code, a mark for the tier that
// compiled it, the function, and where its source begins.
#pragma once

#include "base/bytes.h"

enum {
    V8_INTERPRETED_TIER = '~', // its code is a copy of the interpreter's entry
    V8_BASELINE_TIER = '^'
};

struct v8_name {
    const char *tier; // the mark
    struct bytes function;
    struct bytes script; // a path or a URL
};

// False for any other name.
bool v8_name_parse(const char *name, struct v8_name *parts);

// A script without the "file://" of its URL.
static inline struct bytes v8_script_path(struct bytes script)
{
    return bytes_start_with(script, "file:///") ? bytes_from(script, strlen("file://")) : script;
}

// The mark of the tier; zero for any other name, and for NULL.
char v8_tier_of(const char *name);
