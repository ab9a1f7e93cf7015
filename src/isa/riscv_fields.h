// The fields of an RV64 instruction. A compressed one stands for a full one, and is read as that.
#pragma once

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

struct fields riscv_split(uint32_t word);
struct fields riscv_expand(uint32_t word);
