// The groups and field names are those of the encoding index in Arm's architecture manual.
#include "isa/risc.h"

enum {
    ZERO_OR_STACK = 31,
    FRAME_POINTER = 29,
    NOP = 0xd503201f,
};

// Register 31 is the stack pointer in some fields and zero in the rest.
static uint8_t register_or_stack(uint32_t word, unsigned low)
{
    return bit_field(word, low + 4, low) + 1;
}

static uint8_t register_or_zero(uint32_t word, unsigned low)
{
    return bit_field(word, low + 4, low) == ZERO_OR_STACK ? NO_REGISTER
                                                          : register_or_stack(word, low);
}

static bool bit(uint32_t word, unsigned position)
{
    return word >> position & 1;
}

static int64_t words(uint32_t word, unsigned high, unsigned low)
{
    return sign_extend(bit_field(word, high, low), high - low + 1) * 4;
}

static void set_reference(struct meaning *meaning, int64_t distance)
{
    meaning->instruction.has_reference = true;
    meaning->instruction.reference = meaning->instruction.address + distance;
    meaning->effect.offset = (int64_t)meaning->instruction.reference;
}

static void read_branch(uint32_t word, struct meaning *meaning)
{
    static const enum relation relations[16] = {[2] = RELATION_AT_LEAST,
                                                [3] = RELATION_BELOW,
                                                [8] = RELATION_ABOVE,
                                                [9] = RELATION_AT_MOST};
    struct instruction *instruction = &meaning->instruction;
    if ((word & 0x7c000000) == 0x14000000) { // b, bl
        meaning_set_branch(meaning, bit(word, 31) ? FLOW_CALL : FLOW_JUMP, words(word, 25, 0));
    } else if ((word & 0xff000000) == 0x54000000) { // b.cond; the last two conditions always hold
        meaning_set_branch(meaning, (word & 14) == 14 ? FLOW_JUMP : FLOW_CONDITIONAL,
                           words(word, 23, 5));
        meaning->effect.taken_if = relations[word & 15];
    } else if ((word & 0x7c000000) == 0x34000000) { // cbz, tbz
        meaning_set_branch(meaning, FLOW_CONDITIONAL, words(word, bit(word, 25) ? 18 : 23, 5));
    } else if ((word & 0xfe000000) == 0xd6000000) { // br, blr, ret, with and without authentication
        unsigned kind = bit_field(word, 23, 21);
        instruction->flow = kind == 0 ? FLOW_JUMP : kind == 1 ? FLOW_CALL : FLOW_RETURN;
        meaning->effect = (struct effect){
            .kind = EFFECT_SUM, .result = PROGRAM_COUNTER, .index = register_or_zero(word, 5)};
    } else if ((word & 0xff000000) == 0xd4000000) { // svc, brk
        instruction->flow = bit_field(word, 23, 21) ? FLOW_TRAP : FLOW_SYSTEM_CALL;
    } else if (word == NOP) {
        instruction->traits = TRAIT_PADDING;
    } else if ((word & 0xffe00000) == 0xd5200000) { // mrs
        meaning->effect.clobbers = register_bit(register_or_zero(word, 0));
    }
    if (instruction->flow == FLOW_CALL)
        meaning->effect.clobbers = register_bit(register_or_zero(0, 0)); // x0
}

// ubfm and sbfm, where they are a shift to the left or an extension.
static void read_bit_field_move(uint32_t word, struct effect *effect)
{
    unsigned width = bit(word, 31) ? 64 : 32, rotation = bit_field(word, 21, 16),
             top = bit_field(word, 15, 10);
    bool extends = rotation == 0 && (top == 7 || top == 15 || top == 31);
    if (bit(word, 29) || rotation >= width || !(extends || top < rotation))
        return;
    effect->kind = EFFECT_SUM;
    effect->index = register_or_zero(word, 5);
    effect->shift = extends ? 0 : width - rotation;
    effect->size = (top + 1) / 8;
    effect->is_signed = !bit(word, 30);
}

static void read_with_immediate(uint32_t word, struct meaning *meaning)
{
    struct effect *effect = &meaning->effect;
    effect->result = register_or_zero(word, 0);
    if ((word & 0x1f000000) == 0x10000000) { // adr, adrp
        int64_t distance = words(word, 23, 5) + bit_field(word, 30, 29);
        effect->kind = bit(word, 31) ? EFFECT_PAGE : EFFECT_SUM;
        if (bit(word, 31))
            effect->offset =
                (int64_t)((meaning->instruction.address & ~0xfffULL) + distance * 4096);
        else
            set_reference(meaning, distance);
    } else if ((word & 0x1f800000) == 0x11000000) { // add, sub, cmp
        int64_t immediate = (int64_t)bit_field(word, 21, 10) << (bit(word, 22) ? 12 : 0);
        effect->kind = EFFECT_SUM;
        effect->result = bit(word, 29) ? effect->result : register_or_stack(word, 0);
        effect->base = register_or_stack(word, 5);
        effect->offset = bit(word, 30) ? -immediate : immediate;
        effect->compares = bit(word, 29);
        effect->bound = -effect->offset;
    } else if ((word & 0x7fbf0000) == 0x12000000 && bit_field(word, 15, 10) < 31) { // and low bits
        effect->kind = EFFECT_MASK;
        effect->base = register_or_zero(word, 5);
        effect->offset = (2LL << bit_field(word, 15, 10)) - 1;
    } else if ((word & 0x7fe00000) == 0x52800000) { // movz without a shift
        effect->kind = EFFECT_SUM;
        effect->offset = bit_field(word, 20, 5);
    } else if ((word & 0x1f800000) == 0x13000000) {
        read_bit_field_move(word, effect);
    }
    effect->clobbers = register_bit(effect->result);
}

static void read_with_registers(uint32_t word, struct meaning *meaning)
{
    struct effect *effect = &meaning->effect;
    bool is_shifted_add = (word & 0x7fe00000) == 0x0b000000;
    bool is_extended_add = (word & 0x7fe00000) == 0x0b200000;
    bool is_move = (word & 0x7fe0ffe0) == 0x2a0003e0;
    bool is_conditional_compare = (word & 0x1fe00000) == 0x1a400000;
    if (is_shifted_add || is_extended_add || is_move) {
        effect->kind = EFFECT_SUM;
        effect->result = register_or_zero(word, 0);
        effect->base = is_extended_add ? register_or_stack(word, 5) : register_or_zero(word, 5);
        effect->index = register_or_zero(word, 16);
        effect->shift = bit_field(word, is_extended_add ? 12 : 15, 10);
        effect->size = is_extended_add ? 1 << bit_field(word, 14, 13) : 8;
        effect->is_signed = is_extended_add && bit(word, 15);
    } else if (!is_conditional_compare) {
        effect->clobbers = register_bit(register_or_zero(word, 0));
    }
    if ((word & 0x7fe0f800) == 0x1ac00800)
        meaning->instruction.traits = TRAIT_DIVIDE;
}

// Of a load or store of a vector register.
static void set_moved_bits(struct instruction *instruction, unsigned bits)
{
    if (bits < 128) {
        instruction->part_bits = bits;
        return;
    }
    instruction->vector_bits = 128;
    instruction->traits |= TRAIT_ONLY_MOVES;
}

// ldr and str in all their addressing modes, and the atomic operations that lie among them.
static void read_single_access(uint32_t word, struct meaning *meaning)
{
    struct effect *effect = &meaning->effect;
    bool is_vector = bit(word, 26), is_scaled = bit(word, 24);
    unsigned operation = bit_field(word, 23, 22), mode = bit_field(word, 11, 10);
    unsigned log_size = is_vector && operation >= 2 ? 4 : bit_field(word, 31, 30);
    bool loads = is_vector ? operation & 1 : operation != 0;
    bool is_prefetch = !is_vector && log_size == 3 && operation == 2;
    uint8_t data = is_vector || is_prefetch ? NO_REGISTER : register_or_zero(word, 0);
    meaning->instruction.traits = loads ? TRAIT_LOAD : TRAIT_STORE;
    if (is_vector)
        set_moved_bits(&meaning->instruction, 8 << log_size);
    if (!is_scaled && bit(word, 21) && mode != 2) {
        bool only_loads = mode != 0 || bit_field(word, 15, 12) == 12; // ldraa, ldapr
        meaning->instruction.traits = only_loads ? TRAIT_LOAD : TRAITS_OF_ATOMIC_UPDATE;
        effect->clobbers = register_bit(register_or_zero(word, 0));
        return;
    }
    *effect = (struct effect){.kind = loads ? EFFECT_LOAD : EFFECT_STORE,
                              .result = data,
                              .base = register_or_stack(word, 5),
                              .size = 1 << log_size,
                              .is_signed = !is_vector && operation >= 2};
    effect->is_frame = effect->base == ZERO_OR_STACK + 1 || effect->base == FRAME_POINTER + 1;
    if (is_scaled) {
        effect->offset = bit_field(word, 21, 10) << log_size;
    } else if (bit(word, 21)) {
        effect->index = register_or_zero(word, 16);
        effect->shift = bit(word, 12) ? log_size : 0;
    } else {
        effect->offset = mode == 1 ? 0 : sign_extend(bit_field(word, 20, 12), 9);
        effect->clobbers = mode & 1 ? register_bit(effect->base) : 0;
    }
}

static struct effect pair_store(uint32_t word)
{
    uint8_t size = bit(word, 31) ? 8 : 4;
    return (struct effect){.kind = EFFECT_STORE,
                           .result = register_or_zero(word, 0),
                           .second = register_or_zero(word, 10),
                           .base = register_or_stack(word, 5),
                           .offset = sign_extend(bit_field(word, 21, 15), 7) * size,
                           .size = size};
}

static void read_access(uint32_t word, struct meaning *meaning)
{
    if ((word & 0x3a000000) == 0x38000000) {
        read_single_access(word, meaning);
        return;
    }
    struct instruction *instruction = &meaning->instruction;
    bool is_vector = bit(word, 26), loads = bit(word, 22), writes_back = false;
    uint64_t loaded = register_bit(register_or_zero(word, 0));
    if ((word & 0x3b000000) == 0x18000000) { // from a literal
        loads = true;
        set_reference(meaning, words(word, 23, 5));
    } else if ((word & 0x3a000000) == 0x28000000) { // a pair
        loaded |= register_bit(register_or_zero(word, 10));
        writes_back = bit(word, 23);
        if (is_vector)
            set_moved_bits(instruction, 32 << bit_field(word, 31, 30));
        if (!loads && !is_vector && !writes_back)
            meaning->effect = pair_store(word);
    } else if ((word & 0xbe000000) == 0x0c000000) { // ld1 to st4
        writes_back = bit(word, 23);
        instruction->vector_bits = bit(word, 24) ? 0 : bit(word, 30) ? 128 : 64;
        instruction->traits = bit(word, 24) ? TRAIT_MIXES_LANES : TRAIT_ONLY_MOVES;
    } else if ((word & 0x3f000000) == 0x08000000 && (!bit(word, 23) || bit(word, 21))) {
        bool swaps = bit(word, 21) && (bit(word, 23) || !bit(word, 31)); // else exclusive
        instruction->traits = swaps ? TRAITS_OF_ATOMIC_UPDATE : TRAIT_ATOMIC;
        meaning->effect.clobbers = register_bit(register_or_zero(word, 16));
    }
    instruction->traits |= loads ? TRAIT_LOAD : TRAIT_STORE;
    meaning->effect.clobbers |= (loads && !is_vector ? loaded : 0) |
                                (writes_back ? register_bit(register_or_stack(word, 5)) : 0);
}

static void read_scalar_float(uint32_t word, struct meaning *meaning)
{
    bool computes = true, divides = false;
    meaning->instruction.traits = TRAIT_FLOAT;
    if (bit(word, 24) || !bit(word, 21)) // fmadd, and conversions to fixed point
        return;
    if (bit_field(word, 15, 10) == 0) { // to and from general registers
        unsigned operation = bit_field(word, 18, 16);
        computes = operation < 6;
        meaning->instruction.part_bits = computes ? 0 : 32 << bit(word, 31);
        if (operation != 2 && operation != 3 && operation != 7)
            meaning->effect.clobbers = register_bit(register_or_zero(word, 0));
    } else if (bit_field(word, 14, 10) == 16) { // one source
        computes = bit_field(word, 20, 15) != 0;
        divides = bit_field(word, 20, 15) == 3;
    } else {
        computes = bit_field(word, 12, 10) != 4 && bit_field(word, 11, 10) != 3; // fmov, fcsel
        divides = bit_field(word, 15, 10) == 6;
    }
    meaning->instruction.traits = (computes ? TRAIT_FLOAT : 0) | (divides ? TRAIT_DIVIDE : 0);
}

// Scalar code counts the bits of an integer with cnt, then addv or uaddlv, on eight bytes.
static bool counts_bits(uint32_t word)
{
    word &= 0xfffffc00;
    return word == 0x0e205800 || word == 0x0e31b800 || word == 0x2e303800;
}

// As on x86, what only moves bits between registers does not make code vector code.
static void read_simd(uint32_t word, struct meaning *meaning)
{
    bool computes = true, is_float = false, divides = false, mixes = false;
    unsigned element_bits = 8 << bit_field(word, 23, 22);
    if (bit(word, 24)) { // by element or immediate, of which movi and sxtl also serve scalar code
        computes = (word & 0x00f80400) != 0x00000400 && (word & 0x0087fc00) != 0x0000a400;
        is_float = !bit(word, 10) && bit_field(word, 13, 12) == 1 && bit_field(word, 15, 14) != 3;
        if (bit(word, 10)) // a shift, whose highest bit tells the size
            element_bits = bit(word, 22) ? 64 : bit(word, 21) ? 32 : bit(word, 20) ? 16 : 8;
    } else if (!bit(word, 21)) { // copies and permutations, but also dot products
        computes = bit(word, 15) && bit(word, 10);
        mixes = true;
        if ((word & 0x2000ec00) == 0x00002c00) // smov, umov
            meaning->effect.clobbers = register_bit(register_or_zero(word, 0));
    } else if (bit(word, 10)) { // three of the same size
        unsigned operation = bit_field(word, 15, 11);
        computes = operation != 3;
        is_float = operation >= 24;
        divides = operation == 31 && bit(word, 29);
    } else if (bit(word, 11)) { // two registers, across lanes
        unsigned operation = bit_field(word, 16, 12);
        computes = !counts_bits(word);
        mixes = computes && bit(word, 20);
        is_float = (operation >= 22 && !bit(word, 20)) || (operation >= 12 && operation <= 15);
        divides = operation == 31 && bit(word, 29);
    }
    meaning->instruction.traits = (is_float ? TRAIT_FLOAT : 0) | (divides ? TRAIT_DIVIDE : 0) |
                                  (mixes ? TRAIT_MIXES_LANES : 0);
    meaning->instruction.element_bits = is_float ? 32U << bit(word, 22) : element_bits;
    if (computes && !bit(word, 28))
        meaning->instruction.vector_bits = bit(word, 30) ? 128 : 64;
}

static void read_sve(uint32_t word, struct instruction *instruction)
{
    // cntd, incd, addvl and their kind only put the vectors' length into a general register.
    if ((word & 0xff20e000) == 0x0420e000 || (word & 0xff20f000) == 0x04205000)
        return;
    instruction->vector_bits = VECTOR_BITS_SCALABLE;
    if (bit(word, 31))
        instruction->traits =
            TRAIT_ONLY_MOVES | (bit_field(word, 30, 29) == 3 ? TRAIT_STORE : TRAIT_LOAD);
    else if (bit_field(word, 30, 29) == 3)
        instruction->traits = TRAIT_FLOAT;
    if ((word & 0xff3ee000) == 0x650c8000 || (word & 0xff3fe000) == 0x650da000 ||
        (word & 0xff3ce000) == 0x04140000) // fdiv, fsqrt, sdiv and udiv
        instruction->traits |= TRAIT_DIVIDE;
}

void aarch64_read(struct bytes code, struct meaning *meaning)
{
    if (code.size < sizeof(uint32_t))
        return;
    uint32_t word = load_u32(code.data, HOST_IS_BIG_ENDIAN), group = bit_field(word, 28, 25);
    meaning->instruction.length = sizeof word;
    if ((group & 14) == 8)
        read_with_immediate(word, meaning);
    else if ((group & 14) == 10)
        read_branch(word, meaning);
    else if ((group & 5) == 4)
        read_access(word, meaning);
    else if ((group & 7) == 5)
        read_with_registers(word, meaning);
    else if (group == 15 && !bit(word, 30))
        read_scalar_float(word, meaning);
    else if ((group & 7) == 7)
        read_simd(word, meaning);
    else if (group == 2 || (group == 0 && bit(word, 31)))
        read_sve(word, &meaning->instruction);
    else
        meaning->instruction.flow = word >> 16 ? FLOW_INVALID : FLOW_TRAP; // udf
}
