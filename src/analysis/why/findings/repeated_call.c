// A loop whose cost is in the libraries that it calls.
#include "analysis/why/findings/outside_work.h"
#include "base/text.h"
#include "query/system_code.h"

static const struct cause repeated_call = {"repeated-call", "Repeated call"};

enum {
    LONGEST_SHORT_CALL = 100, // times the cost of the code around it
    SHORT_ITERATION_NS = 10000
};

// The registers with the arguments of a function whose result depends on nothing but those, and
// what they point at. Zero for any other function.
static uint64_t arguments_if_pure(const char *name)
{
    static const char *const one_pointer[] = {"strlen", "wcslen", "getenv", "atoi"};
    static const char *const two_words[] = {"strnlen", "strcmp", "strchr", "strstr"};
    static const char *const one_number[] = {"exp", "expf", "log", "logf",
                                             "sin", "sinf", "cos", "cosf"};
    if (TEXT_FITS_ANY(name, text_equals, one_pointer))
        return register_bit(REGISTER_RDI);
    if (TEXT_FITS_ANY(name, text_equals, two_words))
        return register_bit(REGISTER_RDI) | register_bit(REGISTER_RSI);
    if (TEXT_FITS_ANY(name, text_equals, one_number))
        return register_bit(FIRST_VECTOR_REGISTER);
    if (text_equals(name, "pow") || text_equals(name, "powf"))
        return register_bit(FIRST_VECTOR_REGISTER) | register_bit(FIRST_VECTOR_REGISTER + 1);
    return 0;
}

static bool is_invariant(const struct evidence *evidence, uint32_t value)
{
    return value != NO_VALUE && evolution_of(&evidence->evolution, value) == EVOLUTION_INVARIANT;
}

// What a vector register holds is known only where the code sets it just before the call.
static bool has_invariant_arguments(const struct evidence *evidence, uint32_t call,
                                    uint64_t arguments)
{
    if (!evidence->values || !arguments)
        return false;
    const struct instruction_values *values = evidence->values->instructions;
    for (unsigned number = 1; number <= GENERAL_REGISTERS; number++) {
        if (is_invariant(evidence, values[call].before[number]))
            arguments &= ~register_bit(number);
    }
    const struct flow_graph *graph = &evidence->analysis->graph;
    for (uint32_t i = call; arguments && i-- > 0 &&
                            graph->steps[i].block == graph->steps[call].block &&
                            graph->instructions.items[i].flow != FLOW_CALL;) {
        uint64_t written = evidence->values->operands[i].writes & arguments;
        if (written && !is_invariant(evidence, values[i].result))
            return false;
        arguments &= ~written;
    }
    return !arguments;
}

static bool is_mostly_kernel(const struct outside_sum *sum)
{
    return 2 * sum->of_kind[OUTSIDE_KERNEL] >= sum->samples;
}

// A loop that calls often has samples of its own. One that hands a library or the kernel all its
// work has none, and cannot call less. A language's own routines do too little for that.
static bool are_calls_short(const struct evidence *evidence, const struct outside_sum *sum)
{
    const struct profile *profile = evidence->analysis->analyser->selection->profile;
    uint64_t around = evidence->own_samples + (is_mostly_kernel(sum) ? sum->in_user_mode : 0);
    if (around * LONGEST_SHORT_CALL >= sum->samples ||
        evidence->progress.nanoseconds < SHORT_ITERATION_NS)
        return true;
    return !is_mostly_kernel(sum) && sum->worst.entered != NO_ID &&
           is_language_library(image_set_origin(
               profile->images, profile->functions.items[sum->worst.entered].image));
}

static bool moves_bytes(const char *name)
{
    static const char *const names[] = {"memcpy", "memmove", "memset"};
    return name && TEXT_FITS_ANY(name, text_contains, names);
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
    const char *remedy = "call it less often, remember its results, do the simple cases in line, "
                         "or choose a data structure or a routine that does less.";
    if (name && sum->worst.through == NO_ID &&
        has_invariant_arguments(evidence, sum->worst.instruction, arguments_if_pure(name))) {
        detail = " Its arguments are the same each time.";
        remedy = say(evidence, "call %s once before the loop, unless the loop changes its result.",
                     name);
    } else if (4 * sum->of_kind[OUTSIDE_ALLOCATION] >= sum->samples && !is_mostly_kernel(sum)) {
        detail = say(evidence, " Allocating and freeing memory is %d%%.",
                     percent_of_spot(evidence, sum->of_kind[OUTSIDE_ALLOCATION]));
        remedy =
            "allocate once, outside the loop, and use the memory again. Look for copies that could "
            "be references, and for containers that could reserve their size.";
    } else if (moves_bytes(name)) {
        remedy =
            "move fewer bytes. Look for copies that could be references, for elements that are "
            "removed from the front of an array, and for more being cleared than is used.";
    } else if (!are_calls_short(evidence, sum) || compares_distant_data(evidence, name)) {
        return;
    } else if (is_mostly_kernel(sum)) {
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

// The way from a throw to its handler is no edge of the flow graph, so there may seem to be no
// loop.
static void add_throws(struct evidence *evidence, const struct outside_sum *sum)
{
    struct finding *finding =
        add_finding(evidence, &repeated_call, sum->worst.instruction, sum->samples);
    finding->message = say(evidence, "%d%% of the cost is in throwing exceptions.",
                           percent_of_spot(evidence, sum->of_kind[OUTSIDE_THROW]));
    finding->remedy = "test for the failures that are common, or report them with a return value.";
}

static bool is_openmp_runtime(const char *name)
{
    return name && (text_starts_with(name, "GOMP_") || text_starts_with(name, "__kmpc_"));
}

// The bodies of parallel regions are spots of their own, so what is left is mostly spinning.
static void add_openmp_overhead(struct evidence *evidence, const struct outside_sum *sum)
{
    struct finding *finding =
        add_finding(evidence, &contention_cause, sum->worst.instruction, sum->samples);
    finding->message =
        say(evidence, "%d%% of the cost is in %s, where OpenMP's threads wait for each other.",
            percent_of_spot(evidence, sum->samples), evidence->spot->callee);
    finding->remedy = "share the work out evenly, as schedule(dynamic) does, and let the threads "
                      "do more between the points where they meet.";
}

void find_repeated_call(struct evidence *evidence)
{
    struct outside_sum sum = {0};
    vector_each(cost, &evidence->attributed->outside) {
        enum flow flow = evidence_instruction(evidence, cost->key.instruction)->flow;
        if (flow == FLOW_CALL || flow == FLOW_SYSTEM_CALL || cost->key.entered != NO_ID)
            outside_sum_add(&sum, cost, cost->samples - cost->of_kind[OUTSIDE_FAULT]);
    }
    if (sum.samples)
        evidence->spot->callee = callee_name(evidence, sum.worst);
    const struct event *event = evidence->analysis->analyser->selection->series.items[0].event;
    if (event->times_waits || !is_weighty(evidence, sum.samples, 0.4))
        return;
    if (2 * sum.of_kind[OUTSIDE_THROW] >= sum.samples)
        return add_throws(evidence, &sum);
    if (is_openmp_runtime(evidence->spot->callee))
        return add_openmp_overhead(evidence, &sum);
    if (!evidence->loop)
        return;
    // Faults that were only counted leave their samples in the call, such as a memset.
    vector_each(finding, &evidence->spot->findings) {
        if (finding->code == page_fault_cause.code &&
            finding->samples == evidence->spot->cost.samples)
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
