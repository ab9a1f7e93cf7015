#include "format/jit/trampoline.h"

#include <string.h>

#define END_BRANCH "\xf3\x0f\x1e\xfa"
#define PADDED "\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3" // sub $8,%rsp; call *%rcx; add; ret
#define LINKED "\x55\x48\x89\xe5\xff\xd1\x5d\xc3" // push %rbp; mov; call *%rcx; pop; ret

// The frame lasts from `frame_start` up to the last byte, which is the return.
static const struct {
    const char *code;
    unsigned frame_start;
    enum trampoline_frame frame;
} kinds[] = {{.code = PADDED, .frame_start = 4, .frame = TRAMPOLINE_PADDING},
             {.code = LINKED, .frame_start = 1, .frame = TRAMPOLINE_FRAME_POINTER},
             {.code = END_BRANCH PADDED, .frame_start = 8, .frame = TRAMPOLINE_PADDING},
             {.code = END_BRANCH LINKED, .frame_start = 5, .frame = TRAMPOLINE_FRAME_POINTER}};

struct trampoline_arena trampoline_arena_recognise(struct bytes start)
{
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
        const char *code = kinds[i].code;
        for (size_t next = strlen(code); bytes_start_with(start, code) && next < start.size;
             next++) {
            if (bytes_start_with(bytes_from(start, next), code))
                return (struct trampoline_arena){strlen(code), next};
        }
    }
    return (struct trampoline_arena){0};
}

enum trampoline_frame trampoline_frame_at(uint64_t size, uint64_t offset)
{
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
        if (size == strlen(kinds[i].code) && offset < size)
            return offset < kinds[i].frame_start || offset == size - 1 ? TRAMPOLINE_NO_FRAME
                                                                       : kinds[i].frame;
    }
    return TRAMPOLINE_UNKNOWN;
}
