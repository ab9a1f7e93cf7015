#include "cli/command.h"
#include "cli/session.h"
#include "export/script.h"
#include "query/caveats.h"

static void note_traces(const struct recording *recording, struct notes *notes)
{
    vector_each(input, &recording->inputs) {
        if ((*input)->trace)
            notes_add(notes, NOTE_UNLISTED_TRACE, 0,
                      "%s: script lists recorded samples, and nothing decoded from the trace; see "
                      "that with `hotloop branches` or `hotloop export --to trace`",
                      input_name(*input));
        if ((*input)->counts && !(*input)->chunks.count)
            notes_add(notes, NOTE_UNLISTED_TRACE, 0,
                      "%s: it has counts, and no samples to list; see them with `hotloop report`",
                      input_name(*input));
    }
}

static struct error *run_script(const struct options *options)
{
    if (options->format != FORMAT_TEXT)
        return error_usage("script prints only text; `hotloop export` has other formats, and "
                           "`hotloop report --format json` lists all notes");
    SCOPED_SESSION struct session session = {0};
    TRY(session_open(&session, options, BY_STACK_IF_ANY | BY_SAMPLE));
    // Samples without stacks are printed one to a line, with no need of inlining.
    session.open.selection.hides_inlining |= !session.open.profile.is_by_stack;
    render_script(&session.output, &session.open);
    TRY(output_finish(&session.output));
    note_traces(&session.open.recording, &session.page.notes);
    selection_add_notes(&session.open.selection, &session.page.notes);
    return session_print_notes(&session);
}

const struct command script_command = {
    .name = "script",
    .arguments = "[FILE...]",
    .summary = "every sample in time order, with its stack, as perf script prints it",
    .description = "For the tools that read the text of perf script. Without -e, all events are "
                   "printed. Addresses in stacks are those that objdump shows.",
    .examples =
        (const struct example[]){
            {"hotloop script > profile.txt", "for speedscope or the Firefox Profiler"},
            {"hotloop script --time +1,+1.1 --tid 4242", "one thread's tenth of a second"},
            {0},
        },
    .option_groups = GROUPS_OF_READING,
    .argument_kind = ARGUMENTS_ARE_INPUTS,
    .run = run_script,
};
