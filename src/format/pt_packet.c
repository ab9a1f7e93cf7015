#include "format/pt_packet.h"

enum opcode {
    OPCODE_PAD = 0x00,
    OPCODE_EXTENDED = 0x02,
    OPCODE_TSC = 0x19,
    OPCODE_MTC = 0x59,
    OPCODE_MODE = 0x99,

    // These have the kind of their address in the top three bits.
    OPCODE_ADDRESS_MASK = 0x1f,
    OPCODE_DISABLE = 0x01,
    OPCODE_TARGET = 0x0d,
    OPCODE_ENABLE = 0x11,
    OPCODE_SOURCE = 0x1d,

    EXTENDED_CBR = 0x03,
    EXTENDED_PSBEND = 0x23,
    EXTENDED_PIP = 0x43,
    EXTENDED_TMA = 0x73,
    EXTENDED_PSB = 0x82,
    EXTENDED_LONG_TNT = 0xa3,
    EXTENDED_VMCS = 0xc8,
};

enum {
    MODE_TRANSACTION = 0x20, // with nothing in its low bits, none is under way
    TMA_TICK_BITS = 16
};

static uint64_t take_number(struct cursor *cursor, size_t size)
{
    struct bytes bytes = cursor_take(cursor, size);
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.size; i++)
        value |= (uint64_t)bytes.data[i] << 8 * i;
    return value;
}

// An address gives only the low bytes that differ from the last, or 48 bits to extend by sign.
static enum plain_packet take_address(struct packet_reader *reader, uint8_t opcode,
                                      enum plain_packet packet, uint64_t *value)
{
    enum {
        EXTENDED_BY_SIGN = 3
    };
    static const uint8_t sizes[8] = {0, 2, 4, 6, 6, 0, 8, 0};
    unsigned form = opcode >> 5, bits = 8 * sizes[form];
    if (!bits)
        return PACKET_OTHER;
    uint64_t low = take_number(&reader->cursor, sizes[form]);
    *value = reader->last_address = form == EXTENDED_BY_SIGN
                                        ? (uint64_t)((int64_t)(low << 16) >> 16)
                                    : bits == 64 ? low
                                                 : reader->last_address >> bits << bits | low;
    return reader->cursor.overrun ? PACKET_END : packet;
}

static uint32_t tick_mask(const struct packet_reader *reader)
{
    return (256U << reader->tick_shift) - 1;
}

// TMA tells where within the crystal's ticks the last time stamp fell.
static void align_ticks(struct packet_reader *reader)
{
    reader->last_tick = take_number(&reader->cursor, 3) & 0xffff & tick_mask(reader);
    reader->base_counter = reader->counter - (take_number(&reader->cursor, 2) & 0x1ff);
    reader->ticks = 0;
    reader->has_ticks = reader->denominator;
}

static void add_ticks(struct packet_reader *reader)
{
    uint32_t tick = (uint32_t)cursor_u8(&reader->cursor) << reader->tick_shift;
    if (!reader->has_ticks)
        return;
    reader->ticks += (tick - reader->last_tick) & tick_mask(reader);
    reader->last_tick = tick;
    reader->counter =
        reader->base_counter + reader->ticks * reader->numerator / reader->denominator;
}

// False unless the packet can be passed over.
static bool pass_extended(struct packet_reader *reader, uint8_t opcode)
{
    switch (opcode) {
    case EXTENDED_PSB:
        cursor_take(&reader->cursor, 14);
        reader->last_address = 0;
        reader->is_in_sync_point = true;
        return true;
    case EXTENDED_PSBEND: reader->is_in_sync_point = false; return true;
    case EXTENDED_TMA: align_ticks(reader); return 8 + reader->tick_shift <= TMA_TICK_BITS;
    case EXTENDED_CBR: cursor_take(&reader->cursor, 2); return true;
    case EXTENDED_VMCS: cursor_take(&reader->cursor, 5); return true;
    case EXTENDED_PIP: cursor_take(&reader->cursor, 6); return true;
    default: return false;
    }
}

static bool pass(struct packet_reader *reader, uint8_t opcode)
{
    switch (opcode) {
    case OPCODE_PAD: return true;
    case OPCODE_EXTENDED: return pass_extended(reader, cursor_u8(&reader->cursor));
    case OPCODE_MTC: add_ticks(reader); return true;
    case OPCODE_TSC:
        reader->counter = take_number(&reader->cursor, 7);
        reader->has_ticks = false;
        return true;
    case OPCODE_MODE: {
        uint8_t mode = cursor_u8(&reader->cursor);
        return mode < MODE_TRANSACTION || (mode == MODE_TRANSACTION && reader->is_in_sync_point);
    }
    default: return false;
    }
}

enum plain_packet packet_read_rest(struct packet_reader *reader, uint64_t *value)
{
    struct cursor *cursor = &reader->cursor;
    while (cursor->left) {
        uint8_t opcode = cursor_u8(cursor);
        switch (opcode & OPCODE_ADDRESS_MASK) {
        case OPCODE_TARGET: return take_address(reader, opcode, PACKET_TARGET, value);
        case OPCODE_ENABLE: return take_address(reader, opcode, PACKET_ENABLE, value);
        case OPCODE_DISABLE: return opcode == OPCODE_DISABLE ? PACKET_DISABLE : PACKET_OTHER;
        case OPCODE_SOURCE:
            return take_address(reader, opcode,
                                reader->is_in_sync_point ? PACKET_STATUS : PACKET_SOURCE, value);
        default: break;
        }
        if (opcode > OPCODE_EXTENDED && !(opcode & 1)) {
            *value = opcode >> 1;
            return PACKET_OUTCOMES;
        }
        if (opcode == OPCODE_EXTENDED && cursor->left && *cursor->at == EXTENDED_LONG_TNT) {
            *value = take_number(cursor, 7) >> 8;
            return *value ? PACKET_OUTCOMES : PACKET_OTHER;
        }
        if (!pass(reader, opcode))
            return PACKET_OTHER;
    }
    return PACKET_END;
}
