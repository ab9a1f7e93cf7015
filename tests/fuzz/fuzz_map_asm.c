// Mesa's .map.asm, up to its instructions' flow. The input's first line stands for the map.
#include "harness.h"

#include "code/flow/assembly_text.h"

#include <elf.h>

static void read_instructions(const struct compilation *compilation, uint16_t machine)
{
    SCOPED(assembly_text_deinit) struct assembly_text text = {0};
    assembly_text_init(&text, compilation, (struct architecture){.machine = machine});
    for (uint32_t i = 0; i < text.instructions.count; i++)
        assembly_text_print(&text, i, &(struct instruction_text){0});
}

void fuzz(struct bytes input)
{
    struct perf_map_reader map = perf_map_reader_over(input);
    struct perf_map_line function;
    if (!perf_map_next(&map, &function))
        return;
    for (struct asm_block block; asm_next_block(&map.rest, &block);) {
        touch(block.header);
        unsigned base = asm_block_base(&block, &function);
        if (!base)
            continue;
        struct compilation compilation = {
            function.start, asm_block_size(&block, base, function.size), .text = block.lines.data,
            .count = block.lines.size, .text_base = base};
        read_instructions(&compilation, EM_X86_64);
        read_instructions(&compilation, EM_AARCH64);
        for (struct asm_line line; asm_next_line(&block.lines, base, &line);) {
            touch(line.mnemonic);
            touch(line.operands);
        }
    }
}
