#include "isa/moves.h"

#include "isa/effect.h"
#include "isa/risc.h"

#include <elf.h>

// From an effect's numbers, which are those of the encoding plus one.
static uint8_t dwarf_number(const struct calling_convention *convention, unsigned number)
{
    static const uint8_t x86_64[] = {0, 2, 1, 3, 7, 6, 4, 5};
    if (number == NO_REGISTER || number >= PROGRAM_COUNTER)
        return OTHER_VALUE;
    bool is_renumbered = convention->architecture.machine == EM_X86_64 && number <= sizeof x86_64;
    return is_renumbered ? x86_64[number - 1] : number - 1;
}

static void add(struct moves *moves, enum move_kind kind, uint8_t value, uint8_t base,
                int64_t offset)
{
    if (offset != (int32_t)offset || base == OTHER_VALUE ||
        (value == OTHER_VALUE && kind != MOVE_STORE))
        return;
    moves->items[moves->count++] =
        (struct move){.kind = kind, .value = value, .base = base, .offset = (int32_t)offset};
    if (kind != MOVE_STORE)
        moves->clobbers &= ~(1U << value);
}

static struct moves moves_of_effect(const struct calling_convention *convention,
                                    const struct effect *effect)
{
    struct moves moves = {0};
    uint64_t written = effect->clobbers;
    if (effect_sets(effect, effect->result))
        written |= register_bit(effect->result);
    for (; written; written &= written - 1) {
        uint8_t number = dwarf_number(convention, __builtin_ctzll(written));
        moves.clobbers |= number == OTHER_VALUE ? 0 : 1U << number;
    }
    if ((effect->base && effect->index) || effect->shift || effect->addend)
        return moves;
    uint8_t value = dwarf_number(convention, effect->result);
    uint8_t base = dwarf_number(convention, effect->base | effect->index);
    if (effect->kind == EFFECT_SUM)
        add(&moves, MOVE_SUM, value, base, effect->offset);
    else if (effect->kind == EFFECT_LOAD && effect->size == convention->word_size)
        add(&moves, MOVE_LOAD, value, base, effect->offset);
    else if (effect->kind == EFFECT_STORE)
        add(&moves, MOVE_STORE, value, base, effect->offset);
    return moves;
}

// push, pop and leave, of which an effect tells only half.
static bool read_x86_stack_operation(const struct calling_convention *convention, struct bytes code,
                                     struct moves *moves)
{
    enum {
        PUSH = 0x50,
        POP = 0x58,
        LEAVE = 0xc9
    };
    uint8_t stack = convention->stack_pointer, word = convention->word_size;
    bool has_rex = code.size == 2 && (code.data[0] & 0xf0) == 0x40;
    uint8_t opcode = code.size == 1 || has_rex ? code.data[has_rex] : 0;
    uint8_t value = dwarf_number(convention, 1 + (opcode & 7) + 8 * (has_rex && code.data[0] & 1));
    if ((opcode & ~7) == PUSH) {
        add(moves, MOVE_STORE, value, stack, -word);
        add(moves, MOVE_SUM, stack, stack, -word);
    } else if (((opcode & ~7) == POP && value != stack) || opcode == LEAVE) {
        if (opcode == LEAVE) {
            value = convention->frame_pointer;
            add(moves, MOVE_SUM, stack, value, 0);
        }
        add(moves, MOVE_LOAD, value, stack, 0);
        add(moves, MOVE_SUM, stack, stack, word);
    }
    return moves->count;
}

// ldp and stp, and the ldr and str that also change their base.
static bool read_aarch64_access(uint32_t word, struct moves *moves)
{
    enum {
        ZERO_REGISTER = 31,
        AFTER = 1 // the mode in which the base changes only after the access
    };
    bool is_pair = (word & 0x3a000000) == 0x28000000, is_vector = bit_field(word, 26, 26);
    if (!is_pair && (word & 0x3b200400) != 0x38000400)
        return false;
    unsigned width = bit_field(word, 31, 30), base = bit_field(word, 9, 5);
    unsigned mode = is_pair ? bit_field(word, 24, 23) : bit_field(word, 11, 10);
    int64_t size = is_vector ? 4 << width : width == 2 ? 8 : 4;
    int64_t offset = is_pair ? sign_extend(bit_field(word, 21, 15), 7) * size
                             : sign_extend(bit_field(word, 20, 12), 9);
    bool has_words = !is_vector && width == (is_pair ? 2 : 3), loads = bit_field(word, 22, 22);
    for (int i = 0; !is_vector && i <= is_pair; i++) {
        unsigned value = i ? bit_field(word, 14, 10) : bit_field(word, 4, 0);
        if (value == ZERO_REGISTER)
            continue;
        moves->clobbers |= (uint32_t)loads << value;
        if (has_words)
            add(moves, loads ? MOVE_LOAD : MOVE_STORE, value, base,
                (mode == AFTER ? 0 : offset) + i * size);
    }
    if (mode & 1)
        add(moves, MOVE_SUM, base, base, offset);
    return true;
}

struct moves instruction_moves(const struct calling_convention *convention, struct decoder *decoder,
                               struct bytes code, const struct instruction *instruction)
{
    struct moves moves = {0};
    uint8_t stack = convention->stack_pointer;
    code = bytes_slice(code, 0, instruction->length);
    if (instruction->flow == FLOW_CALL) {
        if (convention->has_link_register)
            moves.clobbers = 1U << convention->return_address;
        else if (instruction->target == instruction->address + code.size) // to learn its address
            add(&moves, MOVE_SUM, stack, stack, -convention->word_size);
        return moves;
    }
    if (convention->architecture.machine == EM_AARCH64
            ? code.size == sizeof(uint32_t) &&
                  read_aarch64_access(load_u32(code.data, HOST_IS_BIG_ENDIAN), &moves)
            : read_x86_stack_operation(convention, code, &moves))
        return moves;
    struct effect effect;
    decoder_effect(decoder, code, instruction->address, &effect);
    return moves_of_effect(convention, &effect);
}
