// Of a blocked thread only the stack pointer can be read. Its frame pointer turns up once a
// function is found to have saved it, and until then is worked out from the size of the frame.
#include "code/frames/frame_size.h"
#include "profile/stacks/unwinder_private.h"

void unwinder_infer_frame_pointer(struct unwinder *unwinder, uint32_t site,
                                  const struct calling_convention *convention,
                                  struct stack_copy *stack, struct machine_state *state)
{
    size_t count = unwinder->frame_sizes.count;
    struct known_frame *frame = map_entry(&unwinder->frame_sizes, site);
    if (unwinder->frame_sizes.count > count) {
        struct code_at code = unwinder_code(unwinder, site);
        frame->is_known = image_frame_size(code.image, convention, code.address, &frame->size);
    }
    runtime_address record = state->registers[convention->stack_pointer] + frame->size, caller = 0;
    if (!frame->is_known || !stack_copy_read(stack, record + convention->word_size, &caller))
        return;
    const struct cached_return *found =
        convention->signs_returns ? unwinder_signed_return(unwinder, caller)
                                  : unwinder_return(unwinder, unwinder->located->space, caller);
    if (found->site == NO_ID || found->is_in_data ||
        unwinder_site(unwinder, found->site)->return_kind == RETURN_FROM_NO_CALL)
        return;
    machine_state_set(state, convention->frame_pointer, record);
}
