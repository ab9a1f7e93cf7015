// Prints the unwind rule of each hexadecimal address on standard input, in readelf's notation but
// with registers by number: "cfa=7+16 6=c-16 16=c-8".
#include "code/elf/eh_frame.h"
#include "format/unwind/rule.h"

#include <stdio.h>

static void print_recovery(unsigned number, struct recovery recovery)
{
    switch (recovery.kind) {
    case RECOVER_AT_OFFSET: printf(" %u=c%+d", number, recovery.value); break;
    case RECOVER_AS_OFFSET: printf(" %u=v%+d", number, recovery.value); break;
    case RECOVER_FROM_REGISTER: printf(" %u=r%d", number, recovery.value); break;
    case RECOVER_AT_EXPRESSION: printf(" %u=exp", number); break;
    case RECOVER_AS_EXPRESSION: printf(" %u=vexp", number); break;
    default: break;
    }
}

int main(int count, char **words)
{
    struct elf_file *file = count == 2 ? elf_file_open(words[1]) : NULL;
    if (!file)
        return EXIT_FAILURE;
    struct frame_table table;
    frame_table_from_eh_frame(&table, file);
    for (char line[32]; fgets(line, sizeof line, stdin); putchar('\n')) {
        struct unwind_rule rule;
        if (!unwind_rule_find(&table, strtoull(line, NULL, 16), &rule, &(struct code_extent){0}))
            continue;
        if (rule.cfa_is_expression)
            printf("cfa=exp");
        else
            printf("cfa=%u%+d", rule.cfa_register, rule.cfa_value);
        for (unsigned number = 0; number < UNWIND_REGISTERS; number++)
            print_recovery(number, rule.registers[number]);
    }
    frame_table_deinit(&table);
    elf_file_close(file);
    return EXIT_SUCCESS;
}
