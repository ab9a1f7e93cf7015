// Scans a large table once for each query. The cure runs all queries on one block at a time.
// expect: code=streaming stride=32
#include "planted.h"

struct Signature {
    uint64_t words[4];
};

HOT uint64_t common_bits(const Signature *rows, size_t count, uint64_t query)
{
    uint64_t bits = 0;
    for (const Signature *row = rows; row != rows + count; ++row)
        bits |= (row->words[0] | row->words[1] | row->words[2] | row->words[3]) & query; // planted
    return bits;
}

int main()
{
    size_t count = input(4000000), queries = input(40);
#ifdef CURED
    size_t block = input(1000);
#else
    size_t block = count;
#endif
    const Signature *rows = ARRAY(Signature, count);
    while (another_round(block, count * queries))
        for (size_t start = 0; start < count; start += block)
            for (size_t query = 1; query <= queries; query++)
                result = common_bits(rows + start, block, query);
}
