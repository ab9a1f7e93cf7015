// Updates one field of a struct, then copies all of it. The cure keeps the struct in a local.
// expect: code=store-forwarding
#include "planted.h"

struct Cursor {
    int line, column, file, offset;
};

HOT void log_positions(Cursor &shared, const uint8_t *widths, Cursor *log, size_t count)
{
#ifdef CURED
    Cursor cursor = shared;
#else
    Cursor &cursor = shared;
#endif
    for (size_t i = 0; i < count; i++) {
        cursor.column = widths[i];
        log[i] = cursor; // planted
    }
    shared = cursor;
}

int main()
{
    size_t count = input(2000);
    const uint8_t *widths = random_bytes(count, 80);
    Cursor *cursor = ARRAY(Cursor, 1), *log = ARRAY(Cursor, count);
    while (another_round(count, count))
        log_positions(*cursor, widths, log, count);
}
