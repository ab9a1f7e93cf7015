// Merges flags that take eight bytes each. The cure stores them in one.
// expect: code=streaming stride=8
#include "planted.h"

#ifdef CURED
typedef uint8_t flags;
#else
typedef uint64_t flags;
#endif

HOT void merge(flags *restrict seen, const flags *restrict fresh, size_t count)
{
    for (size_t i = 0; i < count; i++)
        seen[i] |= fresh[i]; // planted
}

int main(void)
{
    size_t count = input(7000000);
    flags *seen = ARRAY(flags, count), *fresh = ARRAY(flags, count);
    while (another_round(count, count))
        merge(seen, fresh, count);
}
