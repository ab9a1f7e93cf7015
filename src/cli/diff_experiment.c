#include "cli/diff_experiment.h"

#include "analysis/diff/looks.h"
#include "base/text.h"
#include "cli/diff_gate.h"
#include "cli/scratch_recorder.h"
#include "view/diff.h"

#include <signal.h>
#include <wordexp.h>

enum {
    DEFAULT_TIME_LIMIT = 60, // seconds
    ROUNDS_TO_PLACE_CHANGE = 18,
    WARM_UP_PARTS = 10 // a first round that takes less of the limit only warms the caches
};

// Without a gate, an error of this share shows well enough that nothing changed.
static const double negligible_error = 0.01;

struct experiment {
    const struct options *options;
    struct scratch_recorder scratch;
    struct record_request request;
    struct experiment_side {
        const char *command; // as given
        string_list words, paths;
    } sides[2];
    size_t rounds, recordings;
    uint64_t start, limit;
    struct progress_bar bar;
    struct progress *progress;
    const char *estimate; // from the last look
};

static void experiment_deinit(struct experiment *experiment)
{
    progress_bar_erase(&experiment->bar);
    for (size_t side = 0; side < ARRAY_LENGTH(experiment->sides); side++) {
        vector_deinit(&experiment->sides[side].words);
        vector_deinit(&experiment->sides[side].paths);
    }
    scratch_deinit(&experiment->scratch);
}

// Whether it begins with an assignment, or with a word that only a shell knows.
static bool begins_with_shell_word(const char *command)
{
    static const char *const words[] = {".", ":", "command", "eval", "exec", "exit"};
    SCOPED_FREE char *first = string_copy(command, strcspn(command, " \t"));
    return strchr(first, '=') || TEXT_FITS_ANY(first, text_equals, words);
}

// A shell's own time would dilute the change, and its wait would count as the program's. So it is
// used only for a command that has more than words, quotes and wildcards.
static struct error *split_command(struct experiment_side *side, struct arena *arena)
{
    const char *command = side->command + strspn(side->command, " \t");
    if (!*command)
        return error_usage("--run needs two commands, and one is empty");
    wordexp_t split;
    if (!begins_with_shell_word(command) && !strpbrk(command, "$#!") &&
        wordexp(command, &split, WRDE_NOCMD) == 0) {
        for (size_t i = 0; i < split.we_wordc; i++)
            vector_push(&side->words, arena_string(arena, split.we_wordv[i]));
        wordfree(&split);
    }
    if (!side->words.count) {
        vector_push(&side->words, "/bin/sh");
        vector_push(&side->words, "-c");
        vector_push(&side->words, command);
    }
    return NULL;
}

// Only what will be compared is recorded, which disturbs the commands least.
static struct record_request plan_recording(const struct options *options)
{
    static const char *const waits[] = {OFF_CPU_EVENT, WALL_EVENT, IDLE_EVENT};
    const string_list *events = &options->selection.events;
    struct record_request request = options->record;
    request.wants_off_cpu = events->count && TEXT_FITS_ANY(events->items[0], text_equals, waits);
    if (!request.wants_off_cpu)
        request.events = *events;
    if (!request.wants_off_cpu && !options->wants_children &&
        !selection_request_needs_stacks(&options->selection))
        request.call_graph = "none";
    return request;
}

static struct error *prepare(struct experiment *experiment)
{
    const struct options *options = experiment->options;
    if (options->old_inputs.count || options->new_inputs.count)
        return error_usage("--run makes its own recordings, so it takes no --old or --new");
    if (options->arguments.count < 2 || options->arguments.count > 3)
        return error_usage("--run needs two commands, each in quotes, as in "
                           "`hotloop diff --run './old input' './new input'`");
    for (size_t side = 0; side < ARRAY_LENGTH(experiment->sides); side++) {
        experiment->sides[side].command = options->arguments.items[side];
        TRY(split_command(&experiment->sides[side], &experiment->scratch.arena));
    }
    experiment->request = plan_recording(options);
    experiment->limit =
        (uint64_t)SECOND * (options->time_limit ? options->time_limit : DEFAULT_TIME_LIMIT);
    experiment->progress = progress_bar_init(&experiment->bar);
    experiment->bar.pace.next = 0; // the first run may be a long wait
    experiment->start = monotonic_time();
    return NULL;
}

static void show_progress(struct experiment *experiment)
{
    SCOPED_FREE char *activity =
        string_format("Round %zu%s", experiment->rounds + 1, experiment->estimate);
    progress_show(experiment->progress, activity,
                  MINIMUM(monotonic_time() - experiment->start, experiment->limit),
                  experiment->limit);
}

static struct error *record_side(struct experiment *experiment, size_t number)
{
    struct experiment_side *side = &experiment->sides[number];
    struct record_request request = experiment->request;
    request.command = side->words;
    SCOPED_FREE char *name =
        string_format("%s-%zu.data", number ? "new" : "old", experiment->recordings++ / 2);
    show_progress(experiment);
    struct record_result result;
    TRY(scratch_record(&experiment->scratch, request, name, &result));
    side->paths.count = experiment->rounds;
    vector_push(&side->paths, result.path);
    if (result.left_work && !scratch_interruption())
        return error_create("`%s` ended while a process that it started was still at work, which "
                            "cannot be compared; have it wait for that",
                            side->command);
    if (!result.exit_status || scratch_interruption())
        return NULL;
    const char *complaint = scratch_last_complaint(&experiment->scratch);
    return error_create("`%s` ended with status %d%s%s; a failed run cannot be compared, so mend "
                        "it, or add `|| true`",
                        side->command, result.exit_status, *complaint ? " after saying: " : "",
                        complaint);
}

// The sides take turns to go first, so that neither gains from its place or from a steady drift. A
// round that is interrupted does not count.
static struct error *play_round(struct experiment *experiment)
{
    size_t first = experiment->rounds % 2;
    for (size_t turn = 0; turn < 2 && !scratch_interruption(); turn++)
        TRY(record_side(experiment, first ^ turn));
    experiment->rounds += !scratch_interruption();
    return NULL;
}

static struct error *look(struct experiment *experiment, struct diff_session *diff, double risk)
{
    const string_list *arguments = &experiment->options->arguments;
    SCOPED(diff_runs_deinit)
    struct diff_runs runs = {.old_count = experiment->rounds,
                             .symbol = arguments->count > 2 ? arguments->items[2] : NULL};
    for (size_t side = 0; side < ARRAY_LENGTH(experiment->sides); side++) {
        const string_list *paths = &experiment->sides[side].paths;
        assert(paths->items && paths->count >= experiment->rounds);
        for (size_t round = 0; round < experiment->rounds; round++)
            vector_push(&runs.paths, paths->items[round]);
    }
    return diff_session_open(diff, experiment->options, &runs,
                             (struct design){.is_paired = true, .risk = risk});
}

static bool is_clear(struct diff_session *diff)
{
    const struct compared *total = &diff->comparison.total;
    if (diff->options->fail_above.is_given)
        return diff_judge(diff).is_final;
    return total->is_significant || total->error <= negligible_error * total->difference.old;
}

// Rows have wider errors than the total, so it takes longer to tell where a change lies.
static bool wants_to_place_change(const struct experiment *experiment,
                                  const struct comparison *comparison)
{
    vector_each(row, &comparison->rows) {
        if (row->is_significant)
            return false;
    }
    return comparison->total.is_significant && !experiment->options->fail_above.is_given &&
           experiment->rounds < ROUNDS_TO_PLACE_CHANGE;
}

// Whether another round, as long as the last, would pass the limit.
static bool is_out_of_time(const struct experiment *experiment, uint64_t round_time)
{
    if (!experiment->options->time_limit && experiment->rounds < FEWEST_ROUNDS)
        return false;
    return monotonic_time() + round_time - experiment->start > experiment->limit;
}

static struct error *look_last(struct experiment *experiment, struct diff_session *diff)
{
    int interruption = scratch_interruption();
    if (interruption && (interruption != SIGINT || !experiment->rounds))
        return error_create("interrupted");
    TRY(look(experiment, diff, LAST_LOOK_RISK));
    if (!is_clear(diff))
        notes_add(&diff->page.notes, NOTE_TIME_LIMIT, 0,
                  "the runs ended after %s, before the answer was clear; %s",
                  page_count(&diff->page, experiment->rounds, "round"),
                  interruption                        ? "let them go on for longer"
                  : experiment->rounds == MOST_ROUNDS ? "give the commands more work"
                                                      : "raise --time-limit");
    return NULL;
}

static struct error *play_rounds(struct experiment *experiment, struct diff_session *diff)
{
    for (bool is_first = true;; is_first = false) {
        uint64_t start = monotonic_time();
        TRY(play_round(experiment));
        uint64_t round_time = monotonic_time() - start;
        if (is_first && round_time < experiment->limit / WARM_UP_PARTS)
            experiment->rounds = 0;
        if (scratch_interruption() || experiment->rounds == MOST_ROUNDS ||
            (experiment->rounds && is_out_of_time(experiment, round_time)))
            return look_last(experiment, diff);
        double risk = early_look_risk(experiment->rounds);
        if (risk == 0)
            continue;
        TRY(look(experiment, diff, risk));
        if (is_clear(diff) && !wants_to_place_change(experiment, &diff->comparison))
            return NULL;
        const char *change = format_change_with_error(&diff->page, &diff->comparison.total);
        experiment->estimate =
            change ? arena_format(&experiment->scratch.arena, ", so far %s", change) : "";
        diff_session_close(diff);
    }
}

struct error *run_experiment(struct diff_session *diff, const struct options *options)
{
    SCOPED(experiment_deinit)
    struct experiment experiment = {
        .options = options, .scratch = {.hides_output = true}, .estimate = ""};
    TRY(prepare(&experiment));
    TRY(play_rounds(&experiment, diff));
    arena_adopt(&diff->page.arena, &experiment.scratch.arena); // the paths name the runs
    return NULL;
}
