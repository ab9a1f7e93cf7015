#include "base/build_id.h"

struct build_id build_id_from(struct bytes bytes)
{
    struct build_id id = {.size = MINIMUM(bytes.size, BUILD_ID_MAX_SIZE)};
    if (id.size)
        memcpy(id.bytes, bytes.data, id.size);
    return build_id_equals(&id, &(struct build_id){0}) ? (struct build_id){0} : id;
}

bool build_id_equals(const struct build_id *a, const struct build_id *b)
{
    return memcmp(a->bytes, b->bytes, BUILD_ID_MAX_SIZE) == 0;
}

struct build_id_text build_id_text(const struct build_id *id)
{
    static const char digits[] = "0123456789abcdef";
    struct build_id_text text = {0};
    for (size_t i = 0; i < id->size; i++) {
        text.hex[2 * i] = digits[id->bytes[i] / 16];
        text.hex[2 * i + 1] = digits[id->bytes[i] % 16];
    }
    return text;
}
