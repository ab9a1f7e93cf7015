#include "analysis/why/findings/finding.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>

enum {
    FEWEST_SAMPLES = 15,
    ISSUE_WIDTH = 5, // instructions a cycle
    NEAR_USE = 5     // values away from its producer
};

static const double common_cycles_per_ns = 3.5;

struct finding *add_finding(struct evidence *evidence, const struct cause *cause,
                            uint32_t instruction, uint64_t samples)
{
    struct source_position position = evidence_position(evidence, instruction);
    return vector_push(&evidence->spot->findings,
                       (struct finding){
                           .code = cause->code,
                           .title = cause->title,
                           .samples = MINIMUM(samples, evidence->spot->cost.samples),
                           .address = evidence_instruction(evidence, instruction)->address,
                           .position = position.line ? position : evidence->spot->position,
                       });
}

const char *line_text(const struct evidence *evidence, struct source_position position)
{
    if (!position.file || !text_compare(position.file, evidence->spot->position.file))
        return say(evidence, "line %u", position.line);
    return say(evidence, "line %u of %s", position.line, path_base_name(position.file));
}

const char *access_subject(const struct evidence *evidence, const struct measured_access *access)
{
    const char *kind = access->facts.is_store ? access->facts.is_load ? "update" : "store" : "load";
    if (access->facts.name)
        return access->facts.name;
    if (access->facts.position.line)
        return say(evidence, "the %s on %s", kind, line_text(evidence, access->facts.position));
    return say(evidence, "the %s at 0x%" PRIx64, kind, access->facts.address);
}

const char *outer_loop_text(const struct evidence *evidence, uint32_t loop)
{
    const struct loop_report *report = &evidence->function->loops.items[loop];
    struct source_position at = report->called_from.line ? report->called_from : report->position;
    return at.line ? say(evidence, "the loop at %s", line_text(evidence, at))
                   : "the loop around it";
}

double measured_cycles(const struct evidence *evidence)
{
    double clock = evidence->machine->cycles_per_ns;
    if (!evidence->loop || !evidence->loop->costs->samples)
        return NAN;
    // Without inner loops and callees.
    double own = (double)evidence->own_samples /
                 (double)analysis_rank(evidence->analysis, evidence->loop->costs).samples;
    return evidence->progress.nanoseconds * own * (clock > 0 ? clock : common_cycles_per_ns);
}

double issue_cycles(const struct evidence *evidence)
{
    return MAXIMUM(evidence->path_length / ISSUE_WIDTH, 1);
}

double expected_cycles(const struct evidence *evidence)
{
    double chain = evidence->chains.count ? evidence->chains.items[0].cycles : 0;
    return MAXIMUM(issue_cycles(evidence), chain);
}

bool is_weighty(const struct evidence *evidence, uint64_t samples, double share)
{
    return samples >= FEWEST_SAMPLES &&
           (double)samples >= share * (double)evidence->spot->cost.samples;
}

uint64_t samples_on_users(const struct evidence *evidence, const id_list *producers)
{
    const struct value_graph *graph = evidence->values;
    SCOPED_FREE uint8_t *reach = allocate(graph->values.count, sizeof *reach);
    vector_each(id, &evidence->evolution.made) {
        const struct value *value = value_at(graph, *id);
        for (uint32_t i = 0; value->kind != VALUE_LOAD && i < value->input_count; i++)
            reach[*id] = MAXIMUM(reach[*id], reach[value->inputs[i]] - 1);
        each_merged(way, graph, value) reach[*id] =
            MAXIMUM(reach[*id], way->value < *id ? reach[way->value] : 0);
        if (value->kind != VALUE_ADDRESS && vector_contains(producers, value->instruction))
            reach[*id] = NEAR_USE + 1;
    }
    uint64_t samples = 0;
    vector_each(instruction, &evidence->instructions) {
        const struct instruction_values *values = &graph->instructions[*instruction];
        bool may_miss = values->loaded &&
                        evolution_of(&evidence->evolution, values->address) > EVOLUTION_AFFINE;
        if (!may_miss && (reach[values->result] || reach[values->address]) &&
            !vector_contains(producers, *instruction))
            samples += evidence->waited[*instruction];
    }
    return samples;
}

int percent_of_spot(const struct evidence *evidence, uint64_t samples)
{
    uint64_t all = evidence->spot->cost.samples;
    return (int)lround(100 * (double)MINIMUM(samples, all) / (double)all);
}

uint64_t cache_size(const struct evidence *evidence, unsigned level)
{
    static const uint64_t common[CACHE_LEVELS] = {48 << 10, 1 << 20, 32 << 20};
    const uint64_t *known = evidence->machine->cache_sizes;
    if (!known[0])
        return common[level];
    while (!known[level])
        level--;
    return known[level];
}

bool stores_each_result(const struct evidence *evidence, const struct chain *chain)
{
    vector_each(instruction, &evidence->instructions) {
        const struct instruction_values *values = &evidence->values->instructions[*instruction];
        if (vector_contains(&chain->steps, values->stored) &&
            evolution_of(&evidence->evolution, values->address) != EVOLUTION_INVARIANT)
            return true;
    }
    return false;
}
