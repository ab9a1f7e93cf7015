// Which of several names for one address to show. The order is perf's, so that both agree.
#pragma once

#include "base/common.h"

#include <string.h>

struct alias {
    const char *name;
    size_t length;
    bool is_weak, is_global;
};

static inline size_t alias_underscores(struct alias alias)
{
    size_t count = 0;
    while (count < alias.length && alias.name[count] == '_')
        count++;
    return count;
}

// Positive if `a` is the better name, zero if there is nothing to choose.
static inline int alias_compare(struct alias a, struct alias b)
{
    if (a.is_weak != b.is_weak)
        return a.is_weak ? -1 : 1;
    if (a.is_global != b.is_global)
        return a.is_global ? 1 : -1;
    int order = COMPARE(alias_underscores(b), alias_underscores(a));
    return order ? order : COMPARE(a.length, b.length);
}
