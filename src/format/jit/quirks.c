#include "format/jit/quirks.h"

#include "format/jit/runtime_flags.h"
#include "format/jit/trampoline.h"
#include "format/jit/v8_name.h"

struct jit_quirks jit_quirks_of(struct jitdump_dialect dialect, const char *name)
{
    char tier = v8_tier_of(name);
    struct jit_quirks quirks = {.is_interpreter_entry = tier == V8_INTERPRETED_TIER,
                                .has_bytecode_lines = tier == V8_BASELINE_TIER,
                                .loops_begin_at_statement = dialect.is_from_v8};
    if (tier == V8_INTERPRETED_TIER || tier == V8_BASELINE_TIER)
        quirks.why_no_lines =
            "V8 gives no lines for code that it has not optimised; the function's "
            "name says where it begins, and `hotloop calls` what it calls";
    return quirks;
}

bool add_name_without_tier(struct buffer *text, const char *name)
{
    struct v8_name parts;
    if (!v8_name_parse(name, &parts))
        return false;
    buffer_add(text, name, parts.tier - name);
    buffer_add_string(text, parts.tier + 1);
    return true;
}

bool jit_source_name(const char *name, struct bytes *function)
{
    struct v8_name parts;
    if (!v8_name_parse(name, &parts))
        return false;
    *function = parts.function;
    return true;
}

const char *jit_remedy_for_lines(struct bytes name)
{
    if (bytes_start_with(name, "JS:") || bytes_start_with(name, "Builtin:"))
        return "start node with " NODE_LINES_FLAG;
    return bytes_start_with(name, TRAMPOLINE_NAME_PREFIX) ? "Python names only its functions"
                                                          : NULL;
}

// .NET fails to write a block that it has only reserved for stubs, and then gives the dump up.
const char *jit_remedy_for_cut(struct bytes rest)
{
    static const char block[] = "ReportStubBlock";
    return memmem(rest.data, rest.size, block, strlen(block))
               ? "start .NET with DOTNET_PerfMapStubGranularity=2"
               : "let the program end by itself, so that it writes all of it";
}
