// RV64GCV. Each compressed instruction stands for a full one, and is read as that.
#include "isa/risc.h"

enum opcode {
    OPCODE_ILLEGAL = 0x00,
    OPCODE_LOAD = 0x03,
    OPCODE_LOAD_FLOAT = 0x07,
    OPCODE_IMMEDIATE = 0x13,
    OPCODE_AUIPC = 0x17,
    OPCODE_IMMEDIATE_32 = 0x1b,
    OPCODE_STORE = 0x23,
    OPCODE_STORE_FLOAT = 0x27,
    OPCODE_ATOMIC = 0x2f,
    OPCODE_REGISTER = 0x33,
    OPCODE_LUI = 0x37,
    OPCODE_REGISTER_32 = 0x3b,
    OPCODE_FMADD = 0x43,
    OPCODE_FMSUB = 0x47,
    OPCODE_FNMSUB = 0x4b,
    OPCODE_FNMADD = 0x4f,
    OPCODE_FLOAT = 0x53,
    OPCODE_VECTOR = 0x57,
    OPCODE_BRANCH = 0x63,
    OPCODE_JALR = 0x67,
    OPCODE_JAL = 0x6f,
    OPCODE_SYSTEM = 0x73,
};

// These numbers suit effects as they are, since x0 is always zero.
enum {
    RA = 1,
    SP = 2,
    T0 = 5,
    S0 = 8,
    A0 = 10,
};

// Values of funct3.
enum {
    ADD = 0,
    SHIFT_LEFT = 1,
    WORD = 2,
    DOUBLE_WORD = 3,
    XOR = 4,
    SHIFT_RIGHT = 5,
    AND = 7,
    BLTU = 6,
    BGEU = 7,
};

struct fields {
    enum opcode opcode;
    uint8_t funct3, rd, rs1, rs2;
    int64_t immediate;
    uint8_t funct7;
};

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

static struct fields split(uint32_t word)
{
    struct fields fields = {word & 0x7f,
                            bit_field(word, 14, 12),
                            bit_field(word, 11, 7),
                            bit_field(word, 19, 15),
                            bit_field(word, 24, 20),
                            sign_extend(word >> 20, 12),
                            word >> 25};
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
    return (struct fields){opcode, is_word ? WORD : DOUBLE_WORD,
                           data,   is_on_stack ? SP : S0 + bit_field(word, 9, 7),
                           data,   offset};
}

static struct fields expand_quadrant_1(uint32_t word)
{
    uint8_t rd = bit_field(word, 11, 7), short_rd = S0 + bit_field(word, 9, 7);
    int64_t small = sign_extend(GATHER(word, 12, 5) | bit_field(word, 6, 2), 6);
    switch (word >> 13) {
    case 0: return (struct fields){OPCODE_IMMEDIATE, ADD, rd, rd, 0, small};
    case 1: return (struct fields){OPCODE_IMMEDIATE_32, ADD, rd, rd, 0, small};
    case 2: return (struct fields){OPCODE_IMMEDIATE, ADD, rd, 0, 0, small};
    case 3:
        if (rd != SP)
            return (struct fields){OPCODE_LUI, 0, rd, 0, 0, small * 4096};
        small = sign_extend(GATHER(word, 12, 9) | GATHER(word, 6, 4, 6, 8, 7, 5), 10);
        return (struct fields){OPCODE_IMMEDIATE, ADD, SP, SP, 0, small};
    case 4: {
        // xor stands in for all between registers, which have no effect that we follow.
        static const uint8_t operations[] = {SHIFT_RIGHT, SHIFT_RIGHT, AND, XOR};
        unsigned kind = bit_field(word, 11, 10);
        return (struct fields){OPCODE_IMMEDIATE,
                               operations[kind],
                               short_rd,
                               short_rd,
                               0,
                               kind < 2 ? (small & 63) | kind << 10 : small};
    }
    case 5:
        small = sign_extend(GATHER(word, 12, 11, 4, 9, 8, 10, 6, 7, 3, 2, 1, 5), 12);
        return (struct fields){OPCODE_JAL, 0, 0, 0, 0, small};
    default:
        small = sign_extend(GATHER(word, 12, 8, 4, 3) | GATHER(word, 6, 7, 6, 2, 1, 5), 9);
        return (struct fields){OPCODE_BRANCH, word >> 13 & 1, 0, short_rd, 0, small};
    }
}

static struct fields expand(uint32_t word)
{
    unsigned quadrant = word & 3, kind = word >> 13;
    uint8_t rd = bit_field(word, 11, 7), rs2 = bit_field(word, 6, 2);
    bool high = word >> 12 & 1;
    if (quadrant == 1)
        return expand_quadrant_1(word);
    if (kind & 3)
        return expand_access(word, quadrant == 2);
    if (quadrant == 0)
        return (struct fields){word ? OPCODE_IMMEDIATE : OPCODE_ILLEGAL, ADD, S0 + (rs2 & 7), SP, 0,
                               GATHER(word, 12, 5, 4, 9, 8, 7, 6, 2, 3)};
    if (kind == 0)
        return (struct fields){OPCODE_IMMEDIATE, SHIFT_LEFT, rd, rd, 0, high << 5 | rs2};
    if (rs2)
        return (struct fields){OPCODE_REGISTER, ADD, rd, high ? rd : 0, rs2};
    if (rd)
        return (struct fields){OPCODE_JALR, 0, high ? RA : 0, rd};
    return (struct fields){OPCODE_SYSTEM, .immediate = 1}; // ebreak
}

static struct effect sum(const struct fields *fields, enum effect_kind kind, uint8_t result)
{
    return (struct effect){.kind = kind,
                           .result = result,
                           .base = fields->rs1,
                           .offset = fields->immediate,
                           .is_frame = fields->rs1 == SP || fields->rs1 == S0};
}

static void read_with_immediate(const struct fields *fields, struct meaning *meaning)
{
    struct effect *effect = &meaning->effect;
    if (!fields->rd) {
        meaning->instruction.traits = TRAIT_PADDING;
    } else if (fields->funct3 == ADD || fields->funct3 == AND) {
        *effect = sum(fields, fields->funct3 == ADD ? EFFECT_SUM : EFFECT_MASK, fields->rd);
    } else if ((fields->funct3 == SHIFT_LEFT || fields->funct3 == SHIFT_RIGHT) &&
               (fields->immediate & ~0x43f) == 0) {
        int shift = fields->immediate & 63;
        *effect = (struct effect){.kind = EFFECT_SUM,
                                  .result = fields->rd,
                                  .index = fields->rs1,
                                  .shift = fields->funct3 == SHIFT_LEFT ? shift : -shift};
    }
}

static void read_with_registers(const struct fields *fields, struct meaning *meaning)
{
    enum {
        MULTIPLY_OR_DIVIDE = 0x01,
        SHIFT_AND_ADD = 0x10,
    };
    if (fields->funct7 == MULTIPLY_OR_DIVIDE && fields->funct3 >= 4)
        meaning->instruction.traits = TRAIT_DIVIDE;
    else if ((fields->funct7 == 0 && fields->funct3 == ADD) || fields->funct7 == SHIFT_AND_ADD)
        meaning->effect = (struct effect){.kind = EFFECT_SUM,
                                          .result = fields->rd,
                                          .base = fields->rs2,
                                          .index = fields->rs1,
                                          .shift = fields->funct3 / 2};
}

static void read_access(const struct fields *fields, struct meaning *meaning)
{
    bool loads = fields->opcode < OPCODE_STORE, is_float = fields->opcode & 4;
    meaning->instruction.traits = loads ? TRAIT_LOAD : TRAIT_STORE;
    if (is_float && (fields->funct3 == 0 || fields->funct3 > 4)) {
        meaning->instruction.vector_bits = VECTOR_BITS_SCALABLE;
        meaning->effect.clobbers = 0;
        return;
    }
    meaning->effect = sum(fields, loads ? EFFECT_LOAD : EFFECT_STORE,
                          is_float ? NO_REGISTER
                          : loads  ? fields->rd
                                   : fields->rs2);
    meaning->effect.size = 1 << (fields->funct3 & 3);
    meaning->effect.is_signed = fields->funct3 < 4;
}

static void read_float(const struct fields *fields, struct meaning *meaning)
{
    enum {
        DIVIDE = 3,
        COPY_SIGN = 4,
        SQUARE_ROOT = 11,
        COMPARE_TO_INTEGER = 20,
        CONVERT_TO_INTEGER = 24,
        MOVE_TO_INTEGER = 28,
    };
    unsigned operation = fields->opcode == OPCODE_FLOAT ? fields->funct7 >> 2 : 0;
    if (operation != COPY_SIGN && operation < MOVE_TO_INTEGER)
        meaning->instruction.traits = TRAIT_FLOAT;
    if (operation == DIVIDE || operation == SQUARE_ROOT)
        meaning->instruction.traits |= TRAIT_DIVIDE;
    if (operation != COMPARE_TO_INTEGER && operation != CONVERT_TO_INTEGER &&
        operation != MOVE_TO_INTEGER)
        meaning->effect.clobbers = 0;
}

static void read_vector(const struct fields *fields, struct meaning *meaning)
{
    if (fields->funct3 == 7) // vsetvli
        return;
    bool is_float = (fields->funct3 & 3) == 1, can_multiply = (fields->funct3 & 3) == 2;
    unsigned operation = fields->funct7 >> 1;
    bool divides = is_float ? operation / 2 == 16 || (operation == 19 && fields->rs1 == 0)
                            : can_multiply && operation / 4 == 8;
    meaning->instruction.traits = (is_float ? TRAIT_FLOAT : 0) | (divides ? TRAIT_DIVIDE : 0);
    meaning->instruction.vector_bits = VECTOR_BITS_SCALABLE;
    if (fields->funct3 != 2 || operation != 16) // all but vmv.x.s and its kind
        meaning->effect.clobbers = 0;
}

static void read_branch(const struct fields *fields, struct meaning *meaning)
{
    meaning_set_branch(meaning, FLOW_CONDITIONAL, fields->immediate);
    meaning->effect = (struct effect){.compares = true,
                                      .base = fields->rs1,
                                      .bound_register = fields->rs2,
                                      .taken_if = fields->funct3 == BLTU   ? RELATION_BELOW
                                                  : fields->funct3 == BGEU ? RELATION_AT_LEAST
                                                                           : RELATION_OTHER};
}

// Calls and returns differ from jumps only in their registers. t0 is the second link register.
static void read_jump(const struct fields *fields, struct meaning *meaning)
{
    enum flow flow = fields->rd ? FLOW_CALL : FLOW_JUMP;
    if (fields->opcode == OPCODE_JAL) {
        meaning_set_branch(meaning, flow, fields->immediate);
    } else {
        bool returns = !fields->rd && (fields->rs1 == RA || fields->rs1 == T0);
        meaning->instruction.flow = returns ? FLOW_RETURN : flow;
        meaning->effect = sum(fields, EFFECT_SUM, PROGRAM_COUNTER);
    }
    meaning->effect.clobbers = fields->rd ? register_bit(fields->rd) | register_bit(A0) : 0;
}

static void read_system(const struct fields *fields, struct instruction *instruction)
{
    enum {
        ECALL = 0,
        EBREAK = 1,
        SRET = 0x102,
        MRET = 0x302,
        UNIMP = -0x400, // a write to the cycle counter
    };
    if (fields->funct3 ? fields->funct3 == 1 && fields->immediate == UNIMP
                       : fields->immediate == EBREAK)
        instruction->flow = FLOW_TRAP;
    else if (!fields->funct3 && fields->immediate == ECALL)
        instruction->flow = FLOW_SYSTEM_CALL;
    else if (!fields->funct3 && (fields->immediate == SRET || fields->immediate == MRET))
        instruction->flow = FLOW_RETURN;
}

static uint16_t atomic_traits(const struct fields *fields)
{
    switch (fields->funct7 >> 2) {
    case 2: return TRAIT_ATOMIC | TRAIT_LOAD;  // lr
    case 3: return TRAIT_ATOMIC | TRAIT_STORE; // sc
    default: return TRAITS_OF_ATOMIC_UPDATE;
    }
}

void riscv_read(struct bytes code, struct meaning *meaning)
{
    struct instruction *instruction = &meaning->instruction;
    unsigned length = (code.data[0] & 3) == 3 ? 4 : 2;
    if (code.size < length)
        return;
    instruction->length = length;
    struct fields fields = length == 4 ? split(load_u32(code.data, HOST_IS_BIG_ENDIAN))
                                       : expand(load_u16(code.data, HOST_IS_BIG_ENDIAN));
    meaning->effect.clobbers = register_bit(fields.rd);
    switch (fields.opcode) {
    case OPCODE_ILLEGAL: instruction->flow = FLOW_TRAP; break;
    case OPCODE_LOAD:
    case OPCODE_LOAD_FLOAT:
    case OPCODE_STORE:
    case OPCODE_STORE_FLOAT: read_access(&fields, meaning); break;
    case OPCODE_IMMEDIATE:
    case OPCODE_IMMEDIATE_32: read_with_immediate(&fields, meaning); break;
    case OPCODE_REGISTER:
    case OPCODE_REGISTER_32: read_with_registers(&fields, meaning); break;
    case OPCODE_AUIPC:
        meaning->effect =
            (struct effect){.kind = EFFECT_PAGE,
                            .result = fields.rd,
                            .offset = (int64_t)(instruction->address + fields.immediate)};
        break;
    case OPCODE_LUI:
        meaning->effect =
            (struct effect){.kind = EFFECT_SUM, .result = fields.rd, .offset = fields.immediate};
        break;
    case OPCODE_ATOMIC: instruction->traits = atomic_traits(&fields); break;
    case OPCODE_FMADD:
    case OPCODE_FMSUB:
    case OPCODE_FNMSUB:
    case OPCODE_FNMADD:
    case OPCODE_FLOAT: read_float(&fields, meaning); break;
    case OPCODE_VECTOR: read_vector(&fields, meaning); break;
    case OPCODE_BRANCH: read_branch(&fields, meaning); break;
    case OPCODE_JAL:
    case OPCODE_JALR: read_jump(&fields, meaning); break;
    case OPCODE_SYSTEM: read_system(&fields, instruction); break;
    }
}
