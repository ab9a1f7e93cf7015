#include "query/cut_advice.h"

#include "base/text.h"
#include "code/go/table.h"
#include "isa/calling.h"
#include "query/runtime_advice.h"

static const struct explanation {
    const char *where;
    bool names_object;
    const char *rebuild;     // for code that the user may have built
    const char *with_copies; // where stack copies can be had
    const char *remedy;
} explanations[CUT_REASONS] = {
    [CUT_WITHOUT_FRAME_POINTER] = {.where = "in code without frame pointers",
                                   .names_object = true,
                                   .rebuild = "build with -fno-omit-frame-pointer (Rust: -C "
                                              "force-frame-pointers)",
                                   .with_copies = "record with --call-graph dwarf"},
    [CUT_AT_CHAIN_LIMIT] = {.where = "at the kernel's limit of depth",
                            .with_copies = "record with --call-graph dwarf,65528",
                            .remedy = "raise the sysctl kernel.perf_event_max_stack"},
    [CUT_AT_END_OF_COPY] = {.where = "where the copy of the stack ends",
                            .remedy = "record with a larger one, up to --call-graph dwarf,65528, "
                                      "or with frame pointers and --call-graph fp"},
    [CUT_AT_END_OF_LONGEST_COPY] = {.where = "where the kernel could copy no more of the stack",
                                    .remedy = "record with frame pointers and --call-graph fp"},
    [CUT_WITHOUT_RULE] = {.where = "in code whose unwind tables are missing or incomplete",
                          .names_object = true,
                          .rebuild = "build with -fasynchronous-unwind-tables"},
    [CUT_WITHOUT_FILE] = {.where = "in code whose file was not found", .names_object = true},
    [CUT_IN_OTHER_ARCHITECTURE] = {.where = "at once, since stack copies of this architecture are "
                                            "not unwound",
                                   .remedy = "record with frame pointers and --call-graph fp"},
    [CUT_AT_STACK_SWITCH] = {.where = "where the program switched stacks or no return address "
                                      "was found",
                             .names_object = true},
    [CUT_IN_PRECISE_SAMPLE] = {.where = "at once, since a precise event copies the stack some "
                                        "instructions after the sample",
                               .remedy = "record with an event that is not precise, such as "
                                         "-e cycles"},
    [CUT_IN_BRANCHES] = {.where = "where the processor's record of calls ends",
                         .remedy = "record with -g or --call-graph dwarf"},
    [CUT_BEFORE_USER] = {.where = "where the kernel was entered, since the user's part is not in "
                                  "the recording",
                         .remedy = "record with -g, and a larger buffer (-m)"},
    [CUT_IN_UNMAPPED] = {.where = "where the kernel was entered from code that is not mapped, as "
                                  "happens during every exec"},
    [CUT_NOT_RECORDED] = {.where = "at once, since their input was recorded without stacks",
                          .remedy = "leave that input out, or record it again with -g"},
    [CUT_IN_TRACE] = {.where = "in calls that were made before the trace began or in a gap of it, "
                               "and that did not return within it",
                      .remedy = "trace the program from its start"},
};

static const struct image_origin *origin_of_some_file(const struct profile *profile)
{
    vector_each(location, &profile->locations) {
        const struct image_origin *origin = image_origin(profile_image(profile, location->image));
        if (origin->kind == IMAGE_FILE)
            return origin;
    }
    return NULL;
}

bool can_unwind_copies(const struct selection *selection)
{
    const struct image_origin *origin = origin_of_some_file(selection->profile);
    return !origin ||
           (!origin->freebsd_file && (!origin->host->architecture.machine ||
                                      calling_convention_of(origin->host->architecture)));
}

static bool may_be_users_build(const struct image_origin *origin)
{
    const char *path = origin->path;
    return origin->kind == IMAGE_FILE && !text_starts_with(path, "/lib") &&
           !text_starts_with(path, "/bin/") &&
           (!text_starts_with(path, "/usr/") || text_starts_with(path, "/usr/local/"));
}

// The images of the outermost known frames of the stacks that were cut for one reason.
struct cut_images {
    struct cost all, in_users_builds, in_first;
    struct cost in_cgo; // cut where Go called C
    uint32_t first;     // the costliest
};

static struct cut_images find_cut_images(const struct selection *selection,
                                         const uint8_t *stack_cuts, enum cut_reason reason)
{
    const struct profile *profile = selection->profile;
    SCOPED_FREE uint32_t *outermost = reallocate(NULL, profile->stacks.count, sizeof *outermost);
    outermost[NO_CALLERS] = NO_ID;
    for (uint32_t id = NO_CALLERS + 1; id < profile->stacks.count; id++) {
        const struct stack *stack = &profile->stacks.items[id];
        bool is_outermost = outermost[stack->parent] == NO_ID &&
                            !image_is_marker(profile->locations.items[stack->location].image);
        outermost[id] = is_outermost ? stack->location : outermost[stack->parent];
    }
    SCOPED_FREE struct cost *costs = allocate(profile->images->images.count, sizeof *costs);
    struct cut_images images = {0};
    vector_each(tally, &profile->tallies) {
        if (stack_cuts[tally->callers] != reason + 1 || selection_series_of(selection, tally) != 0)
            continue;
        uint32_t id = outermost[tally->callers];
        const struct location *end = &profile->locations.items[id == NO_ID ? tally->location : id];
        cost_add(&costs[end->image], tally->cost);
        const char *name = profile->functions.items[end->function].symbol.raw_name;
        if (reason == CUT_AT_STACK_SWITCH && name && text_starts_with(name, "runtime.asmcgocall"))
            cost_add(&images.in_cgo, tally->cost);
    }
    for (uint32_t image = 0; image < profile->images->images.count; image++) {
        cost_add(&images.all, costs[image]);
        if (may_be_users_build(image_origin(profile_image(profile, image))))
            cost_add(&images.in_users_builds, costs[image]);
        if (cost_compare(costs[image], images.in_first) < 0) {
            images.in_first = costs[image];
            images.first = image;
        }
    }
    return images;
}

// A runtime's generated code has no unwind tables, so stack copies are no remedy. With its flag
// given, a few stacks are still cut in its stubs.
static void advise_on_runtime(const struct selection *selection, const struct cut_images *images,
                              struct explanation *explanation)
{
    const struct image_set *all = selection->profile->images;
    enum image_kind kind = image_set_origin(all, images->first)->kind;
    const char *advice = runtime_advice_for(all).for_stacks;
    if (!advice || (kind != IMAGE_GENERATED && kind != IMAGE_ANONYMOUS))
        return;
    explanation->rebuild = explanation->with_copies = NULL;
    explanation->remedy = cost_share(images->all, selection_total(selection)) > 0.1 ? advice : NULL;
}

void explain_cut(const struct selection *selection, const uint8_t *stack_cuts,
                 enum cut_reason reason, struct buffer *text)
{
    struct explanation explanation = explanations[reason];
    const struct event *event = selection->series.items[0].event;
    buffer_add_format(text, "%s", explanation.where);
    // The recorder follows frame pointers only beyond its copy.
    if (event->has_frame_pointers_too && reason == CUT_WITHOUT_FRAME_POINTER)
        explanation.with_copies = "record larger copies with --call-graph dwarf,65528";
    if (event->has_frame_pointers_too &&
        (reason == CUT_AT_END_OF_COPY || reason == CUT_AT_END_OF_LONGEST_COPY))
        explanation = (struct explanation){
            .names_object = true,
            .rebuild = explanations[CUT_WITHOUT_FRAME_POINTER].rebuild,
            .with_copies = reason == CUT_AT_END_OF_COPY
                               ? "record larger copies with --call-graph dwarf,65528"
                               : NULL};
    if (explanation.names_object) {
        struct cut_images images = find_cut_images(selection, stack_cuts, reason);
        struct image *first = profile_image(selection->profile, images.first);
        if (cost_share(images.in_first, images.all) > 0.5)
            buffer_add_format(text, " (%s%s)",
                              images.in_first.samples < images.all.samples ? "mostly " : "",
                              path_base_name(image_origin(first)->path));
        if (cost_share(images.in_users_builds, images.all) < 0.1)
            explanation.rebuild = NULL;
        // Go's frame pointers lead from the runtime's stack back to the goroutine's.
        if (reason == CUT_AT_STACK_SWITCH && event->has_stack_copies &&
            image_go_table(first)->function_count && image_architecture(first).is_64_bit)
            explanation.remedy =
                !event->has_frame_pointers_too
                    ? "a copy holds only one stack, so use `hotloop record` without --call-graph"
                : images.in_cgo.samples > images.all.samples / 10
                    ? "for those at runtime.asmcgocall, build the C code with "
                      "-fno-omit-frame-pointer"
                    : NULL;
        advise_on_runtime(selection, &images, &explanation);
    }
    const struct image_origin *file = origin_of_some_file(selection->profile);
    if (reason == CUT_AT_CHAIN_LIMIT && file && file->freebsd_file)
        explanation.remedy = "raise the tunable kern.hwpmc.callchaindepth";
    const char *remedies[] = {explanation.rebuild, explanation.remedy,
                              can_unwind_copies(selection) ? explanation.with_copies : NULL};
    const char *joint = "; ";
    for (size_t i = 0; i < ARRAY_LENGTH(remedies); i++) {
        if (remedies[i]) {
            buffer_add_format(text, "%s%s", joint, remedies[i]);
            joint = ", or ";
        }
    }
}
