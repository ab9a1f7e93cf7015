#include "code/symbols/plt_stub.h"

static bool skip(struct cursor *cursor, const char *opcode)
{
    return bytes_start_with((struct bytes){cursor->at, cursor->left}, opcode) &&
           cursor_take(cursor, strlen(opcode)).size;
}

static struct cursor little_endian_code(struct bytes code)
{
    return cursor_over(code, HOST_IS_BIG_ENDIAN);
}

static struct plt_stub stub_if_whole(code_address slot, struct bytes code, struct cursor rest)
{
    return (struct plt_stub){slot, rest.overrun ? 0 : code.size - rest.left};
}

static struct plt_stub read_x86_64(const struct elf_file *file, struct bytes code,
                                   code_address address)
{
    (void)file;
    struct cursor cursor = little_endian_code(code);
    skip(&cursor, "\xf3\x0f\x1e\xfa"); // endbr64
    if (skip(&cursor, "\x41\xbb"))     // mov $index,%r11d, by mold
        cursor_u32(&cursor);
    skip(&cursor, "\xf2"); // bnd
    // jmp *slot(%rip), or before a retpoline, mov slot(%rip),%r11
    if (!skip(&cursor, "\xff\x25") && !skip(&cursor, "\x4c\x8b\x1d"))
        return (struct plt_stub){0};
    int32_t displacement = (int32_t)cursor_u32(&cursor);
    return stub_if_whole(address + (code.size - cursor.left) + displacement, code, cursor);
}

// What position-independent i386 code keeps in %ebx. Linkers differ, but all their PLTs begin by
// referring to the second word of .got.plt.
static code_address i386_got_base(const struct elf_file *file)
{
    const struct elf_section *plt = elf_file_section(file, ".plt");
    const struct elf_section *got = elf_file_section(file, ".got.plt");
    got = got ? got : elf_file_section(file, ".got");
    if (!got || !plt)
        return got ? got->address : 0;
    struct cursor cursor = little_endian_code(plt->bytes);
    skip(&cursor, "\xf3\x0f\x1e\xfb"); // endbr32
    // push %ecx, then lea word(%ebx),%ecx, by mold
    uint32_t second_word = skip(&cursor, "\x51\x8d\x8b") ? cursor_u32(&cursor) : sizeof(uint32_t);
    return got->address + sizeof(uint32_t) - second_word;
}

static struct plt_stub read_i386(const struct elf_file *file, struct bytes code,
                                 code_address address)
{
    (void)address;
    struct cursor cursor = little_endian_code(code);
    skip(&cursor, "\xf3\x0f\x1e\xfb"); // endbr32
    if (skip(&cursor, "\xb9"))         // mov $offset,%ecx, by mold
        cursor_u32(&cursor);
    bool is_absolute = skip(&cursor, "\xff\x25");   // jmp *slot
    if (!is_absolute && !skip(&cursor, "\xff\xa3")) // jmp *slot(%ebx)
        return (struct plt_stub){0};
    uint32_t slot = cursor_u32(&cursor) + (is_absolute ? 0 : i386_got_base(file));
    return stub_if_whole(slot, code, cursor);
}

static uint64_t bits(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1U << count) - 1);
}

static uint64_t sign_extended(uint64_t value, unsigned count)
{
    uint64_t sign = 1ULL << (count - 1);
    return (value ^ sign) - sign;
}

// [bti c;] adrp x16, page; ldr x17, [x16, offset]; then up to two more, and br x17.
static struct plt_stub read_aarch64(const struct elf_file *file, struct bytes code,
                                    code_address address)
{
    (void)file;
    struct cursor cursor = little_endian_code(code);
    if (skip(&cursor, "\x5f\x24\x03\xd5"))
        address += sizeof(uint32_t);
    uint32_t adrp = cursor_u32(&cursor), load = cursor_u32(&cursor);
    if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return (struct plt_stub){0};
    uint64_t pages = sign_extended(bits(adrp, 5, 19) << 2 | bits(adrp, 29, 2), 21);
    code_address slot = (((address >> 12) + pages) << 12) + bits(load, 10, 12) * sizeof(uint64_t);
    for (int i = 0; i < 3; i++)
        if (cursor_u32(&cursor) == 0xd61f0220)
            return stub_if_whole(slot, code, cursor);
    return (struct plt_stub){0};
}

// auipc t3, high; ld or lw t3, low(t3); jalr t1, t3.
static struct plt_stub read_riscv(const struct elf_file *file, struct bytes code,
                                  code_address address)
{
    (void)file;
    struct cursor cursor = little_endian_code(code);
    uint32_t auipc = cursor_u32(&cursor), load = cursor_u32(&cursor);
    if (bits(auipc, 0, 12) != 0xe17 || (load & 0xfefff) != 0xe2e03)
        return (struct plt_stub){0};
    cursor_u32(&cursor);
    uint64_t high = sign_extended(bits(auipc, 12, 20), 20) << 12;
    return stub_if_whole(address + high + sign_extended(bits(load, 20, 12), 12), code, cursor);
}

const struct plt_dialect *plt_dialect_of(const struct elf_file *file)
{
    static const struct plt_dialect dialects[] = {
        {EM_X86_64, 8, R_X86_64_IRELATIVE, read_x86_64},
        {EM_386, 8, R_386_IRELATIVE, read_i386},
        {EM_AARCH64, 4, R_AARCH64_IRELATIVE, read_aarch64},
        {EM_RISCV, 16, R_RISCV_IRELATIVE, read_riscv},
    };
    for (size_t i = 0; file && i < ARRAY_LENGTH(dialects); i++)
        if (dialects[i].machine == file->architecture.machine)
            return &dialects[i];
    return NULL;
}
