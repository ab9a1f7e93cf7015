#include "code/flow/branch_probe.h"

void branch_probe_deinit(struct branch_probe *probe)
{
    vector_each(known, &probe->decoders) {
        if (known->decoder)
            decoder_destroy(known->decoder);
    }
    vector_deinit(&probe->decoders);
}

static struct decoder *decoder_for(struct branch_probe *probe, struct architecture wanted)
{
    vector_each(known, &probe->decoders) {
        if (memcmp(&known->architecture, &wanted, sizeof wanted) == 0)
            return known->decoder;
    }
    struct decoder *decoder = NULL;
    struct error *error = decoder_create(wanted, SYNTAX_NONE, &decoder);
    if (error) {
        error_destroy(error);
        decoder = NULL;
    }
    return vector_push(&probe->decoders, (struct probe_decoder){wanted, decoder})->decoder;
}

bool branch_probe_read(struct branch_probe *probe, struct image *image, code_address address,
                       struct instruction *instruction)
{
    struct bytes code = image_bytes(image, address);
    struct decoder *decoder = code.size ? decoder_for(probe, image_architecture(image)) : NULL;
    if (!decoder)
        return false;
    decoder_decode(decoder, code, address, instruction);
    return instruction->flow != FLOW_INVALID;
}

enum branch_kind branch_kind_of(const struct instruction *instruction)
{
    switch (instruction->flow) {
    case FLOW_CONDITIONAL: return BRANCH_CONDITIONAL;
    case FLOW_JUMP: return instruction->has_target ? BRANCH_JUMP : BRANCH_INDIRECT_JUMP;
    case FLOW_CALL: return instruction->has_target ? BRANCH_CALL : BRANCH_INDIRECT_CALL;
    case FLOW_RETURN: return BRANCH_RETURN;
    case FLOW_SYSTEM_CALL: return BRANCH_SYSTEM_CALL;
    default: return BRANCH_INTERRUPT;
    }
}

enum branch_kind branch_kind_between(const struct instruction *source, bool is_from_kernel,
                                     bool is_to_kernel)
{
    enum branch_kind kind = branch_kind_of(source);
    if (is_to_kernel && !is_from_kernel && kind != BRANCH_SYSTEM_CALL)
        return BRANCH_INTERRUPT;
    return is_from_kernel && !is_to_kernel && kind == BRANCH_RETURN ? BRANCH_SYSTEM_RETURN : kind;
}
