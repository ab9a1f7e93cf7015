#include "format/jit/v8_name.h"

#include "base/text.h"

#include <ctype.h>

// Interpreted, baseline, Maglev and optimised.
#define TIER_MARKS "~^+*"

static const char *find_tier(const char *name)
{
    static const char *const kinds[] = {"JS:", "LazyCompile:", "Function:", "Script:", "Eval:"};
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
        const char *mark = text_starts_with(name, kinds[i]) ? name + strlen(kinds[i]) : "";
        if (*mark && strchr(TIER_MARKS, *mark))
            return mark;
    }
    return NULL;
}

// Both a function's name and a path can hold spaces.
static const char *space_before_script(const char *text)
{
    const char *space = strstr(text, " file://");
    space = space ? space : strstr(text, " /");
    return space ? space : strrchr(text, ' ');
}

static struct bytes without_position(struct bytes text)
{
    for (int numbers = 0; numbers < 2; numbers++) {
        size_t length = text.size;
        while (length && isdigit(text.data[length - 1]))
            length--;
        if (length && length < text.size && text.data[length - 1] == ':')
            text.size = length - 1;
    }
    return text;
}

bool v8_name_parse(const char *name, struct v8_name *parts)
{
    const char *tier = find_tier(name);
    const char *space = tier ? space_before_script(tier) : NULL;
    if (!space)
        return false;
    struct bytes script = bytes_of_text(space + 1);
    *parts = (struct v8_name){.tier = tier,
                              .function = {(const uint8_t *)tier + 1, space - tier - 1},
                              .script = without_position(script)};
    return true;
}

char v8_tier_of(const char *name)
{
    const char *mark = name ? find_tier(name) : NULL;
    return (char)(mark ? *mark : 0);
}
