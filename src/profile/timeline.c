#include "profile/timeline.h"

#include "base/sort.h"
#include "profile/process.h"

#include <stdio.h>

static struct stage current_stage(const history_map *histories, int32_t id)
{
    const struct history *history = map_find(histories, id);
    return history ? *vector_last(&history->stages) : (struct stage){0};
}

static void begin_stage(history_map *histories, int32_t id, struct stage stage)
{
    struct history *history = map_entry(histories, id);
    vector_push(&history->stages, stage);
}

static struct process *begin_process(struct timeline *timeline, const struct change *change,
                                     const struct process *parent)
{
    struct process *process = process_create(parent, change->moment);
    begin_stage(&timeline->processes, change->pid,
                (struct stage){change->moment, .process = process});
    return process;
}

static void name_thread(struct timeline *timeline, const struct change *change, const char *name)
{
    begin_stage(&timeline->threads, change->tid, (struct stage){change->moment, .name = name});
}

// The kernel is always there, and beneath its modules, over which old recordings stretch it.
static void map_kernel(struct address_space *space, struct mapping mapping,
                       const struct image_set *images)
{
    vector_push(&space->mappings, mapping);
    if (mapping.image != NO_ID && image_set_origin(images, mapping.image)->kind == IMAGE_KERNEL) {
        struct mapping *all = space->mappings.items;
        memmove(all + 1, all, (space->mappings.count - 1) * sizeof *all);
        mapping.since = 0;
        all[0] = mapping;
    }
}

static void apply_map(struct timeline *timeline, const struct change *change,
                      const struct image_set *images)
{
    struct mapping mapping = change->mapping;
    mapping.since = change->moment;
    if (mapping.start >= mapping.end)
        return;
    if (change->kind == CHANGE_MAP_KERNEL) {
        map_kernel(&timeline->kernel, mapping, images);
        return;
    }
    struct process *process = current_stage(&timeline->processes, change->pid).process;
    if (!process)
        process = begin_process(timeline, change, NULL);
    if (change->is_executable)
        process_map_code(process, mapping, images);
    else
        vector_push(&process->space.mappings, mapping);
}

static void apply(struct timeline *timeline, const struct change *change,
                  const struct image_set *images)
{
    switch (change->kind) {
    case CHANGE_MAP:
    case CHANGE_MAP_KERNEL: apply_map(timeline, change, images); break;
    case CHANGE_FORK:
        if (change->pid != change->parent_pid)
            begin_process(timeline, change,
                          current_stage(&timeline->processes, change->parent_pid).process);
        name_thread(timeline, change, current_stage(&timeline->threads, change->parent_tid).name);
        break;
    case CHANGE_EXEC:
        begin_process(timeline, change, NULL);
        name_thread(timeline, change, change->name);
        break;
    case CHANGE_RENAME: name_thread(timeline, change, change->name); break;
    }
}

void timeline_replay(struct timeline *timeline, const struct image_set *images)
{
    size_t count = timeline->changes.count;
    SCOPED_FREE struct sort_item *order = reallocate(NULL, count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct sort_item){timeline->changes.items[i].moment, i};
    sort_by_key(order, count);
    for (size_t i = 0; i < count; i++)
        apply(timeline, &timeline->changes.items[order[i].index], images);
    vector_deinit(&timeline->changes);

    address_space_index(&timeline->kernel);
    vector_each(history, &timeline->processes) {
        vector_each(stage, &history->stages)
            address_space_index(&stage->process->space);
    }
}

void timeline_deinit(struct timeline *timeline)
{
    vector_each(history, &timeline->processes) {
        vector_each(stage, &history->stages)
            process_destroy(stage->process);
        vector_deinit(&history->stages);
    }
    vector_each(history, &timeline->threads)
        vector_deinit(&history->stages);
    map_deinit(&timeline->processes);
    map_deinit(&timeline->threads);
    vector_deinit(&timeline->changes);
    address_space_deinit(&timeline->kernel);
}

// The stage at a moment, zeroed if there is none. Narrows the state's moments to its lifetime.
static struct stage stage_at(const history_map *histories, int32_t id, uint64_t moment,
                             struct thread_state *state)
{
    const struct history *history = map_find(histories, id);
    if (!history)
        return (struct stage){0};
    const struct stage *stages = history->stages.items;
    size_t begun = count_up_to(stages, history->stages.count, since, moment);
    if (begun < history->stages.count)
        state->last_moment = MINIMUM(state->last_moment, stages[begun].since - 1);
    if (begun == 0)
        return (struct stage){0};
    state->first_moment = MAXIMUM(state->first_moment, stages[begun - 1].since);
    return stages[begun - 1];
}

struct thread_state timeline_thread(const struct timeline *timeline, int32_t pid, int32_t tid,
                                    uint64_t moment)
{
    static const struct address_space nothing_mapped;
    struct thread_state state = {.last_moment = UINT64_MAX};
    struct stage named = stage_at(&timeline->threads, tid, moment, &state);
    if (timeline->has_process_names) {
        struct stage shared = stage_at(&timeline->threads, pid, moment, &state);
        named = !named.name || shared.since > named.since ? shared : named;
    }
    const struct process *process = stage_at(&timeline->processes, pid, moment, &state).process;
    state.name = named.name;
    state.space = process ? &process->space : &nothing_mapped;
    return state;
}

const char *made_up_thread_name(int32_t tid, struct string_pool *strings)
{
    char name[sizeof ":-2147483648"];
    snprintf(name, sizeof name, ":%d", tid);
    return tid == 0 ? "swapper" : string_pool_add_string(strings, name);
}
