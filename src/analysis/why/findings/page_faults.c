#include "analysis/why/findings/outside_work.h"
#include "analysis/why/unsampled_kernel.h"

#include <math.h>

const struct cause page_fault_cause = {"page-faults", "Page faults"};

enum {
    FEWEST_FAULT_SAMPLES = 15,
    LEAST_FAULT_NS = 500 // to enter the kernel and clear a page; in a virtual machine it takes more
};

// `cost` is a clause that says what the faults cost.
static void add_page_faults(struct evidence *evidence, struct outside_key worst, uint64_t samples,
                            const char *cost)
{
    const char *what = worst.entered == NO_ID ? NULL : callee_name(evidence, worst);
    vector_each(access, &evidence->accesses) {
        if (!what && vector_contains(&access->copies, worst.instruction))
            what = access_subject(evidence, access);
    }
    struct finding *finding = add_finding(evidence, &page_fault_cause, worst.instruction, samples);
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
        outside_sum_add(&sum, &(struct outside_cost){.key = site->key}, site->cost.period);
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
        outside_sum_add(&sum, cost, cost->of_kind[OUTSIDE_FAULT]);
    if (is_weighty(evidence, sum.samples, 0.3))
        add_page_faults(evidence, sum.worst, sum.samples,
                        say(evidence, "the kernel spends %d%% of the cost on providing the pages",
                            percent_of_spot(evidence, sum.samples)));
    else
        find_counted_faults(evidence);
}
