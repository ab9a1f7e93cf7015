#include "isa/calling.h"

#include <elf.h>

enum {
    PC = RECORDED_PC,
    OTHER = RECORDED_OTHER,
    X86_CALL = 0xe8,
    X86_CALL_SIZE = 5,
    AARCH64_SIZE = 4
};

// ax bx cx dx si di bp sp ip, the flags and six segments, r8 to r15
static const uint8_t recorded_x86_64[] = {0,  3,     2,     1,     4,     5,     6,     7,
                                          PC, OTHER, OTHER, OTHER, OTHER, OTHER, OTHER, OTHER,
                                          8,  9,     10,    11,    12,    13,    14,    15};
static const uint8_t recorded_i386[] = {0, 3, 1, 2, 6, 7, 5, 4, PC};
static const uint8_t recorded_aarch64[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                           11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                           22, 23, 24, 25, 26, 27, 28, 29, 30, 31, PC};

static const struct calling_convention conventions[] = {
    {.architecture = {EM_X86_64, true},
     .word_size = 8,
     .stack_pointer = 7,
     .frame_pointer = 6,
     .return_address = 16,
     .recorded = recorded_x86_64,
     .recorded_count = sizeof recorded_x86_64},
    {.architecture = {EM_386, false},
     .word_size = 4,
     .stack_pointer = 4,
     .frame_pointer = 5,
     .return_address = 8,
     .recorded = recorded_i386,
     .recorded_count = sizeof recorded_i386},
    {.architecture = {EM_AARCH64, true},
     .word_size = 8,
     .stack_pointer = 31,
     .frame_pointer = 29,
     .return_address = 30,
     .has_link_register = true,
     .signs_returns = true,
     .recorded = recorded_aarch64,
     .recorded_count = sizeof recorded_aarch64},
};

const struct calling_convention *calling_convention_of(struct architecture architecture)
{
    for (size_t i = 0; i < ARRAY_LENGTH(conventions); i++) {
        if (conventions[i].architecture.machine == architecture.machine &&
            conventions[i].architecture.is_64_bit == architecture.is_64_bit)
            return &conventions[i];
    }
    return NULL;
}

static bool is_aarch64(const struct calling_convention *convention)
{
    return convention->architecture.machine == EM_AARCH64;
}

// Both take the end of an instruction. Code is little-endian on either architecture.
static uint32_t last_word(const uint8_t *end)
{
    return load_u32(end - sizeof(uint32_t), HOST_IS_BIG_ENDIAN);
}

static ALWAYS_INLINE bool ends_direct_call(bool aarch64, const uint8_t *end, int64_t *distance)
{
    if (!aarch64) {
        *distance = (int32_t)last_word(end);
        return end[-X86_CALL_SIZE] == X86_CALL;
    }
    *distance = ((int32_t)(last_word(end) << 6) >> 4) - AARCH64_SIZE;
    return last_word(end) >> 26 == 0x25; // bl
}

static bool ends_indirect_call(bool aarch64, const uint8_t *end)
{
    if (aarch64)
        return (last_word(end) & 0xfefff000) == 0xd63f0000; // blr, also with authentication
    for (int size = 2; size <= LONGEST_CALL; size++) {
        if (end[-size] == 0xff && (end[1 - size] >> 3 & 7) == 2)
            return true;
    }
    return false;
}

enum call_kind call_ending(const struct calling_convention *convention, struct bytes code,
                           code_address end, code_address *target)
{
    int64_t distance = 0;
    if (code.size < LONGEST_CALL)
        return CALL_NONE;
    if (ends_direct_call(is_aarch64(convention), code.data + code.size, &distance)) {
        *target = end + distance;
        return CALL_DIRECT;
    }
    return ends_indirect_call(is_aarch64(convention), code.data + code.size) ? CALL_INDIRECT
                                                                             : CALL_NONE;
}

bool next_direct_call(const struct calling_convention *convention, struct bytes code,
                      struct likely_call *call)
{
    if (is_aarch64(convention)) {
        while ((call->end += AARCH64_SIZE) <= code.size) {
            if (ends_direct_call(true, code.data + call->end, &call->distance))
                return true;
        }
        return false;
    }
    size_t start = call->end ? call->end - X86_CALL_SIZE + 1 : 0;
    const uint8_t *found =
        start + X86_CALL_SIZE <= code.size
            ? memchr(code.data + start, X86_CALL, code.size - X86_CALL_SIZE + 1 - start)
            : NULL;
    if (found)
        call->end = found - code.data + X86_CALL_SIZE;
    return found && ends_direct_call(false, code.data + call->end, &call->distance);
}

bool next_call_through_slot(const struct calling_convention *convention, struct bytes code,
                            struct likely_call *call)
{
    static const char opcode[] = "\xff\x15"; // call *distance(%rip)
    size_t size = strlen(opcode) + sizeof(int32_t), start = call->end ? call->end - size + 1 : 0;
    const uint8_t *found =
        convention->architecture.machine == EM_X86_64 && start + size <= code.size
            ? memmem(code.data + start, code.size - sizeof(int32_t) - start, opcode, strlen(opcode))
            : NULL;
    if (found)
        *call = (struct likely_call){found - code.data + size, (int32_t)last_word(found + size)};
    return found;
}

size_t count_calls_to(const struct calling_convention *convention, struct bytes code,
                      code_address start, code_address target, code_address *return_address)
{
    size_t count = 0;
    for (struct likely_call call = {0}; next_direct_call(convention, code, &call);) {
        if (start + call.end + call.distance == target) {
            *return_address = start + call.end;
            count++;
        }
    }
    return count;
}

bool is_at_frame_edge(struct architecture architecture, struct bytes code)
{
    const char *push = "\x55", *leave_function = "\xc3";
    const char *set_frame_pointer = architecture.is_64_bit ? "\x48\x89\xe5" : "\x89\xe5";
    return (architecture.machine == EM_X86_64 || architecture.machine == EM_386) &&
           (bytes_start_with(code, push) || bytes_start_with(code, set_frame_pointer) ||
            bytes_start_with(code, leave_function));
}

bool begins_with_prologue(struct architecture architecture, struct bytes code)
{
    return architecture.machine == EM_X86_64
               ? bytes_start_with(code, "\x55\x48\x89\xe5")
               : architecture.machine == EM_386 && bytes_start_with(code, "\x55\x89\xe5");
}

bool undoes_realignment(struct architecture architecture, struct bytes code)
{
    struct cursor cursor = cursor_over(bytes_from(code, architecture.is_64_bit), false);
    return architecture.machine != EM_AARCH64 && cursor_u8(&cursor) == 0x8d &&
           (cursor_u8(&cursor) & ~7) == 0x60 &&
           (int8_t)cursor_u8(&cursor) == (architecture.is_64_bit ? -8 : -4);
}
