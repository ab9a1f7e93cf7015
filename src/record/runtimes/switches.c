#include "record/runtimes/switches.h"

#include "base/text.h"
#include "format/jit/runtime_flags.h"

#include <stdlib.h>
#include <unistd.h>

const char *const runtime_variables[RUNTIME_COUNT] = {[RUNTIME_NODE] = "NODE_OPTIONS",
                                                      [RUNTIME_JAVA] = "JAVA_TOOL_OPTIONS",
                                                      [RUNTIME_PYTHON] = "PYTHONPERFSUPPORT"};

const char *join_words(struct buffer *text, const string_list *command)
{
    vector_each(word, command)
        buffer_add_format(text, "%s ", *word);
    return buffer_string(text);
}

bool asks_for_map(const char *words)
{
    return strstr(words, "perf-basic-prof") || strstr(words, "perf_basic_prof") ||
           strstr(words, "X perf ") || strstr(words, "Xperf ");
}

bool asks_for_node_log(const char *words)
{
    // V8 has dozens of flags that start so. A script's own may too, and then a log is left behind.
    static const char *const starts[] = {"--perf-", "--perf_", "--prof", "--log"};
    return TEXT_FITS_ANY(words, text_contains, starts);
}

static void add(struct buffer *options, const char *option)
{
    buffer_add_format(options, "%s%s", options->count ? " " : "", option);
}

// NODE_LINES_FLAG is left to the user: it writes megabytes into the working folder of each process.
static void choose_for_node(struct buffer *options, const char *given)
{
    // With a perf map, node 24 opens a log in its working folder, or else logs to standard output.
    if (!asks_for_map(given) && access(".", W_OK) == 0)
        add(options, NODE_NAMES_FLAG);
    // Older releases abort if they get both.
    if (!strstr(given, "interpreted-frames-native-stack") && !strstr(given, "--jitless"))
        add(options, NODE_STACKS_FLAG);
}

static void choose_for_java(struct buffer *options, const char *given, const char *agent)
{
    if (!strstr(given, "PreserveFramePointer"))
        add(options, JAVA_STACKS_FLAG);
    if (!agent || strstr(given, path_base_name(agent)))
        return;
    SCOPED_FREE char *option =
        string_format(strpbrk(agent, " \t\n'") ? "\"-agentpath:%s\"" : "-agentpath:%s", agent);
    add(options, option);
}

void switches_set(struct switches *switches, const string_list *command, const char *agent)
{
    for (enum runtime runtime = 0; runtime < RUNTIME_COUNT; runtime++) {
        const char *old = environment_value(runtime_variables[runtime]);
        SCOPED_BUFFER struct buffer given = {0};
        buffer_add_format(&given, "%s ", old ? old : "");
        join_words(&given, command);
        struct buffer *added = &switches->added[runtime];
        if (runtime == RUNTIME_NODE)
            choose_for_node(added, buffer_string(&given));
        else if (runtime == RUNTIME_JAVA)
            choose_for_java(added, buffer_string(&given), agent);
        else if (!old)
            add(added, "1");
        if (!added->count)
            continue;
        // Of two options that disagree the later wins, so ours come first.
        SCOPED_FREE char *value =
            string_format("%s%s%s", buffer_string(added), old ? " " : "", old ? old : "");
        setenv(runtime_variables[runtime], value, true);
    }
}

void switches_deinit(struct switches *switches)
{
    for (enum runtime runtime = 0; runtime < RUNTIME_COUNT; runtime++)
        buffer_deinit(&switches->added[runtime]);
}
