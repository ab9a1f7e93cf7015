#include "analysis/why/findings/finding.h"

#include <inttypes.h>
#include <math.h>

enum {
    FEWEST_SAMPLES = 15,
    ISSUE_WIDTH = 4 // instructions a cycle; recent processors manage more on simple code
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

const char *access_subject(const struct evidence *evidence, const struct measured_access *access)
{
    const char *kind = access->facts.is_store ? access->is_load ? "update" : "store" : "load";
    if (access->facts.name)
        return access->facts.name;
    if (access->facts.position.line)
        return say(evidence, "the %s on line %u", kind, access->facts.position.line);
    return say(evidence, "the %s at 0x%" PRIx64, kind, access->facts.address);
}

const char *outer_loop_text(const struct evidence *evidence, uint32_t loop)
{
    const struct loop_report *report = &evidence->function->loops.items[loop];
    uint32_t line = report->called_from.line ? report->called_from.line : report->position.line;
    return line ? say(evidence, "the loop at line %u", line) : "the loop around it";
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
