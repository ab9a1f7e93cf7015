#include "profile/accesses.h"

// A data source gives the level twice: as flags, and in newer kernels as a number.
enum {
    OPERATION_UNKNOWN = 0x1,
    FLAGS_SHIFT = 5,
    FLAG_UNKNOWN = 0x1,
    FLAG_HIT = 0x2,
    FLAG_MISS = 0x4,
    FLAG_L1 = 0x8,
    FLAG_FILL_BUFFER = 0x10,
    FLAG_L2 = 0x20,
    FLAG_L3 = 0x40,
    FLAG_RAM = 0x80,
    FLAGS_REMOTE = 0xf00,
    NUMBER_SHIFT = 33,
    REMOTE_SHIFT = 37
};

bool is_memory_access(uint64_t data_source)
{
    return data_source &&
           !((data_source & OPERATION_UNKNOWN) && (data_source >> FLAGS_SHIFT & FLAG_UNKNOWN));
}

enum memory_level memory_level_of(uint64_t data_source)
{
    static const struct {
        unsigned number, flag;
    } encodings[] = {
        [LEVEL_L1] = {0x1, FLAG_L1}, [LEVEL_FILL_BUFFER] = {0xc, FLAG_FILL_BUFFER},
        [LEVEL_L2] = {0x2, FLAG_L2}, [LEVEL_L3] = {0x3, FLAG_L3},
        [LEVEL_L4] = {0x4},          [LEVEL_RAM] = {0xd, FLAG_RAM},
    };
    unsigned flags = data_source >> FLAGS_SHIFT, number = (data_source >> NUMBER_SHIFT) & 0xf;
    if ((flags & FLAG_MISS) && !(flags & FLAG_HIT))
        return LEVEL_OTHER; // it names the level that did not serve it
    if ((data_source >> REMOTE_SHIFT & 1) || (flags & FLAGS_REMOTE))
        return LEVEL_REMOTE;
    enum memory_level by_flag = LEVEL_OTHER;
    for (size_t level = 0; level < ARRAY_LENGTH(encodings); level++) {
        if (number == encodings[level].number)
            return level;
        if (flags & encodings[level].flag)
            by_flag = level;
    }
    return by_flag;
}

const char *memory_level_name(enum memory_level level)
{
    static const char *const names[] = {"L1", "LFB", "L2", "L3", "L4", "RAM", "remote", "other"};
    return names[level];
}
