// Makes a system call for each record. The cure writes them together.
// expect: code=repeated-call
#include "planted.h"
#include <fcntl.h>
#include <unistd.h>

HOT void save(int file, const uint64_t *records, uint64_t *buffer, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffer[i] = __builtin_bswap64(records[i]);
#ifndef CURED
        if (write(file, &buffer[i], sizeof *buffer) < 0) // planted
            abort();
#endif
    }
#ifdef CURED
    if (write(file, buffer, count * sizeof *buffer) < 0)
        abort();
#endif
}

int main(void)
{
    size_t count = input(20000);
    uint64_t *records = ARRAY(uint64_t, count), *buffer = ARRAY(uint64_t, count);
    int file = open("/dev/null", O_WRONLY);
    while (another_round(count, count))
        save(file, records, buffer, count);
}
