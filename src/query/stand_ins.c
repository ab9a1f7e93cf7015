#include "query/stand_ins.h"

unsigned root_dimensions(enum stack_root root)
{
    static const unsigned dimensions[] = {[ROOT_NONE] = 0,
                                          [ROOT_THREAD_NAME] = BY_THREAD_NAME,
                                          [ROOT_PROCESS] = BY_THREAD_NAME | BY_PROCESS | BY_THREAD,
                                          [ROOT_THREAD] = BY_THREAD_NAME | BY_THREAD};
    return dimensions[root];
}

// These come after all recorded images, so the locations stay in order.
static uint32_t add_image(struct recording *recording, const char *path)
{
    struct image_set *images = &recording->catalog.images;
    struct image_origin origin = *image_set_origin(images, IMAGE_ID_UNMAPPED);
    origin.path = string_pool_add_string(&recording->catalog.strings, path);
    uint32_t image = image_set_add(images, &origin);
    image_load(image_set_get(images, image));
    return image;
}

static uint32_t add_location(struct profile *profile, uint32_t image, const char *name)
{
    uint32_t id = profile->locations.count;
    vector_push(
        &profile->locations,
        (struct location){.address = id, .image = image, .function = profile->functions.count});
    vector_push(&profile->functions, (struct function){{.start = id, .raw_name = name}, image});
    name_cache_append(profile->names, profile->functions.items);
    return id;
}

// A process or thread can have had several names. It goes by the one with most samples, and a
// process by one of its main thread's.
struct task {
    int64_t key;
    const struct context *namesake;
    uint64_t samples; // of that
};

typedef MAP(struct task) task_map;

static int32_t task_of(const struct context *context, enum stack_root root)
{
    return root == ROOT_PROCESS ? context->pid : context->tid;
}

static void choose_namesakes(task_map *tasks, const struct profile *profile, enum stack_root root)
{
    SCOPED_FREE uint64_t *samples = allocate(profile->contexts.count, sizeof *samples);
    vector_each(tally, &profile->tallies)
        samples[tally->context] += tally->cost.samples;
    vector_each(context, &profile->contexts) {
        struct task *task = map_entry(tasks, (int64_t)task_of(context, root));
        uint64_t own = samples[vector_index(&profile->contexts, context)];
        int order = !task->namesake
                        ? 1
                        : COMPARE(context->tid == task->key, task->namesake->tid == task->key);
        if (order > 0 || (order == 0 && own > task->samples))
            *task = (struct task){.key = task->key, .namesake = context, .samples = own};
    }
}

// A server's main thread may never have been sampled.
static const char *name_of_task(const struct task *task, const struct recording *recording)
{
    const char *name = task->namesake->tid == task->key ? task->namesake->thread_name : NULL;
    for (size_t i = 0; !name && i < recording->inputs.count; i++)
        name = timeline_thread(&recording->inputs.items[i]->timeline, (int32_t)task->key,
                               (int32_t)task->key, UINT64_MAX)
                   .name;
    return name ? name : task->namesake->thread_name;
}

static id_list add_roots(struct profile *profile, struct recording *recording, enum stack_root root)
{
    uint32_t image = add_image(recording, root == ROOT_PROCESS ? "[process]" : "[thread]");
    id_list of_contexts = {0};
    SCOPED_MAP task_map tasks = {0};
    if (root != ROOT_THREAD_NAME)
        choose_namesakes(&tasks, profile, root);
    SCOPED_MAP MAP(struct {
        const char *key;
        uint32_t location; // never zero, since others come first
    }) roots = {0};
    vector_each(context, &profile->contexts) {
        const char *name = context->thread_name;
        if (root != ROOT_THREAD_NAME) {
            int32_t id = task_of(context, root);
            SCOPED_FREE char *label =
                string_format("%s [%s %d]", name_of_task(map_entry(&tasks, (int64_t)id), recording),
                              root == ROOT_PROCESS ? "pid" : "tid", id);
            name = string_pool_add_string(profile->strings, label);
        }
        uint32_t *location = &map_entry(&roots, name)->location;
        *location = *location ? *location : add_location(profile, image, name);
        vector_push(&of_contexts, *location);
    }
    return of_contexts;
}

struct stand_ins profile_add_stand_ins(struct profile *profile, struct recording *recording,
                                       enum stack_root root)
{
    static const char hidden[] = "[hidden]";
    uint32_t image = add_image(recording, hidden);
    struct stand_ins added = {add_location(profile, image, hidden)};
    added.unselected = profile->locations.count;
    struct location unselected = *vector_last(&profile->locations);
    unselected.address++;
    vector_push(&profile->locations, unselected);
    if (root)
        added.roots = add_roots(profile, recording, root);
    return added;
}
