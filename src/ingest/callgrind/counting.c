// Adds exact counts to a counter's rows, and to its runs as a trace would.
#include "code/flow/branch_probe.h"
#include "ingest/callgrind/counts.h"
#include "profile/counting/branch_collector.h"
#include "profile/counting/counter_state.h"

// Where the costs of a scope go.
struct destination {
    uint32_t image;
    bool is_taken;
    uint32_t *sources; // for each event
};

struct counting {
    const struct input *input;
    const struct exact_counts *counts;
    const struct image_set *images;
    struct counter *counter;
    struct destination *destinations; // for each scope
    struct arena arena;
    struct branch_probe probe;
};

static uint32_t image_of(const struct counting *counting, const char *object)
{
    __auto_type known = map_find(&counting->counts->images, object);
    if (!known)
        return IMAGE_ID_UNMAPPED;
    struct image *image = image_set_get(counting->images, known->image);
    image_load(image);
    // Without the file, the addresses of counts cannot be matched with the offsets of samples.
    return counting->counts->is_second_run && !image_code_file(image) ? IMAGE_ID_UNMAPPED
                                                                      : known->image;
}

static struct place place_at(const struct counting *counting, uint32_t image, code_address address)
{
    return (struct place){image_offset_of(image_set_get(counting->images, image), address), image};
}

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

// The sums for one instruction, of which the file may have many lines.
struct counted_instruction {
    struct counted_address {
        code_address address;
        uint64_t image;
    } key;
    uint64_t count;
};

struct counted_branch {
    struct {
        struct counted_address to;
        uint64_t from; // an instruction
    } key;
    uint64_t count;
    enum branch_kind kind;
};

struct flow_counts {
    MAP(struct counted_instruction) instructions;
    MAP(struct counted_branch) branches;
};

// NO_ID for one that is left out.
static uint32_t instruction_at(const struct counting *counting, struct flow_counts *flow,
                               uint32_t id)
{
    const struct callgrind_position *position = &counting->counts->file.positions.items[id];
    const struct destination *to = &counting->destinations[position->scope];
    if (!to->is_taken || to->image == IMAGE_ID_UNMAPPED)
        return NO_ID;
    return map_intern(&flow->instructions, (struct counted_address){position->address, to->image});
}

static void sum_flow(const struct counting *counting, uint32_t event, struct flow_counts *flow)
{
    const struct callgrind_file *file = &counting->counts->file;
    vector_each(cost, &file->costs) {
        uint32_t id = cost->event == event ? instruction_at(counting, flow, cost->position) : NO_ID;
        if (id != NO_ID)
            flow->instructions.items[id].count += cost->count;
    }
    vector_each(branch, &file->branches) {
        __typeof__(flow->branches.items->key) key = {
            {branch->to, image_of(counting, branch->to_object)},
            instruction_at(counting, flow, branch->from)};
        if (key.from == NO_ID)
            continue;
        struct counted_branch *sum = map_entry(&flow->branches, key);
        sum->count += branch->count;
        sum->kind = branch->kind;
    }
}

// Callgrind's branches are not quite the processor's, so the instruction decides what they were:
//
//     rep stosb          jumps to itself for each byte, and is counted each time
//     call puts@plt      goes straight to puts, and is charged with the stub's instructions. The
//                        first time it goes to the dynamic linker as well
//     ja f.cold          is a call
//     ret                is a jump or a call, if it leads to no frame that Callgrind knows
//
// `branches` are all those of one instruction, the commonest first. Gives how many of them remain.
static size_t correct_branches(struct counting *counting, struct counted_instruction *from,
                               struct counted_branch *branches, size_t count)
{
    struct instruction instruction;
    if (!branch_probe_read(&counting->probe, image_set_get(counting->images, from->key.image),
                           from->key.address, &instruction))
        return count;
    enum branch_kind kind = branch_kind_of(&instruction);
    bool is_real = branch_is_call(kind) || branch_is_jump(kind);
    size_t kept = 0;
    uint64_t taken = 0;
    for (struct counted_branch *branch = branches; branch < branches + count; branch++) {
        code_address to = branch->key.to.address;
        bool is_near = branch->key.to.image == from->key.image;
        if (!is_real && is_near && to == from->key.address)
            from->count -= MINIMUM(from->count, branch->count);
        bool falls_through = kind == BRANCH_CONDITIONAL && is_near &&
                             to == from->key.address + instruction.length &&
                             to != instruction.target;
        if (!is_real || falls_through || (kept && instruction.has_target))
            continue;
        branch->kind = kind;
        taken += branch->count;
        branches[kept++] = *branch;
    }
    if (is_real && kind != BRANCH_CONDITIONAL)
        from->count = MINIMUM(from->count, taken);
    return kept;
}

static int compare_branches(const void *first, const void *second)
{
    const struct counted_branch *a = first, *b = second;
    if (a->key.from != b->key.from)
        return COMPARE(a->key.from, b->key.from);
    return a->count != b->count ? COMPARE(b->count, a->count)
                                : COMPARE(a->key.to.address, b->key.to.address);
}

// Each instruction is a run of its own. Without the jumps, runs would make every loop seem to
// have one iteration.
static void add_runs(struct counting *counting, uint32_t event, run_map *runs)
{
    struct flow_counts flow = {0};
    sum_flow(counting, event, &flow);
    vector_sort(&flow.branches, compare_branches);
    bool has_jumps = counting->counts->file.has_jumps;
    size_t next = 0;
    vector_each(from, &flow.instructions) {
        size_t first = next;
        while (next < flow.branches.count &&
               flow.branches.items[next].key.from == vector_index(&flow.instructions, from))
            next++;
        size_t count = next > first ? correct_branches(counting, from, &flow.branches.items[first],
                                                       next - first)
                                    : 0;
        struct place place = place_at(counting, from->key.image, from->key.address);
        const struct run_key run = {.from = place.offset,
                                    .from_image = place.image,
                                    .to_image = NO_ID,
                                    .run_length = has_jumps ? 0 : NO_RUN,
                                    .event = counting->counts->events.items[event]};
        for (size_t i = first; i < first + count && from->count; i++) {
            const struct counted_branch *branch = &flow.branches.items[i];
            struct place to = place_at(counting, branch->key.to.image, branch->key.to.address);
            struct run_key key = run;
            key.to = to.offset;
            key.to_image = to.image;
            key.kind = branch->kind;
            uint64_t taken = MINIMUM(branch->count, from->count);
            map_entry(runs, key)->tally.count += taken;
            from->count -= taken;
        }
        if (has_jumps && from->count)
            map_entry(runs, run)->tally.count += from->count;
    }
    map_deinit(&flow.instructions);
    map_deinit(&flow.branches);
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
        add_runs(&counting, counts->branch_event, runs);
    branch_probe_deinit(&counting.probe);
    arena_deinit(&counting.arena);
    return true;
}
