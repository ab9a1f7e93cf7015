// Gives an arena's pages back after every request. The cure keeps them.
// expect: code=page-faults
#include "planted.h"

struct token {
    uint32_t start, length, kind, flags;
};

HOT void tokenise(struct token *tokens, const uint8_t *text, size_t count)
{
    for (size_t i = 0; i < count; i++)
        tokens[i] = (struct token){(uint32_t)i, 1, text[i], 0}; // planted
}

int main(void)
{
    size_t count = input(32768);
    const uint8_t *text = random_bytes(count, 128);
    struct token *tokens = ARRAY(struct token, count);
    while (another_round(count, 0)) {
        tokenise(tokens, text, count);
#ifndef CURED
        madvise(tokens, count * sizeof *tokens, MADV_DONTNEED);
#endif
    }
}
