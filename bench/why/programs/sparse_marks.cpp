// Marks a few places in a large, new table. The cure keeps the table and unmarks them.
// expect: code=page-faults name=marks[]
#include "planted.h"
#include <vector>

HOT void set_marks(uint8_t *marks, const std::vector<uint32_t> &ids, uint8_t mark)
{
    for (uint32_t id : ids)
        marks[id] = mark; // planted
}

int main()
{
    size_t size = input(40 << 20);
    std::vector<uint32_t> ids(input(3000));
    for (uint32_t &id : ids)
        id = random_below(size);
    auto *marks = static_cast<uint8_t *>(calloc(size, 1));
    while (another_round(ids.size(), 0)) {
        set_marks(marks, ids, 1);
        result = marks[input(1)];
#ifdef CURED
        set_marks(marks, ids, 0);
#else
        free(marks);
        marks = static_cast<uint8_t *>(calloc(size, 1));
#endif
    }
    free(marks);
}
