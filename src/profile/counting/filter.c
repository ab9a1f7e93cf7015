#include "profile/counting/filter.h"

#include "base/text.h"

static bool takes_number(const range_list *ranges, int64_t number)
{
    vector_each(range, ranges) {
        if (number >= range->first && number <= range->last)
            return true;
    }
    return ranges->count == 0;
}

static bool takes_name(const struct sample_filter *filter, const char *name)
{
    // The kernel keeps only the start of a name, which users should not have to know.
    enum {
        KERNEL_NAME_LENGTH = 15
    };
    vector_each(wanted, &filter->thread_names) {
        if (text_matches(name, *wanted) ||
            (strlen(name) == KERNEL_NAME_LENGTH && text_starts_with(*wanted, name)))
            return true;
    }
    return filter->thread_names.count == 0;
}

bool filter_takes_thread(const struct sample_filter *filter, const struct sample *sample,
                         const char *thread_name)
{
    return takes_number(&filter->pids, sample->pid) && takes_number(&filter->tids, sample->tid) &&
           takes_number(&filter->cpus, sample->cpu) && takes_name(filter, thread_name);
}

bool filter_is_empty(const struct sample_filter *filter)
{
    return !filter->pids.count && !filter->tids.count && !filter->cpus.count &&
           !filter->thread_names.count && !filter->has_time_range;
}
