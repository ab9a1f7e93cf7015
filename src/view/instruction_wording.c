#include "view/instruction_wording.h"

#include "code/names/short_name.h"

#include <math.h>

enum {
    MOST_TARGETS_NAMED = 3,
    WIDEST_TARGET = 32
};

static void add_target_name(struct buffer *text, const struct function_analysis *analysis,
                            uint32_t location)
{
    const struct profile *profile = analysis->analyser->selection->profile;
    const struct location *target = &profile->locations.items[location];
    struct symbol symbol = profile->functions.items[target->function].symbol;
    const char *name = profile_function_name(profile, target->function);
    if (!name) {
        buffer_add_format(text, "0x%jx", (uintmax_t)target->address);
        return;
    }
    SCOPED(arena_deinit) struct arena arena = {0};
    name = shorten_name(name, WIDEST_TARGET, &arena);
    bool is_own =
        target->image == analysis->image_id && symbol.start == analysis_symbol(analysis)->start;
    if (!is_own || target->address == symbol.start)
        buffer_add_string(text, name);
    if (target->address != symbol.start)
        buffer_add_format(text, "+0x%jx", (uintmax_t)(target->address - symbol.start));
}

static void add_targets(struct buffer *text, const struct function_analysis *analysis,
                        const struct instruction_report *report)
{
    for (uint32_t i = 0; i < MINIMUM(report->target_count, MOST_TARGETS_NAMED); i++) {
        buffer_add_string(text, i ? ", " : "to ");
        add_target_name(text, analysis, report->targets[i].to);
        if (report->target_count > 1)
            buffer_add_format(text, " %.0f%%", instruction_target_percent(report, i));
    }
    if (report->target_count > MOST_TARGETS_NAMED)
        buffer_add_format(text, " and %u more", report->target_count - MOST_TARGETS_NAMED);
}

static void remark_on_branch(struct buffer *remark, const struct function_analysis *analysis,
                             const struct instruction_report *report)
{
    SCOPED_BUFFER struct buffer text = {0};
    if (report->target_count)
        add_targets(&text, analysis, report);
    else if (!isnan(report->taken_percent))
        buffer_add_format(&text, "taken %.1f%%", report->taken_percent);
    if (report->mispredicted_percent > 0)
        buffer_add_format(&text, "%s%.1f%% mispredicted", text.count ? ", " : "",
                          report->mispredicted_percent);
    if (!isnan(report->cycles))
        buffer_add_format(&text, "%s%.1f cycles", text.count ? ", " : "", report->cycles);
    buffer_add_string(remark, remark->count && text.count ? "; " : "");
    buffer_add(remark, text.items, text.count);
}

static void remark_on_accesses(struct buffer *remark, const struct access_summary *accesses)
{
    buffer_add_string(remark, remark->count ? "; " : "");
    if (accesses->timed_samples)
        buffer_add_format(remark, "%.0f cycles: ", access_mean_latency(accesses));
    add_access_levels(remark, accesses);
}

static void remark_on_data(struct buffer *remark, const struct function_analysis *analysis,
                           const struct instruction *instruction)
{
    const char *name =
        instruction_data_name(analysis, vector_index(&analysis->graph.instructions, instruction));
    // The instruction itself shows the symbol of a whole variable.
    if (name && (!instruction->has_reference || strpbrk(name, ".%[")))
        buffer_add_format(remark, "%s%s", remark->count ? "; " : "", name);
}

void add_instruction_remarks(struct buffer *remark, const struct function_analysis *analysis,
                             const struct instruction_report *report)
{
    remark_on_data(remark, analysis, report->instruction);
    if (report->accesses.samples)
        remark_on_accesses(remark, &report->accesses);
    if (report->executed || report->taken.count)
        remark_on_branch(remark, analysis, report);
}

static const char *levels_text(struct page *page, const struct access_summary *accesses)
{
    SCOPED_BUFFER struct buffer levels = {0};
    add_access_levels(&levels, accesses);
    return levels.count ? arena_string(&page->arena, buffer_string(&levels)) : NULL;
}

void access_columns(struct page *page, struct table *table, const struct access_summary *accesses)
{
    real_column(table, "latency", "Latency", access_mean_latency(accesses));
    text_column(table, "memory_levels", "Served by", levels_text(page, accesses),
                .need = NEED_HIGH);
}
