// Loads one image, prints where its names come from, and answers the questions on standard input.
//
//     dump_symbols [SETTING=VALUE]...
//
// Each question is a word and a hexadecimal number: "function ADDRESS", "name ADDRESS",
// "offset OFFSET" (the address, then its function) or "bytes ADDRESS". Fields are separated by
// tabs, and "-" stands for nothing.
#include "base/file.h"
#include "base/text.h"
#include "code/elf/elf_file.h"
#include "code/files/finder.h"
#include "code/image/image.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    SHOWN_BYTES = 16
};

static const char *setting(char **words, const char *name)
{
    for (; *words; words++)
        if (text_starts_with(*words, name) && (*words)[strlen(name)] == '=')
            return *words + strlen(name) + 1;
    return NULL;
}

static uint64_t number(char **words, const char *name)
{
    const char *text = setting(words, name);
    return text ? strtoull(text, NULL, 0) : 0;
}

static struct build_id read_build_id(const char *hex)
{
    uint8_t bytes[BUILD_ID_MAX_SIZE];
    size_t size = 0;
    for (; hex && hex[0] && hex[1] && size < sizeof bytes; hex += 2)
        bytes[size++] = strtoul((char[]){hex[0], hex[1], 0}, NULL, 16);
    return build_id_from((struct bytes){bytes, size});
}

static enum image_kind read_kind(const char *name)
{
    static const char *const names[] = {[IMAGE_FILE] = "file",
                                        [IMAGE_VDSO] = "vdso",
                                        [IMAGE_KERNEL] = "kernel",
                                        [IMAGE_MODULE] = "module",
                                        [IMAGE_GENERATED] = "generated"};
    for (size_t i = 0; name && i < ARRAY_LENGTH(names); i++)
        if (text_equals(name, names[i]))
            return i;
    return IMAGE_FILE;
}

static struct host read_host(char **words)
{
    const char *machine = setting(words, "machine");
    return (struct host){.architecture = architecture_from_name(machine ? machine : ""),
                         .name = setting(words, "host"),
                         .kernel_release = setting(words, "release"),
                         .recorded_by = {(time_t)number(words, "recorded_by")}};
}

static struct image_origin read_origin(char **words, const struct host *host)
{
    return (struct image_origin){.kind = read_kind(setting(words, "kind")),
                                 .path = setting(words, "path"),
                                 .build_id = read_build_id(setting(words, "build_id")),
                                 .identity = {number(words, "major"), number(words, "minor"),
                                              number(words, "inode"), number(words, "generation")},
                                 .host = host,
                                 .base = number(words, "base"),
                                 .size = number(words, "size"),
                                 .base_symbol = "_text",
                                 .is_32_bit_process = number(words, "is_32_bit"),
                                 .symbol_bias = number(words, "symbol_bias")};
}

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

static void answer(struct image *image, const char *question, code_address address)
{
    if (text_starts_with(question, "offset"))
        address = image_address(image, address);
    printf("%" PRIx64 "\t", address);
    struct symbol symbol;
    if (text_starts_with(question, "bytes")) {
        struct bytes bytes = bytes_slice(image_bytes(image, address), 0, SHOWN_BYTES);
        for (size_t i = 0; i < bytes.size; i++)
            printf("%02x", bytes.data[i]);
    } else if (text_starts_with(question, "name") ? image_find_name(image, address, &symbol)
                                                  : image_find_function(image, address, &symbol)) {
        printf("%" PRIx64 "\t%" PRIx64 "\t%s", symbol.start, symbol.size, or_dash(symbol.raw_name));
    }
    printf("\n");
}

static void examine(struct image *image)
{
    image_load(image);
    struct image_problem problem = image_problem(image);
    const struct elf_file *dwarf = image_debug_file(image);
    printf("%s\t%s\t%s\t%s\t%s\n", or_dash(problem.code), or_dash(problem.message),
           or_dash(image_code_path(image)), or_dash(image_symbol_path(image)),
           or_dash(dwarf ? dwarf->path : NULL));
    for (char line[64]; fgets(line, sizeof line, stdin);)
        answer(image, line, strtoull(line + strcspn(line, " "), NULL, 16));
}

int main(int count, char **words)
{
    if (count < 2 || !setting(words, "path"))
        return 2;
    struct search_paths paths = {.symfs = setting(words, "symfs"),
                                 .kallsyms = setting(words, "kallsyms"),
                                 .vmlinux = setting(words, "vmlinux")};
    if (setting(words, "debug_dir"))
        vector_push(&paths.debug_dirs, setting(words, "debug_dir"));
    struct host host = read_host(words);
    struct image_origin origin = read_origin(words, &host);

    struct symbol carried = {number(words, "symbol_start"), number(words, "symbol_size"),
                             setting(words, "symbol")};
    origin.symbols = &carried;
    origin.symbol_count = carried.raw_name ? 1 : 0;
    SCOPED(file_unmap) struct mapped_file kallsyms = {0};
    if (setting(words, "carried_kallsyms") &&
        file_map(setting(words, "carried_kallsyms"), &kallsyms))
        origin.kallsyms = kallsyms.bytes;

    struct finder *finder = finder_create(&paths);
    struct image_origin kernel_origin = {.kind = IMAGE_KERNEL,
                                         .path = "[kernel.kallsyms]",
                                         .build_id = read_build_id(setting(words, "kernel_id")),
                                         .host = &host};
    struct image *kernel =
        origin.kind == IMAGE_MODULE ? image_create(&kernel_origin, finder) : NULL;
    struct image *image = image_create(&origin, finder);
    examine(image);
    image_destroy(image);
    image_destroy(kernel);
    finder_destroy(finder);
    vector_deinit(&paths.debug_dirs);
    return 0;
}
