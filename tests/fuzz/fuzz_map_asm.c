// Mesa's .map.asm. The input's first line stands for the map.
#include "harness.h"

#include "format/jit/map_asm.h"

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
        asm_block_size(&block, base, function.size);
        for (struct asm_line line; asm_next_line(&block.lines, base, &line);) {
            touch(line.mnemonic);
            touch(line.operands);
        }
    }
}
