#include "isa/architecture.h"

#include "base/text.h"

#include <elf.h>

// The first name that fits a machine is the one that messages use. A name also stands for those
// that begin with it ("armv7l"), so longer names come first.
static const struct known_architecture {
    const char *name;
    struct architecture architecture;
    const char *llvm_name;
} known[] = {
    {"x86_64", {.machine = EM_X86_64, .is_64_bit = true, .is_big_endian = false}},
    {"amd64", {.machine = EM_X86_64, .is_64_bit = true, .is_big_endian = false}},
    {"i386", {.machine = EM_386, .is_64_bit = false, .is_big_endian = false}},
    {"i486", {.machine = EM_386, .is_64_bit = false, .is_big_endian = false}},
    {"i586", {.machine = EM_386, .is_64_bit = false, .is_big_endian = false}},
    {"i686", {.machine = EM_386, .is_64_bit = false, .is_big_endian = false}},
    {"x86", {.machine = EM_386, .is_64_bit = false, .is_big_endian = false}},
    {"aarch64_be",
     {.machine = EM_AARCH64, .is_64_bit = true, .is_big_endian = true},
     "aarch64"}, // only its data is big-endian
    {"aarch64", {.machine = EM_AARCH64, .is_64_bit = true, .is_big_endian = false}, "aarch64"},
    {"arm64", {.machine = EM_AARCH64, .is_64_bit = true, .is_big_endian = false}, "aarch64"},
    {"armeb", {.machine = EM_ARM, .is_64_bit = false, .is_big_endian = true}, "armv8"},
    {"arm", {.machine = EM_ARM, .is_64_bit = false, .is_big_endian = false}, "armv8"},
    {"riscv64", {.machine = EM_RISCV, .is_64_bit = true, .is_big_endian = false}, "riscv64"},
    {"riscv32", {.machine = EM_RISCV, .is_64_bit = false, .is_big_endian = false}, "riscv32"},
    {"ppc64le", {.machine = EM_PPC64, .is_64_bit = true, .is_big_endian = false}, "powerpc64le"},
    {"ppc64", {.machine = EM_PPC64, .is_64_bit = true, .is_big_endian = true}, "powerpc64"},
    {"ppc", {.machine = EM_PPC, .is_64_bit = false, .is_big_endian = true}, "powerpc"},
    {"powerpc64le",
     {.machine = EM_PPC64, .is_64_bit = true, .is_big_endian = false},
     "powerpc64le"},
    {"powerpc64", {.machine = EM_PPC64, .is_64_bit = true, .is_big_endian = true}, "powerpc64"},
    {"powerpc", {.machine = EM_PPC, .is_64_bit = false, .is_big_endian = true}, "powerpc"},
    {"s390x", {.machine = EM_S390, .is_64_bit = true, .is_big_endian = true}, "s390x"},
    {"mips64el", {.machine = EM_MIPS, .is_64_bit = true, .is_big_endian = false}, "mips64el"},
    {"mips64", {.machine = EM_MIPS, .is_64_bit = true, .is_big_endian = true}, "mips64"},
    {"mipsel", {.machine = EM_MIPS, .is_64_bit = false, .is_big_endian = false}, "mipsel"},
    {"mips", {.machine = EM_MIPS, .is_64_bit = false, .is_big_endian = true}, "mips"},
    {"sparc64", {.machine = EM_SPARCV9, .is_64_bit = true, .is_big_endian = true}, "sparcv9"},
    {"sparc", {.machine = EM_SPARC, .is_64_bit = false, .is_big_endian = true}, "sparc"},
    {"loongarch64",
     {.machine = EM_LOONGARCH, .is_64_bit = true, .is_big_endian = false},
     "loongarch64"},
    {"hexagon", {.machine = EM_QDSP6, .is_64_bit = false, .is_big_endian = false}, "hexagon"},
    {"m68k", {.machine = EM_68K, .is_64_bit = false, .is_big_endian = true}, "m68k"},
    {"bpfeb", {.machine = EM_BPF, .is_64_bit = true, .is_big_endian = true}, "bpfeb"},
    {"bpf", {.machine = EM_BPF, .is_64_bit = true, .is_big_endian = false}, "bpfel"},
};

struct architecture architecture_from_name(const char *name)
{
    for (size_t i = 0; name && i < ARRAY_LENGTH(known); i++)
        if (text_starts_with(name, known[i].name))
            return known[i].architecture;
    return (struct architecture){EM_NONE};
}

// The closest entry for the same machine: x32 code is still x86_64's.
static const struct known_architecture *find(struct architecture wanted)
{
    const struct known_architecture *closest = NULL;
    for (const struct known_architecture *entry = known; entry < known + ARRAY_LENGTH(known);
         entry++) {
        if (entry->architecture.machine != wanted.machine)
            continue;
        if (entry->architecture.is_64_bit == wanted.is_64_bit &&
            entry->architecture.is_big_endian == wanted.is_big_endian)
            return entry;
        closest = closest ? closest : entry;
    }
    return closest;
}

const char *architecture_name(struct architecture architecture)
{
    const struct known_architecture *entry = find(architecture);
    return entry ? entry->name : "unknown";
}

const char *architecture_llvm_name(struct architecture architecture)
{
    const struct known_architecture *entry = find(architecture);
    return entry ? entry->llvm_name : NULL;
}
