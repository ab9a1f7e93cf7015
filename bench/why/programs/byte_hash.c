// Hashes a buffer with one multiplication after another. The cure interleaves six hashes.
// expect: code=dependency-chain
#include "planted.h"

#define MIX(hash, byte) ((hash) = ((hash) ^ (byte)) * 0x100000001b3u)

HOT uint64_t hash_bytes(const uint8_t *bytes, size_t length)
{
    uint64_t hash = 0xcbf29ce484222325u;
#ifdef CURED
    uint64_t b = 1, c = 2, d = 3, e = 4, f = 5;
    for (size_t i = 0; i < length; i += 6) {
        MIX(hash, bytes[i]), MIX(b, bytes[i + 1]), MIX(c, bytes[i + 2]);
        MIX(d, bytes[i + 3]), MIX(e, bytes[i + 4]), MIX(f, bytes[i + 5]);
    }
    hash ^= b ^ c ^ d ^ e ^ f;
#else
    for (size_t i = 0; i < length; i++)
        MIX(hash, bytes[i]); // planted
#endif
    return hash;
}

int main(void)
{
    size_t length = input(30000);
    const uint8_t *bytes = random_bytes(length, 256);
    while (another_round(length, length))
        result = (double)hash_bytes(bytes, length);
}
