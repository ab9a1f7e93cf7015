// Mesa's /tmp/perf-PID.map.asm holds LLVM's disassembly of each function in the map, in the map's
// order and without the bytes:
//
//     fs_variant_whole 7f3a5c001000:
//          0:  pushq  %rbp
//          1:  jne    -5
//
// Older releases leave the address out of the header, and write offsets in decimal.
#pragma once

#include "format/jit/perf_map.h"

struct asm_block {
    struct bytes header; // without its colon
    struct bytes lines;
};

// Takes the next block from `text`. False at the end.
bool asm_next_block(struct bytes *text, struct asm_block *block);

// The base of the block's offsets if it is that of this function, else zero.
unsigned asm_block_base(const struct asm_block *block, const struct perf_map_line *function);

struct asm_line {
    uint64_t offset; // from the function's start
    struct bytes mnemonic;
    struct bytes operands; // without any comment
};

// Takes the next instruction from a block's lines. False at the end.
bool asm_next_line(struct bytes *lines, unsigned base, struct asm_line *line);

// The size of a function whose map says `size`, which in some releases leaves out the last `ret`.
uint64_t asm_block_size(const struct asm_block *block, unsigned base, uint64_t size);
