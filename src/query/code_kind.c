#include "query/code_kind.h"

#include "base/text.h"
#include "format/wait.h"
#include "query/match.h"
#include "query/system_code.h"

enum code_kind image_code_kind(const struct profile *profile, uint32_t image)
{
    const struct image_origin *origin = image_set_origin(profile->images, image);
    if (text_equals(origin->path, WAITS_IMAGE))
        return CODE_WAITING;
    switch (origin->kind) {
    case IMAGE_KERNEL:
    case IMAGE_MODULE: return CODE_KERNEL;
    case IMAGE_GENERATED:
    case IMAGE_ANONYMOUS: return CODE_GENERATED;
    case IMAGE_UNMAPPED: return CODE_OTHER;
    case IMAGE_FILE:
    case IMAGE_VDSO: break;
    }
    return is_system_image(origin) || is_runtime_image(origin) ? CODE_LIBRARY : CODE_OWN;
}

// Of a named routine in the program's own file.
static bool is_part_of_library(const struct frames *frames, uint32_t routine)
{
    const char *name = routine_name(frames, routine);
    struct image *image = profile_image(frames->profile, routine_entry(frames, routine)->image);
    if (is_standard_function(image, name[0] == '<' ? name : name_without_return_type(name)) ||
        text_ends_with(name, "@plt"))
        return true;
    size_t first_inlined = frames->profile->functions.count;
    return routine >= first_inlined &&
           debug_scope_declaration(frames->inlined_scopes.items[routine - first_inlined]).is_system;
}

enum code_kind routine_code_kind(const struct frames *frames, uint32_t routine)
{
    const struct function *function = routine_entry(frames, routine);
    enum code_kind kind = image_code_kind(frames->profile, function->image);
    if (!function->symbol.raw_name)
        return kind;
    if (kind == CODE_WAITING && text_equals(function->symbol.raw_name, UNSAMPLED_RUNNING))
        return CODE_OTHER;
    return kind == CODE_OWN && is_part_of_library(frames, routine) ? CODE_LIBRARY : kind;
}

const char *code_kind_title(enum code_kind kind)
{
    static const char *const titles[CODE_KINDS] = {
        [CODE_OWN] = "Own code",  [CODE_LIBRARY] = "Libraries", [CODE_GENERATED] = "Generated code",
        [CODE_KERNEL] = "Kernel", [CODE_WAITING] = "Waiting",   [CODE_OTHER] = "Other"};
    return titles[kind];
}
