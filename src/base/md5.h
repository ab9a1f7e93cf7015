// The digest by which DWARF knows a source file and LLVM's profiles a name.
#pragma once

#include "base/bytes.h"

#include <md5.h>

struct md5 {
    uint8_t bytes[MD5_DIGEST_LENGTH];
};

static inline struct md5 md5_of(struct bytes content)
{
    MD5_CTX context;
    struct md5 digest;
    MD5Init(&context);
    if (content.size)
        MD5Update(&context, content.data, content.size);
    MD5Final(digest.bytes, &context);
    return digest;
}
