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
    {"x86_64", {EM_X86_64, true, false}},
    {"amd64", {EM_X86_64, true, false}},
    {"i386", {EM_386, false, false}},
    {"i486", {EM_386, false, false}},
    {"i586", {EM_386, false, false}},
    {"i686", {EM_386, false, false}},
    {"x86", {EM_386, false, false}},
    {"aarch64_be", {EM_AARCH64, true, true}, "aarch64"}, // only its data is big-endian
    {"aarch64", {EM_AARCH64, true, false}, "aarch64"},
    {"arm64", {EM_AARCH64, true, false}, "aarch64"},
    {"armeb", {EM_ARM, false, true}, "armv8"},
    {"arm", {EM_ARM, false, false}, "armv8"},
    {"riscv64", {EM_RISCV, true, false}, "riscv64"},
    {"riscv32", {EM_RISCV, false, false}, "riscv32"},
    {"ppc64le", {EM_PPC64, true, false}, "powerpc64le"},
    {"ppc64", {EM_PPC64, true, true}, "powerpc64"},
    {"ppc", {EM_PPC, false, true}, "powerpc"},
    {"powerpc64le", {EM_PPC64, true, false}, "powerpc64le"},
    {"powerpc64", {EM_PPC64, true, true}, "powerpc64"},
    {"powerpc", {EM_PPC, false, true}, "powerpc"},
    {"s390x", {EM_S390, true, true}, "s390x"},
    {"mips64el", {EM_MIPS, true, false}, "mips64el"},
    {"mips64", {EM_MIPS, true, true}, "mips64"},
    {"mipsel", {EM_MIPS, false, false}, "mipsel"},
    {"mips", {EM_MIPS, false, true}, "mips"},
    {"sparc64", {EM_SPARCV9, true, true}, "sparcv9"},
    {"sparc", {EM_SPARC, false, true}, "sparc"},
    {"loongarch64", {EM_LOONGARCH, true, false}, "loongarch64"},
    {"hexagon", {EM_QDSP6, false, false}, "hexagon"},
    {"m68k", {EM_68K, false, true}, "m68k"},
    {"bpfeb", {EM_BPF, true, true}, "bpfeb"},
    {"bpf", {EM_BPF, true, false}, "bpfel"},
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
