// Cost that a spot leads to in libraries and in the kernel.
#include "analysis/why/findings/finding.h"
#include "analysis/why/unsampled_kernel.h"
#include "base/text.h"
#include "code/names/short_name.h"
#include "query/positions.h"

#include <math.h>

enum {
    NAME_WIDTH = 48,
    LONGEST_SHORT_CALL = 100, // times the cost of the code around it
    SHORT_ITERATION_NS = 10000,
    FEWEST_FAULT_SAMPLES = 15,
    LEAST_FAULT_NS = 500 // to enter the kernel and clear a page; in a virtual machine it takes more
};

static const struct cause page_faults = {"page-faults", "Page faults"},
                          repeated_call = {"repeated-call", "Repeated call"};

// All that some instructions led to, and the one that led to the most of it.
struct outside_sum {
    uint64_t samples, of_kind[OUTSIDE_KINDS], in_user_mode;
    struct outside_key worst;
    uint64_t worst_samples;
};

static int compare_keys(struct outside_key a, struct outside_key b)
{
    return a.instruction != b.instruction ? COMPARE(a.instruction, b.instruction)
           : a.entered != b.entered       ? COMPARE(a.entered, b.entered)
                                          : COMPARE(a.through, b.through);
}

static void add_to(struct outside_sum *sum, const struct outside_cost *cost, uint64_t samples)
{
    sum->samples += samples;
    sum->in_user_mode += cost->in_user_mode;
    for (int kind = 0; kind < OUTSIDE_KINDS; kind++)
        sum->of_kind[kind] += cost->of_kind[kind];
    if (samples > sum->worst_samples ||
        (samples == sum->worst_samples && compare_keys(cost->key, sum->worst) < 0)) {
        sum->worst = cost->key;
        sum->worst_samples = samples;
    }
}

// NULL if it is NO_ID or unnamed.
static const char *function_text(const struct evidence *evidence, uint32_t function)
{
    const struct profile *profile = evidence->analysis->analyser->selection->profile;
    const char *name = function == NO_ID ? NULL : profile_function_name(profile, function);
    return name ? shorten_name(name, NAME_WIDTH, evidence->arena) : NULL;
}

// By the name that the call uses: `strlen`, and not the `__strlen_avx2` that it reaches.
static const char *callee_name(const struct evidence *evidence, struct outside_key call)
{
    const struct profile *profile = evidence->analysis->analyser->selection->profile;
    const struct instruction *instruction = evidence_instruction(evidence, call.instruction);
    struct symbol symbol = {0};
    if (call.through == NO_ID && (instruction->has_target || instruction->has_reference) &&
        image_find_name(evidence->analysis->image,
                        instruction->has_target ? instruction->target : instruction->reference,
                        &symbol) &&
        symbol.raw_name && symbol.raw_name[0] != '*' && strchr(symbol.raw_name, '@')) {
        const char *raw =
            arena_copy(evidence->arena, symbol.raw_name, strcspn(symbol.raw_name, "@"));
        return shorten_name(readable_name(raw, profile->strings), NAME_WIDTH, evidence->arena);
    }
    return function_text(evidence, call.entered);
}

// `cost` is a clause that says what the faults cost.
static void add_page_faults(struct evidence *evidence, struct outside_key worst, uint64_t samples,
                            const char *cost)
{
    const char *what = worst.entered == NO_ID ? NULL : callee_name(evidence, worst);
    vector_each(access, &evidence->accesses) {
        if (!what && vector_contains(&access->copies, worst.instruction))
            what = access_subject(evidence, access);
    }
    struct finding *finding = add_finding(evidence, &page_faults, worst.instruction, samples);
    finding->message = say(evidence, "%s touches memory for the first time, and %s.",
                           what ? what : "this code", cost);
    finding->remedy =
        "keep the memory and use it again, in place of giving it back and asking anew. If it is "
        "needed only once, ask for huge pages (madvise with MADV_HUGEPAGE).";
}

// Without samples of the kernel there is a count of the faults, which bounds their time from below.
static void find_counted_faults(struct evidence *evidence)
{
    const struct event *event = evidence->analysis->analyser->selection->series.items[0].event;
    SCOPED_MAP fault_sites sites = {0};
    list_unsampled_faults(evidence, &sites);
    struct outside_sum sum = {0};
    struct cost faults = {0}, own = evidence->spot->cost;
    vector_each(site, &sites) {
        add_to(&sum, &(struct outside_cost){.key = site->key}, site->cost.period);
        cost_add(&faults, site->cost);
    }
    if (faults.samples < FEWEST_FAULT_SAMPLES || !faults.period || !own.period ||
        !event_tells_time(event))
        return;
    double fault_time = (double)faults.period * LEAST_FAULT_NS;
    double share = fault_time / (fault_time + event_nanoseconds(event, own.samples, own.period));
    double unit = pow(10, floor(log10((double)faults.period)) - 1); // two digits are known
    if (share >= 0.3)
        add_page_faults(
            evidence, sum.worst, own.samples,
            say(evidence,
                "causes about %s page faults. The kernel was not sampled, so their time is "
                "missing from the shares. It is probably at least %.0f%% of the real cost here",
                amount_text(evidence->arena, round((double)faults.period / unit) * unit),
                100 * share));
}

void find_page_faults(struct evidence *evidence)
{
    struct outside_sum sum = {0};
    vector_each(cost, &evidence->attributed->outside)
        add_to(&sum, cost, cost->of_kind[OUTSIDE_FAULT]);
    if (is_weighty(evidence, sum.samples, 0.3))
        add_page_faults(evidence, sum.worst, sum.samples,
                        say(evidence, "the kernel spends %d%% of the cost on providing the pages",
                            percent_of_spot(evidence, sum.samples)));
    else
        find_counted_faults(evidence);
}

// The result of these depends on nothing but their arguments, and what those point at.
static bool is_pure(const char *name)
{
    static const char *const names[] = {"strlen", "strnlen", "wcslen", "strcmp", "strchr", "strstr",
                                        "getenv", "atoi",    "pow",    "powf",   "exp",    "expf",
                                        "log",    "logf",    "sin",    "sinf",   "cos",    "cosf"};
    return TEXT_FITS_ANY(name, text_equals, names);
}

// Going by the registers for arguments that the code sets just before the call.
static bool has_invariant_arguments(const struct evidence *evidence, uint32_t call)
{
    const uint64_t arguments = register_bit(REGISTER_RDI) | register_bit(REGISTER_RSI) |
                               register_bit(FIRST_VECTOR_REGISTER) |
                               register_bit(FIRST_VECTOR_REGISTER + 1);
    const struct flow_graph *graph = &evidence->analysis->graph;
    uint64_t seen = 0;
    for (uint32_t i = call; evidence->values && i-- > 0 &&
                            graph->steps[i].block == graph->steps[call].block &&
                            graph->instructions.items[i].flow != FLOW_CALL;) {
        uint64_t written = evidence->values->operands[i].writes & arguments & ~seen;
        if (written &&
            evolution_of(&evidence->evolution, evidence->values->instructions[i].result) !=
                EVOLUTION_INVARIANT)
            return false;
        seen |= written;
    }
    return seen;
}

// A loop that calls often has samples of its own. One that hands a library all its work has none.
static bool are_calls_short(const struct evidence *evidence, const struct outside_sum *sum)
{
    bool enters_kernel = 2 * sum->of_kind[OUTSIDE_KERNEL] >= sum->samples;
    uint64_t around = evidence->own_samples + (enters_kernel ? sum->in_user_mode : 0);
    return around * LONGEST_SHORT_CALL >= sum->samples ||
           evidence->progress.nanoseconds < SHORT_ITERATION_NS;
}

// Then the time is likely the first load's, and not the call's.
static bool compares_distant_data(const struct evidence *evidence, const char *name)
{
    if (!name || !text_ends_with(name, "cmp"))
        return false;
    vector_each(access, &evidence->accesses) {
        if (access->facts.pattern >= PATTERN_SCATTERED &&
            access->facts.span > cache_size(evidence, 1))
            return true;
    }
    return false;
}

static void add_repeated_call(struct evidence *evidence, const struct outside_sum *sum)
{
    const char *name = evidence->spot->callee, *detail = "";
    const char *remedy = "call it less often: move it out of the loop, remember its results, or do "
                         "the simple cases in line.";
    if (name && is_pure(name) && sum->worst.through == NO_ID &&
        has_invariant_arguments(evidence, sum->worst.instruction)) {
        detail = " Its arguments are the same each time.";
        remedy = say(evidence, "call %s once before the loop, unless the loop changes its result.",
                     name);
    } else if (4 * sum->of_kind[OUTSIDE_ALLOCATION] >= sum->samples &&
               2 * sum->of_kind[OUTSIDE_KERNEL] < sum->samples) {
        detail = say(evidence, " Allocating and freeing memory is %d%%.",
                     percent_of_spot(evidence, sum->of_kind[OUTSIDE_ALLOCATION]));
        remedy =
            "allocate once, outside the loop, and use the memory again. Look for copies that could "
            "be references, and for containers that could reserve their size.";
    } else if (!are_calls_short(evidence, sum) || compares_distant_data(evidence, name)) {
        return;
    } else if (2 * sum->of_kind[OUTSIDE_KERNEL] >= sum->samples) {
        detail = " Most of that is in system calls.";
        remedy =
            "enter the kernel less often: gather the work in a buffer, and pass on much at a time.";
    }
    struct finding *finding =
        add_finding(evidence, &repeated_call, sum->worst.instruction, sum->samples);
    finding->remedy = remedy;
    bool has_others = sum->worst_samples < sum->samples * 9 / 10;
    finding->message =
        say(evidence, "%d%% of the cost is in %s%s, which the loop calls%s.%s",
            percent_of_spot(evidence, sum->samples), name ? name : "a library function",
            has_others ? " and other library functions" : "",
            sum->worst.through == NO_ID
                ? ""
                : say(evidence, " through %s",
                      function_text(evidence, sum->worst.through) ?: "another function"),
            detail);
}

void find_repeated_call(struct evidence *evidence)
{
    struct outside_sum sum = {0};
    vector_each(cost, &evidence->attributed->outside) {
        enum flow flow = evidence_instruction(evidence, cost->key.instruction)->flow;
        if (flow == FLOW_CALL || flow == FLOW_SYSTEM_CALL || cost->key.entered != NO_ID)
            add_to(&sum, cost, cost->samples - cost->of_kind[OUTSIDE_FAULT]);
    }
    if (sum.samples)
        evidence->spot->callee = callee_name(evidence, sum.worst);
    if (!evidence->loop || !is_weighty(evidence, sum.samples, 0.4))
        return;
    // Faults that were only counted leave their samples in the call, such as a memset.
    vector_each(finding, &evidence->spot->findings) {
        if (finding->code == page_faults.code && finding->samples == evidence->spot->cost.samples)
            return;
    }
    if (10 * sum.of_kind[OUTSIDE_LOCK_WAIT] < sum.samples) {
        add_repeated_call(evidence, &sum);
        return;
    }
    struct finding *finding =
        add_finding(evidence, &contention_cause, sum.worst.instruction, sum.samples);
    finding->message = say(evidence,
                           "%d%% of the cost is in taking and releasing a lock, and %d%% on the "
                           "path for when another thread has it.",
                           percent_of_spot(evidence, sum.samples),
                           percent_of_spot(evidence, sum.of_kind[OUTSIDE_LOCK_WAIT]));
    finding->remedy = "give each thread data of its own and combine it afterwards, split the lock, "
                      "or do more work each time that it is held.";
}
