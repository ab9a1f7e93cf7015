// Adds exact counts to a counter's rows.
#include "ingest/callgrind/counting.h"

#include "profile/counting/counter_state.h"

static uint32_t source_of(struct counting *counting, const struct callgrind_scope *scope,
                          uint32_t event)
{
    struct sample thread = exact_counts_thread(scope);
    thread.event = counting->counts->events.items[event];
    return counter_thread(counting->counter, &counting->input->timeline, &thread)->source;
}

static void find_destinations(struct counting *counting)
{
    const struct callgrind_file *file = &counting->counts->file;
    struct destination *all = counting->destinations =
        arena_allocate(&counting->arena, file->scopes.count, sizeof *all);
    for (size_t id = 0; id < file->scopes.count; id++) {
        const struct callgrind_scope *scope = &file->scopes.items[id].key;
        const struct callgrind_scope *last = id ? &file->scopes.items[id - 1].key : NULL;
        if (last && last->pid == scope->pid && last->thread == scope->thread) {
            all[id] = all[id - 1];
        } else {
            all[id].sources =
                arena_allocate(&counting->arena, file->events.count, sizeof(uint32_t));
            for (uint32_t event = 0; event < file->events.count; event++)
                all[id].sources[event] = source_of(counting, scope, event);
            all[id].is_taken = all[id].sources[0] != NO_ID;
        }
        all[id].image = image_of(counting, scope->object);
    }
}

// The costs of consecutive positions that become one row for each event.
struct stretch {
    const struct destination *to;
    code_address start, end;
    uint64_t counts[CALLGRIND_MAX_EVENTS];
    id_list events; // those whose count is not zero
};

// Few rows would find an equal, so they are appended without a lookup. The counter is ours alone.
static void end_stretch(struct counting *counting, struct stretch *stretch)
{
    if (!stretch->events.count)
        return;
    struct place place = place_at(counting, stretch->to->image, stretch->start);
    vector_each(event, &stretch->events) {
        uint64_t count = stretch->counts[*event];
        vector_push(&counting->counter->rows, (struct row){{.offset = place.offset,
                                                            .image = place.image,
                                                            .source = stretch->to->sources[*event]},
                                                           {count, count}});
        stretch->counts[*event] = 0;
    }
    stretch->events.count = 0;
}

static code_address end_of_function(const struct counting *counting, uint32_t id,
                                    code_address address)
{
    struct image *image = image_set_get(counting->images, id);
    struct symbol function;
    return image_code_file(image) && image_find_function(image, address, &function)
               ? image_function_run_end(image, &function, address)
               : address + 1;
}

// A large program has a million instructions with counts, and naming each takes most of the time.
static void add_costs(struct counting *counting)
{
    const struct callgrind_file *file = &counting->counts->file;
    unsigned dimensions = counting->counter->request->dimensions;
    bool is_by_function = (dimensions & (FUNCTIONS_SUFFICE | BY_STACK)) == FUNCTIONS_SUFFICE &&
                          !counting->counts->is_second_run;
    if (!is_by_function)
        vector_reserve(&counting->counter->rows, counting->counter->rows.count + file->costs.count);
    struct stretch stretch = {0};
    vector_each(cost, &file->costs) {
        const struct callgrind_position *position = &file->positions.items[cost->position];
        const struct destination *to = &counting->destinations[position->scope];
        code_address address = position->address;
        if (!to->is_taken)
            continue;
        if (address < stretch.start || address >= stretch.end || to->image != stretch.to->image ||
            to->sources != stretch.to->sources) {
            end_stretch(counting, &stretch);
            stretch.to = to;
            stretch.start = address;
            stretch.end =
                is_by_function ? end_of_function(counting, to->image, address) : address + 1;
        }
        if (!stretch.counts[cost->event])
            vector_push(&stretch.events, cost->event);
        stretch.counts[cost->event] = saturating_add(stretch.counts[cost->event], cost->count);
    }
    end_stretch(counting, &stretch);
    vector_deinit(&stretch.events);
}

bool exact_counts_add(const struct input *input, const struct image_set *images,
                      struct counter *counter, struct notes *notes)
{
    const struct exact_counts *counts = input->counts;
    const struct callgrind_file *file = &counts->file;
    run_map *runs = counter_collected(counter, &branch_collector);
    if (counts->is_second_run && !filter_is_empty(&counter->request->filter)) {
        if (runs)
            notes_add(notes, NOTE_UNCOUNTED_CODE, 0,
                      "%s: its exact counts are of a whole run; to see them, do not filter by "
                      "time, thread, process or CPU",
                      input_name(input));
        return false;
    }
    struct counting counting = {
        .input = input, .counts = counts, .images = images, .counter = counter};
    find_destinations(&counting);
    add_costs(&counting);
    if (runs && file->has_addresses && !file->has_jumps)
        notes_add(notes, NOTE_UNCOUNTED_CODE, 0,
                  "%s: it has calls and no jumps; for those and for iterations, give Callgrind "
                  "--collect-jumps=yes",
                  input_name(input));
    if (runs && counts->branch_event != NO_ID)
        exact_counts_add_runs(&counting, counts->branch_event, runs);
    branch_probe_deinit(&counting.probe);
    arena_deinit(&counting.arena);
    return true;
}
