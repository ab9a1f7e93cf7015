// The hash by which a linker tells one build of a binary from every other.
#pragma once

#include "base/bytes.h"

enum {
    // Recordings keep no more than this; the rest of a longer id is not compared.
    BUILD_ID_MAX_SIZE = 20
};

struct build_id {
    uint8_t bytes[BUILD_ID_MAX_SIZE]; // zero beyond `size`
    uint32_t size;                    // zero when there is none
};

struct build_id_text {
    char hex[2 * BUILD_ID_MAX_SIZE + 1];
};

struct build_id build_id_from(struct bytes bytes);

// Older recorders pad short ids with zeros and lose their size, so sizes are not compared.
bool build_id_equals(const struct build_id *a, const struct build_id *b);

struct build_id_text build_id_text(const struct build_id *id);
