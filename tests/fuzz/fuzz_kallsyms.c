// The kernel's list of symbols, both trusted to be in order and not.
#include "harness.h"

#include "format/kallsyms.h"

static void search(const struct kallsyms *list)
{
    kallsyms_has_addresses(list);
    uint64_t first = kallsyms_first_code(list);
    const uint64_t addresses[] = {0, first, first + 0x100, kallsyms_address_of(list, "_etext"),
                                  UINT64_MAX};
    for (size_t i = 0; i < ARRAY_LENGTH(addresses); i++) {
        struct kallsyms_symbol symbol;
        if (kallsyms_find(list, addresses[i], &symbol))
            touch(symbol.name);
    }
}

static void read_list(struct bytes text, bool is_from_kernel)
{
    SCOPED(kallsyms_deinit) struct kallsyms all = {0};
    SCOPED(kallsyms_deinit) struct kallsyms module = {0};
    kallsyms_init(&all, text, is_from_kernel);
    kallsyms_init_module(&module, &all, "ext4");
    search(&all);
    search(&module);
}

void fuzz(struct bytes input)
{
    read_list(input, false);
    read_list(input, true);
}
