// What the recorder noted of an ELF file so that a reader can recognise it. A build-id is not
// enough: some files have none, and patching or stripping a file keeps it.
#pragma once

#include "base/common.h"

// All zero where the recording has none. With a stamp alone, the file could not be read in time.
struct fingerprint {
    uint64_t stamp;     // of its inode, size and times: while that holds, nothing need be read
    uint64_t content;   // a checksum, which also names its copy in the cache
    uint64_t code;      // a checksum of its executable segments, which stripping keeps
    uint64_t link_bias; // address less file offset, in its first executable segment
    uint64_t modified;  // in nanoseconds since 1970
};

// A source file that the recorder put in the cache. All three are checksums.
struct kept_source {
    uint64_t build; // the `content` of its binary's fingerprint
    uint64_t name;  // as the binary's lines give it
    uint64_t text;
};
