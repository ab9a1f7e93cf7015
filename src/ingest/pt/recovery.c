#include "ingest/pt/recovery.h"

#ifdef HAVE_LIBIPT

enum {
    MODE_64_BIT = 1,
    OPCODE_MODE = 0x99,
    OPCODE_FULL_FUP = 0xdd,
    OPCODE_EXTENDED = 0x02,
    EXTENDED_PSBEND = 0x23
};

void recovery_deinit(struct recovery *recovery)
{
    recovery->ipt->pkt_free_decoder(recovery->packets);
}

// Writes PSB, MODE.Exec, FUP and PSBEND so that they end at `end`, and gives their offset.
static uint64_t write_sync_point(const struct recovery *recovery, uint64_t end)
{
    uint8_t status[] = {OPCODE_MODE, recovery->mode, OPCODE_FULL_FUP, [11] = OPCODE_EXTENDED,
                        EXTENDED_PSBEND};
    for (size_t i = 0; i < sizeof(runtime_address); i++)
        status[3 + i] = recovery->last_address >> 8 * i;
    uint64_t start = end - sizeof status - SYNC_MARK_SIZE;
    memcpy(recovery->config->begin + start, ipt_sync_mark, SYNC_MARK_SIZE);
    memcpy(recovery->config->begin + start + SYNC_MARK_SIZE, status, sizeof status);
    return start;
}

// Whether the packet says where the thread goes on.
static bool absorb(struct recovery *recovery, const struct pt_packet *packet)
{
    const struct pt_packet_mode *mode = &packet->payload.mode;
    switch (packet->type) {
    case ppt_psb: recovery->last_address = 0; return false;
    case ppt_mode:
        if (mode->leaf == pt_mol_exec)
            recovery->mode = mode->bits.exec.csl | mode->bits.exec.csd << 1;
        return false;
    case ppt_tip:
    case ppt_tip_pge:
    case ppt_tip_pgd:
    case ppt_fup:
        recovery->last_address = ipt_expand_address(packet->payload.ip, recovery->last_address);
        return packet->payload.ip.ipc != pt_ipc_suppressed &&
               (packet->type == ppt_tip || packet->type == ppt_tip_pge);
    default: return false;
    }
}

bool recovery_find(struct recovery *recovery, struct traced_memory *memory, uint64_t offset,
                   struct restart *restart)
{
    const struct ipt *ipt = recovery->ipt;
    if (!recovery->packets) {
        recovery->packets = ipt->pkt_alloc_decoder(recovery->config);
        recovery->mode = MODE_64_BIT;
        ipt->pkt_sync_set(recovery->packets, RECOVERY_ROOM);
    }
    *restart = (struct restart){0};
    for (struct pt_packet packet;;) {
        uint64_t at = 0;
        ipt->pkt_get_offset(recovery->packets, &at);
        int size = ipt->pkt_next(recovery->packets, &packet, sizeof packet);
        if (size < 0) {
            if (size == -pte_eos || ipt->pkt_sync_set(recovery->packets, at + 1) < 0 ||
                ipt->pkt_sync_forward(recovery->packets) < 0)
                return false;
            continue;
        }
        bool has_target = absorb(recovery, &packet);
        if (at < offset)
            continue;
        if (packet.type == ppt_tsc)
            restart->counter = packet.payload.tsc.tsc;
        if (packet.type == ppt_psb) {
            restart->offset = at;
            return true;
        }
        if (has_target && (packet.type == ppt_tip_pge ||
                           traced_memory_has_code(memory, recovery->last_address))) {
            restart->offset = write_sync_point(recovery, at + size);
            return true;
        }
    }
}

#endif
