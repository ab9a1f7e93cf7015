#include "format/jit/quirks.h"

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
