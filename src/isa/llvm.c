#include "isa/llvm.h"

#include "base/memory.h"
#include "base/text.h"
#include "isa/backend.h"

#include <dlfcn.h>
#include <elf.h>
#include <pthread.h>

enum {
    OLDEST_LLVM = 14, // the first with all the features asked for below
    NEWEST_LLVM = 30,
};

struct llvm_disassembler {
    void *context;
    size_t (*disassemble)(void *context, const uint8_t *code, uint64_t size, uint64_t address,
                          char *text, size_t text_size);
    void (*dispose)(void *context);
    pthread_mutex_t lock; // the context holds buffers
};

typedef void *create_function(const char *triple, const char *processor, const char *features,
                              void *user_data, int tag_type, void *describe_operand,
                              void *find_symbol);

// LLVM refuses every extension that it is not asked for.
static const struct target {
    uint16_t machine;
    const char *name, *processor, *features;
} targets[] = {
    {EM_AARCH64, "AArch64", "",
     "+v8.8a,+aes,+sha2,+sha3,+sm4,+fullfp16,+fp16fml,+sve2,+sve2-aes,+sve2-sha3,+sve2-sm4,"
     "+sve2-bitperm,+f32mm,+f64mm,+sme,+mte,+rand,+ls64,+spe"},
    {EM_RISCV, "RISCV", "", "+m,+a,+f,+d,+c,+v,+zba,+zbb,+zbc,+zbs,+zfh"},
    {EM_ARM, "ARM", "cortex-a76", ""},
    {EM_PPC, "PowerPC", "", ""},
    {EM_PPC64, "PowerPC", "pwr10", ""},
    {EM_S390, "SystemZ", "z15", ""},
    {EM_MIPS, "Mips", "", ""},
    {EM_SPARC, "Sparc", "", ""},
    {EM_SPARCV9, "Sparc", "", ""},
    {EM_LOONGARCH, "LoongArch", "", "+d"},
    {EM_QDSP6, "Hexagon", "", ""},
    {EM_68K, "M68k", "", ""},
    {EM_BPF, "BPF", "", ""},
};

// It stays loaded, as its registry of targets cannot be undone.
static void *open_library(const char *chosen)
{
    if (chosen)
        return dlopen(chosen, RTLD_LAZY);
    // Debian's names before and since version 18, and Fedora's before.
    static const char *const names[][2] = {
        {"libLLVM-", ".so.1"}, {"libLLVM.so.", ".1"}, {"libLLVM-", ".so"}};
    for (int version = NEWEST_LLVM; version >= OLDEST_LLVM; version--) {
        for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
            SCOPED_FREE char *name = string_format("%s%d%s", names[i][0], version, names[i][1]);
            void *library = dlopen(name, RTLD_LAZY);
            if (library)
                return library;
        }
    }
    return NULL;
}

static bool register_target(void *library, const struct target *target)
{
    static const char *const parts[] = {"TargetInfo", "TargetMC", "Disassembler"};
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
        SCOPED_FREE char *name = string_format("LLVMInitialize%s%s", target->name, parts[i]);
        void (*initialize)(void) = dlsym(library, name);
        if (!initialize)
            return false;
        initialize();
    }
    return true;
}

static void *create_context(void *library, const struct target *target, const char *llvm_name)
{
    static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
    create_function *create = dlsym(library, "LLVMCreateDisasmCPUFeatures");
    SCOPED_FREE char *triple = string_format("%s-unknown-linux-gnu", llvm_name);
    pthread_mutex_lock(&registry_lock);
    void *context = create && register_target(library, target)
                        ? create(triple, target->processor, target->features, NULL, 0, NULL, NULL)
                        : NULL;
    pthread_mutex_unlock(&registry_lock);
    return context;
}

struct error *llvm_disassembler_create(struct architecture architecture,
                                       struct llvm_disassembler **disassembler)
{
    const char *name = architecture_name(architecture);
    const struct target *target = targets;
    while (target->machine != architecture.machine)
        if (++target == targets + ARRAY_LENGTH(targets))
            return error_create("no disassembler is known for ELF machine %u",
                                architecture.machine);
    void *library = open_library(environment_value("HOTLOOP_LLVM"));
    if (!library)
        return error_create(
            "listing %s code needs LLVM %d or later; install it (Debian: libllvm19) "
            "or set HOTLOOP_LLVM to the path of its libLLVM.so",
            name, OLDEST_LLVM);
    void *context = create_context(library, target, architecture_llvm_name(architecture));
    if (!context)
        return error_create("this LLVM cannot disassemble %s code; install a later one", name);
    *disassembler = allocate(1, sizeof **disassembler);
    **disassembler =
        (struct llvm_disassembler){.context = context,
                                   .disassemble = dlsym(library, "LLVMDisasmInstruction"),
                                   .dispose = dlsym(library, "LLVMDisasmDispose")};
    return NULL;
}

void llvm_disassembler_destroy(struct llvm_disassembler *disassembler)
{
    if (disassembler)
        disassembler->dispose(disassembler->context);
    free(disassembler);
}

size_t llvm_disassemble(struct llvm_disassembler *disassembler, struct bytes code,
                        code_address address, struct instruction_text *text)
{
    static const char blanks[] = " \t\n";
    char raw[INSTRUCTION_TEXT_SIZE];
    pthread_mutex_lock(&disassembler->lock);
    size_t length = disassembler->disassemble(disassembler->context, code.data, code.size, address,
                                              raw, sizeof raw);
    pthread_mutex_unlock(&disassembler->lock);
    if (!length)
        return 0;
    char *rest = NULL;
    for (char *word = strtok_r(raw, blanks, &rest); word; word = strtok_r(NULL, blanks, &rest)) {
        instruction_text_add(text, text->length ? " " : "");
        instruction_text_add(text, word);
        text->mnemonic_length = text->mnemonic_length ? text->mnemonic_length : text->length;
    }
    return length;
}
