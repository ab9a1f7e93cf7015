#include "code/frames/trampoline_rule.h"

#include "code/frames/frame_edge.h"
#include "code/image/generated.h"

#include <elf.h>

// The recorder knows an arena by its bytes, and a reader knows a trampoline by its name.
static enum trampoline_frame frame_at(const struct image *image, code_address address)
{
    struct trampoline_arena arena = image_origin(image)->trampolines;
    if (arena.size)
        return trampoline_frame_at(arena.size, address % TRAMPOLINE_ARENA_SIZE % arena.stride);
    const struct compilation *found = image_compilation(image, address);
    return found && bytes_start_with((struct bytes){found->name, found->name_length},
                                     TRAMPOLINE_NAME_PREFIX)
               ? trampoline_frame_at(found->size, address - found->start)
               : TRAMPOLINE_UNKNOWN;
}

bool trampoline_unwind_rule(struct image *image, code_address address, struct unwind_rule *rule)
{
    enum trampoline_frame frame = frame_at(image, address);
    if (frame == TRAMPOLINE_UNKNOWN || image_architecture(image).machine != EM_X86_64)
        return false;
    *rule = rule_for_small_frame(frame != TRAMPOLINE_NO_FRAME, frame == TRAMPOLINE_FRAME_POINTER);
    return true;
}
