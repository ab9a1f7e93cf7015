// Flow, traits and effects of RV64GCV.
#include "isa/riscv_fields.h"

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
        meaning->instruction.traits |= TRAIT_ONLY_MOVES;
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
    // vmv.x.s, vmv.s.x and their forms for floats move the first element alone.
    bool moves_element = operation == 16 && (is_float || can_multiply) &&
                         (fields->funct3 > 4 || fields->rs1 == NO_REGISTER);
    bool only_moves = operation == 23 && (fields->funct7 & 1); // vmv.v.v and its kind
    if (!moves_element) {
        meaning->instruction.traits =
            only_moves ? TRAIT_ONLY_MOVES
                       : (is_float ? TRAIT_FLOAT : 0) | (divides ? TRAIT_DIVIDE : 0);
        meaning->instruction.vector_bits = VECTOR_BITS_SCALABLE;
    }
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
    struct fields fields = length == 4 ? riscv_split(load_u32(code.data, HOST_IS_BIG_ENDIAN))
                                       : riscv_expand(load_u16(code.data, HOST_IS_BIG_ENDIAN));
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
