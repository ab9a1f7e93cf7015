#include "cli/diff_gate.h"

#include "base/text.h"
#include "query/caveats.h"
#include "view/diff.h"

#include <math.h>

// A JIT compiler's files can be cut short too, which costs names and no samples.
static bool is_about_an_input(const struct note *note, const struct recording *recording)
{
    vector_each(input, &recording->inputs) {
        if (text_starts_with(note->message, input_name(*input)))
            return true;
    }
    return false;
}

// Why a build's recordings lack some of the cost, or NULL.
static const char *find_gap(const struct open_profile *open)
{
    static const char *const of_samples[] = {NOTE_LOST_SAMPLES, NOTE_THROTTLED, NOTE_SIZE_LIMIT,
                                             NOTE_UNDECODED_TRACE};
    static const char *const of_files[] = {NOTE_TRUNCATED_FILE, NOTE_DAMAGED_FILE};
    vector_each(note, &open->profile.notes) {
        if (TEXT_FITS_ANY(note->code, text_equals, of_samples) ||
            (TEXT_FITS_ANY(note->code, text_equals, of_files) &&
             is_about_an_input(note, &open->recording)))
            return note->message;
    }
    if (selection_lacks_counts(&open->selection))
        return "some exact counts are withheld; compare time, or files that Callgrind wrote";
    // The reader's gaps in a trace are lost data; those met in counting only cut stacks.
    const struct note *gap = notes_find(&open->recording.catalog.notes, NOTE_TRACE_GAP);
    return gap ? gap->message : NULL;
}

// Cost can move to where no samples are taken, as into short threads. The kernel's account of the
// CPU time still has it, but tells nothing apart.
static bool can_check_cpu_time(const struct diff_session *diff)
{
    const struct options *options = diff->options;
    const struct selection *first = diff->counterparts.builds.items->selection;
    if (diff->subjects.count || options->selection.events.count || options->time_range ||
        !filter_is_empty(&options->filter) || !first->takes_all_images ||
        selection_request_needs_stacks(&options->selection))
        return false;
    for (size_t run = 0; run < design_run_count(&diff->comparison.request.design); run++) {
        if (!diff->cpu_times[run].period)
            return false;
    }
    vector_each(build, &diff->builds) {
        if (notes_find(&build->session.open.profile.notes, NOTE_UNSAMPLED_TIME))
            return true;
    }
    return false;
}

static const char *format_growth(struct page *page, double growth)
{
    return format_change(page, (struct difference){1, 1 + growth});
}

static const char *explain(struct diff_session *diff, struct gate gate, const char *subject)
{
    struct page *page = &diff->page;
    const struct design *design = &diff->comparison.request.design;
    double allowed = 100 * diff->options->fail_above.share;
    if (gate.verdict == GATE_PASSED)
        return NULL;
    if (gate.verdict == GATE_GREW) {
        const char *by = !isfinite(gate.growth) ? "from nothing"
                         : gate.growth >= LEAST_FACTOR - 1
                             ? format_growth(page, gate.growth)
                             : arena_format(&page->arena, "by %.1f%%", 100 * gate.growth);
        return arena_format(&page->arena, "%s grew %s, and --fail-above allows %g%%", subject, by,
                            allowed);
    }
    const char *remedy = design->is_paired ? "raise --time-limit"
                         : design_run_count(design) == 2
                             ? "single runs vary, so give several a side, or use --run"
                             : "give more runs, or use --run";
    return arena_format(&page->arena,
                        "cannot decide: the error leaves room for %s in %s, and --fail-above "
                        "allows %g%%; %s",
                        isfinite(gate.utmost) ? format_growth(page, gate.utmost) : "any growth",
                        subject, allowed, remedy);
}

static struct diff_verdict judge(struct diff_session *diff, const struct cost *costs,
                                 const char *subject)
{
    struct gate gate =
        gate_judge(costs, diff->comparison.request.design, diff->options->fail_above.share);
    return (struct diff_verdict){.verdict = gate.verdict,
                                 .is_final = gate.is_settled,
                                 .message = explain(diff, gate, subject)};
}

struct diff_verdict diff_judge(struct diff_session *diff)
{
    struct diff_verdict verdict = judge(diff, diff->comparison.run_costs, "the cost");
    if (verdict.verdict == GATE_PASSED && can_check_cpu_time(diff))
        verdict = judge(diff, diff->cpu_times, "the CPU time with its unsampled part");
    for (size_t build = 0; build < diff->builds.count; build++) {
        // What the new side lacks could only add to a growth.
        if (verdict.verdict == GATE_GREW && build >= diff->counterparts.old_count)
            break;
        const char *gap = find_gap(&diff->builds.items[build].session.open);
        if (gap)
            return (struct diff_verdict){
                .verdict = GATE_UNDECIDED,
                .is_final = true,
                .message = arena_format(&diff->page.arena, "cannot decide: %s", gap)};
    }
    return verdict;
}
