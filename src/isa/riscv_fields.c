#include "isa/riscv_fields.h"

// Immediates are scattered. `places` gives the bit that each of the word's becomes, from `high`
// downwards, and ends with -1.
static uint32_t gather(uint32_t word, unsigned high, const int8_t *places)
{
    uint32_t value = 0;
    for (; *places >= 0; places++, high--)
        value |= (word >> high & 1) << *places;
    return value;
}
#define GATHER(word, high, ...) gather(word, high, (const int8_t[]){__VA_ARGS__, -1})

struct fields riscv_split(uint32_t word)
{
    struct fields fields = {.opcode = word & 0x7f,
                            .funct3 = bit_field(word, 14, 12),
                            .rd = bit_field(word, 11, 7),
                            .rs1 = bit_field(word, 19, 15),
                            .rs2 = bit_field(word, 24, 20),
                            .immediate = sign_extend(word >> 20, 12),
                            .funct7 = word >> 25};
    switch (fields.opcode) {
    case OPCODE_STORE:
    case OPCODE_STORE_FLOAT: fields.immediate = (fields.immediate & ~31) | fields.rd; break;
    case OPCODE_BRANCH:
        fields.immediate = sign_extend(
            GATHER(word, 31, 12, 10, 9, 8, 7, 6, 5) | GATHER(word, 11, 4, 3, 2, 1, 11), 13);
        break;
    case OPCODE_JAL:
        fields.immediate = sign_extend(
            GATHER(word, 31, 20, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 11) | (word & 0xff000), 21);
        break;
    case OPCODE_AUIPC:
    case OPCODE_LUI: fields.immediate = sign_extend(word & ~0xfffU, 32); break;
    default: break;
    }
    return fields;
}

// In two quadrants the top bits choose the same loads and stores.
static struct fields expand_access(uint32_t word, bool is_on_stack)
{
    unsigned kind = bit_field(word, 14, 13);
    bool stores = word >> 15, is_word = kind == 2;
    uint8_t data = !is_on_stack ? S0 + bit_field(word, 4, 2)
                   : stores     ? bit_field(word, 6, 2)
                                : bit_field(word, 11, 7);
    uint32_t offset = 0;
    if (!is_on_stack)
        offset = GATHER(word, 12, 5, 4, 3) | GATHER(word, 6, is_word ? 2 : 7, 6);
    else if (stores)
        offset = GATHER(word, 12, 5, 4, 3, is_word ? 2 : 8, 7, 6);
    else
        offset = GATHER(word, 12, 5) | GATHER(word, 6, 4, 3, is_word ? 2 : 8, 7, 6);
    enum opcode opcode = kind == 1 ? stores ? OPCODE_STORE_FLOAT : OPCODE_LOAD_FLOAT
                         : stores  ? OPCODE_STORE
                                   : OPCODE_LOAD;
    return (struct fields){.opcode = opcode,
                           .funct3 = is_word ? WORD : DOUBLE_WORD,
                           .rd = data,
                           .rs1 = is_on_stack ? SP : S0 + bit_field(word, 9, 7),
                           .rs2 = data,
                           .immediate = offset};
}

static struct fields expand_quadrant_1(uint32_t word)
{
    uint8_t rd = bit_field(word, 11, 7), short_rd = S0 + bit_field(word, 9, 7);
    int64_t small = sign_extend(GATHER(word, 12, 5) | bit_field(word, 6, 2), 6);
    switch (word >> 13) {
    case 0:
        return (struct fields){.opcode = OPCODE_IMMEDIATE,
                               .funct3 = ADD,
                               .rd = rd,
                               .rs1 = rd,
                               .rs2 = 0,
                               .immediate = small};
    case 1:
        return (struct fields){.opcode = OPCODE_IMMEDIATE_32,
                               .funct3 = ADD,
                               .rd = rd,
                               .rs1 = rd,
                               .rs2 = 0,
                               .immediate = small};
    case 2:
        return (struct fields){.opcode = OPCODE_IMMEDIATE,
                               .funct3 = ADD,
                               .rd = rd,
                               .rs1 = 0,
                               .rs2 = 0,
                               .immediate = small};
    case 3:
        if (rd != SP)
            return (struct fields){.opcode = OPCODE_LUI,
                                   .funct3 = 0,
                                   .rd = rd,
                                   .rs1 = 0,
                                   .rs2 = 0,
                                   .immediate = small * 4096};
        small = sign_extend(GATHER(word, 12, 9) | GATHER(word, 6, 4, 6, 8, 7, 5), 10);
        return (struct fields){.opcode = OPCODE_IMMEDIATE,
                               .funct3 = ADD,
                               .rd = SP,
                               .rs1 = SP,
                               .rs2 = 0,
                               .immediate = small};
    case 4: {
        // xor stands in for all between registers, which have no effect that we follow.
        static const uint8_t operations[] = {SHIFT_RIGHT, SHIFT_RIGHT, AND, XOR};
        unsigned kind = bit_field(word, 11, 10);
        return (struct fields){.opcode = OPCODE_IMMEDIATE,
                               .funct3 = operations[kind],
                               .rd = short_rd,
                               .rs1 = short_rd,
                               .rs2 = 0,
                               .immediate = kind < 2 ? (small & 63) | kind << 10 : small};
    }
    case 5:
        small = sign_extend(GATHER(word, 12, 11, 4, 9, 8, 10, 6, 7, 3, 2, 1, 5), 12);
        return (struct fields){
            .opcode = OPCODE_JAL, .funct3 = 0, .rd = 0, .rs1 = 0, .rs2 = 0, .immediate = small};
    default:
        small = sign_extend(GATHER(word, 12, 8, 4, 3) | GATHER(word, 6, 7, 6, 2, 1, 5), 9);
        return (struct fields){.opcode = OPCODE_BRANCH,
                               .funct3 = word >> 13 & 1,
                               .rd = 0,
                               .rs1 = short_rd,
                               .rs2 = 0,
                               .immediate = small};
    }
}

struct fields riscv_expand(uint32_t word)
{
    unsigned quadrant = word & 3, kind = word >> 13;
    uint8_t rd = bit_field(word, 11, 7), rs2 = bit_field(word, 6, 2);
    bool high = word >> 12 & 1;
    if (quadrant == 1)
        return expand_quadrant_1(word);
    if (kind & 3)
        return expand_access(word, quadrant == 2);
    if (quadrant == 0)
        return (struct fields){.opcode = word ? OPCODE_IMMEDIATE : OPCODE_ILLEGAL,
                               .funct3 = ADD,
                               .rd = S0 + (rs2 & 7),
                               .rs1 = SP,
                               .rs2 = 0,
                               .immediate = GATHER(word, 12, 5, 4, 9, 8, 7, 6, 2, 3)};
    if (kind == 0)
        return (struct fields){.opcode = OPCODE_IMMEDIATE,
                               .funct3 = SHIFT_LEFT,
                               .rd = rd,
                               .rs1 = rd,
                               .rs2 = 0,
                               .immediate = high << 5 | rs2};
    if (rs2)
        return (struct fields){
            .opcode = OPCODE_REGISTER, .funct3 = ADD, .rd = rd, .rs1 = high ? rd : 0, .rs2 = rs2};
    if (rd)
        return (struct fields){.opcode = OPCODE_JALR, .funct3 = 0, .rd = high ? RA : 0, .rs1 = rd};
    return (struct fields){OPCODE_SYSTEM, .immediate = 1}; // ebreak
}
