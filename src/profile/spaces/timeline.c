#include "profile/spaces/timeline.h"

#include "base/sort.h"
#include "profile/spaces/process.h"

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
    if (process->space.parent && process->space.parent->parent)
        vector_push(&timeline->grandchildren, &process->space);
    begin_stage(&timeline->processes, change->pid,
                (struct stage){change->moment, .process = process});
    return process;
}

static void name_thread(struct timeline *timeline, const struct change *change, const char *name)
{
    begin_stage(&timeline->threads, change->tid, (struct stage){change->moment, .name = name});
}

static bool maps_kernel_image(const struct mapping *mapping, const struct image_set *images)
{
    return mapping->image != NO_ID &&
           image_set_origin(images, mapping->image)->kind == IMAGE_KERNEL;
}

// The kernel is always there, and beneath its modules, over which old recordings stretch it.
static void sink_kernel_images(struct address_space *space, const struct image_set *images)
{
    SCOPED_VECTOR __typeof__(space->mappings) listed = space->mappings;
    space->mappings = (__typeof__(listed)){0};
    for (size_t i = listed.count; i-- > 0;) {
        if (maps_kernel_image(&listed.items[i], images))
            vector_push(&space->mappings, listed.items[i])->since = 0;
    }
    vector_each(mapping, &listed) {
        if (!maps_kernel_image(mapping, images))
            vector_push(&space->mappings, *mapping);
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
        vector_push(&timeline->kernel.mappings, mapping);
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

    sink_kernel_images(&timeline->kernel, images);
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
    vector_each(line, &timeline->lines) {
        address_space_deinit(*line);
        free(*line);
    }
    vector_deinit(&timeline->lines);
    vector_deinit(&timeline->grandchildren);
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
