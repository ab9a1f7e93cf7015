#include "record/events/grouping.h"

#include "record/plan.h"

#include <unistd.h>

// A member counts whenever its leader does. Readers expect it to describe the samples that stand
// for it, even if the leader takes them.
static void join_group(struct wanted_group *group)
{
    struct perf_event_attr *leader = &group->events[0].attribute;
    if (group->leader_reads_rest) {
        leader->sample_type |= PERF_SAMPLE_READ;
        leader->read_format |= PERF_FORMAT_GROUP | PERF_FORMAT_ID;
    }
    for (size_t i = 1; i < group->count; i++) {
        struct perf_event_attr *member = &group->events[i].attribute;
        member->disabled = member->enable_on_exec = false;
        if (!group->leader_reads_rest)
            continue;
        member->freq = member->sample_period = member->precise_ip = 0;
        member->sample_type = leader->sample_type;
        member->read_format = leader->read_format;
        member->sample_regs_user = leader->sample_regs_user;
        member->sample_stack_user = leader->sample_stack_user;
    }
}

// Each event works alone by now, but the processor may have too few counters for all at once.
static struct error *try_group(const struct wanted_group *group, int32_t thread, int32_t cpu)
{
    int descriptors[MAX_GROUP_SIZE];
    size_t count = 0;
    for (; count < group->count; count++) {
        descriptors[count] =
            open_event(&group->events[count].attribute, thread, cpu, count ? descriptors[0] : -1);
        if (descriptors[count] < 0)
            break;
    }
    for (size_t i = 0; i < count; i++)
        close(descriptors[i]);
    if (count == group->count)
        return NULL;
    if (count == 0 && group->events[0].attribute.inherit)
        return error_create("%s: before Linux 6.12, :S cannot follow new threads; leave it out, or "
                            "record with -t or -a",
                            group->text);
    return error_create("%s: this machine cannot count %s in that group; make the group smaller",
                        group->text, group->events[count].name);
}

struct error *form_group(struct wanted_group *group, int32_t thread, int32_t cpu)
{
    join_group(group);
    return group->count > 1 || group->leader_reads_rest ? try_group(group, thread, cpu) : NULL;
}
