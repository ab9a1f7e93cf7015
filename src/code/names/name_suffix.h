// What compilers append to the raw name of a function that they copy or cut up:
//
//     parse.cold, parse.__part.3, parse.eh    a fragment: blocks that `parse` jumps to
//     parse.part.0                            the rest of `parse` after its first tests
//     parse.isra.0, parse.constprop.1         a clone, which does all that `parse` does
//     parse._omp_fn.0, _Z5parsev.resume       a body that a runtime calls on behalf of `parse`
//
// These look at the name alone. Ask image_has_name_suffixes first, since "main.cold" is also a
// function of Go's.
#pragma once

#include "base/bytes.h"

// The length of "parse.isra.0" in "parse.isra.0.cold". Zero if the name is no fragment's.
size_t fragment_owner_length(const char *raw_name);

// The same for a fragment, and otherwise the length of "parse" in "parse.part.0.isra.0".
size_t part_owner_length(const char *raw_name);

// Rust's legacy names end in a hash, which tells apart the instances of a generic function, and
// changes with the crate's dependencies and flags. Of other names, the whole length.
size_t length_without_rust_hash(struct bytes raw_name);

// The raw name of the function that was written: "parse" for all of the above.
struct bytes written_raw_name(const char *raw_name);
