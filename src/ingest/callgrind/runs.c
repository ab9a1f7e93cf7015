// Turns the instructions and jumps that Callgrind counted into runs.
#include "ingest/callgrind/counting.h"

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
void exact_counts_add_runs(struct counting *counting, uint32_t event, run_map *runs)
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
