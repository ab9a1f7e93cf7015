// Counters as events. Sampling the whole system takes a counter on each CPU, and those are one
// event. Two on one CPU are two, even with one number: they differ in something that is not logged,
// such as counting only the user or only the kernel.
#include "ingest/pmclog/reader.h"

struct event_key {
    const char *name;
    uint32_t is_system_wide;
    uint32_t number; // a CPU, or how many of its counters had this name before
};

struct naming {
    struct input *input;
    struct catalog *catalog;
    MAP(struct {
        struct event_key key;
        uint32_t count;
    }) counters_on_cpu;
    MAP(struct {
        struct event_key key;
        uint32_t id;
    }) events;
    MAP(struct {
        const char *key;
        uint32_t count;
    }) events_with_name;
};

static void naming_deinit(struct naming *naming)
{
    map_deinit(&naming->counters_on_cpu);
    map_deinit(&naming->events);
    map_deinit(&naming->events_with_name);
}

static uint32_t add_event(struct naming *naming, const char *name,
                          const struct pmclog_counter *counter)
{
    uint32_t namesakes = ++map_entry(&naming->events_with_name, name)->count;
    SCOPED_FREE char *numbered = string_format("%s#%u", name, namesakes);
    struct event event = {.name = namesakes > 1 ? numbered : name,
                          .rate = counter->period,
                          .has_cpus = true,
                          .has_call_chains = counter->has_chains,
                          .last_input = naming->input->number};
    return event_list_add(&naming->catalog->events, event, &naming->catalog->strings);
}

static uint32_t event_of(struct naming *naming, const struct pmclog_counter *counter)
{
    struct catalog *catalog = naming->catalog;
    SCOPED_FREE char *number = string_format("pmc-0x%x", counter->event);
    struct event_key key = {.name = counter->name.size
                                        ? catalog_string(catalog, counter->name)
                                        : string_pool_add_string(&catalog->strings, number),
                            .is_system_wide = counter->is_system_wide,
                            .number = counter->cpu};
    key.number = map_entry(&naming->counters_on_cpu, key)->count++;
    size_t known = naming->events.count;
    __auto_type event = map_entry(&naming->events, key);
    if (naming->events.count > known)
        event->id = add_event(naming, key.name, counter);
    return event->id;
}

struct error *pmclog_add_events(struct input *input, struct catalog *catalog)
{
    struct pmclog_reader *reader = input->reader;
    SCOPED(naming_deinit) struct naming naming = {input, catalog};
    vector_each(counter, &reader->allocations) {
        const struct counter_use *use = map_find(&reader->counters, counter->id);
        if (use ? use->is_allocated : !counter->is_sampling)
            continue;
        *map_entry(&reader->counters, counter->id) =
            (struct counter_use){.key = counter->id,
                                 .event = event_of(&naming, counter),
                                 .period = MAXIMUM(counter->period, 1),
                                 .is_allocated = true,
                                 .has_chains = counter->has_chains,
                                 .has_joined_chains = counter->has_joined_chains};
    }

    // A counter that was allocated before the log was opened has only its samples in it.
    uint32_t unknown = NO_ID;
    vector_each(use, &reader->counters) {
        if (!use->is_allocated && unknown == NO_ID)
            unknown =
                add_event(&naming, "pmc-unknown", &(struct pmclog_counter){.has_chains = true});
        if (!use->is_allocated)
            *use = (struct counter_use){
                .key = use->key, .event = unknown, .period = 1, .has_chains = true};
        if (use->event == NO_ID)
            return too_many_events();
    }
    return reader->counters.count
               ? NULL
               : error_create("has no counter that takes samples; record with pmcstat -P or -S");
}
