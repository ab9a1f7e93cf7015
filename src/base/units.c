#include "base/units.h"

#include "base/buffer.h"

const char *amount_text(struct arena *arena, double amount)
{
    if (!(amount >= 9.95 && amount < (double)INT64_MAX))
        return arena_format(arena, "%.*f", amount < 0.995 ? 2 : 1, amount);
    SCOPED_BUFFER struct buffer text = {0};
    buffer_add_grouped(&text, (uint64_t)(amount + 0.5));
    return arena_string(arena, buffer_string(&text));
}

// In the first unit that keeps it below `step`.
static const char *scaled_text(struct arena *arena, double amount, double step,
                               const char *const *units, size_t unit_count)
{
    size_t unit = 0;
    for (; unit + 1 < unit_count && amount >= step - 0.5; unit++)
        amount /= step;
    return arena_format(arena, "%s %s", amount_text(arena, amount), units[unit]);
}

const char *size_text(struct arena *arena, uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    const uint64_t most_spelt_out = 9999;
    if (bytes > most_spelt_out)
        return scaled_text(arena, (double)bytes, 1024, units, ARRAY_LENGTH(units));
    SCOPED_BUFFER struct buffer text = {0};
    buffer_add_count(&text, bytes, "byte");
    return arena_string(arena, buffer_string(&text));
}

const char *duration_text(struct arena *arena, double nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    return scaled_text(arena, nanoseconds, 1000, units, ARRAY_LENGTH(units));
}
