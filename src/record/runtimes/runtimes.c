#include "record/runtimes/runtimes.h"

#include "base/file.h"
#include "base/text.h"
#include "format/jit/agent_dump.h"
#include "format/jit/runtime_flags.h"
#include "record/jit_files.h"
#include "record/refusal.h"
#include "record/runtimes/cleanup.h"
#include "record/runtimes/jvm.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    FIRST_PYTHON_WITH_NAMES = 12,
    BRIEF_RUN = 500 * MILLISECOND // a helper script that ends sooner is not worth a message
};

// A process that was seen to be a runtime. It is zeroed when it ends.
struct runtime_process {
    int32_t key; // the pid
    bool has_switches, has_our_agent;
    bool keeps_map, keeps_logs; // it would have written them without us
    bool has_folder;
    int folder; // in which node started
    bool is_python;
    unsigned python_release; // the 12 of 3.12
};

void runtimes_init(struct runtimes *runtimes, const struct record_request *request,
                   const struct target *target, record_warning *warn)
{
    // Under --exact the sampled run must be set up like the counted one.
    if (request->skips_runtime_setup || request->wants_exact || target->kind == TARGET_MACHINE)
        return;
    *runtimes = (struct runtimes){.target = target, .warn = warn, .agent = jvm_agent_path()};
    if (target->kind != TARGET_COMMAND)
        return;
    const char *node_options = environment_value(runtime_variables[RUNTIME_NODE]);
    buffer_add_format(&runtimes->given, "%s ", node_options ? node_options : "");
    join_words(&runtimes->given, &request->command);
    switches_set(&runtimes->switches, &request->command, runtimes->agent);
}

void runtimes_deinit(struct runtimes *runtimes)
{
    free(runtimes->agent);
    switches_deinit(&runtimes->switches);
    buffer_deinit(&runtimes->given);
    map_deinit(&runtimes->processes);
}

// A file of /proc/PID that lists strings, with `separator` after each. Empty if the process is
// gone.
static const char *read_list(struct buffer *text, int32_t pid, const char *name, char separator)
{
    read_text(text, "/proc/%d/%s", pid, name);
    vector_each(character, text)
        *character = (char)(*character ? *character : separator);
    return buffer_string(text);
}

static bool was_started_with(int32_t pid, const char *option)
{
    SCOPED_BUFFER struct buffer text = {0};
    return strstr(read_list(&text, pid, "cmdline", ' '), option) ||
           strstr(read_list(&text, pid, "environ", ' '), option);
}

// Its compiled methods may then leave a caller's frame pointer in place, and following that would
// pass over the caller unnoticed. False where the flag may have come from a file or a launcher.
static bool jvm_omits_frame_pointers(int32_t pid)
{
    SCOPED_BUFFER struct buffer text = {0};
    if (!*read_text(&text, "/proc/%d/environ", pid) ||
        !text_equals(path_base_name(read_text(&text, "/proc/%d/cmdline", pid)), "java"))
        return false;
    const char *arguments = read_list(&text, pid, "cmdline", ' ');
    return !strstr(arguments, " @") && !strstr(arguments, "-XX:VMOptionsFile") &&
           !strstr(arguments, "-XX:Flags") && !was_started_with(pid, JAVA_STACKS_FLAG);
}

static void attach(struct runtimes *runtimes, int32_t pid)
{
    SCOPED_BUFFER struct buffer text = {0};
    const char *maps = read_text(&text, "/proc/%d/maps", pid);
    struct live_process process = {pid};
    if (!strstr(maps, "/libjvm.so"))
        return;
    process_inspect(&process);
    SCOPED_FREE char *dump = string_format("/jit-%d.dump\n", process.inner_pid);
    if (strstr(maps, dump)) // some agent is at work already
        return root_deinit(&process.root);
    // SIGQUIT would make such a JVM print all its stacks.
    struct error *error = was_started_with(pid, "-XX:+DisableAttachMechanism")
                              ? error_create("it has -XX:+DisableAttachMechanism")
                              : jvm_attach(&process, runtimes->agent);
    root_deinit(&process.root);
    map_entry(&runtimes->processes, pid)->has_our_agent = !error;
    if (error)
        warn_format(runtimes->warn,
                    "cannot get Java's names from process %d: %s; start it with %s%s", pid,
                    error->message, runtimes->agent ? "-agentpath:" : JAVA_NAMES_FLAGS,
                    runtimes->agent ? runtimes->agent : "");
    else
        warn_format(runtimes->warn,
                    "loaded an agent into process %d for Java's names (--no-runtime-setup does "
                    "not)%s",
                    pid,
                    was_started_with(pid, JAVA_STACKS_FLAG)
                        ? ""
                        : "; for whole stacks, start it with " JAVA_STACKS_FLAG);
    error_destroy(error);
}

void runtimes_attach(struct runtimes *runtimes)
{
    if (!runtimes->target)
        return;
    vector_each(pid, &runtimes->target->processes)
        attach(runtimes, *pid);
}

// Gives whether the process has our switches, since a script on the way may have replaced them.
// What else its variable holds is added to `others`.
static bool has_our_switches(struct runtimes *runtimes, enum runtime runtime, int32_t pid,
                             struct buffer *others)
{
    const char *added = buffer_string(&runtimes->switches.added[runtime]);
    SCOPED_BUFFER struct buffer text = {0};
    const char *environment = read_list(&text, pid, "environ", '\n');
    if (!*added || !*environment)
        return *added;
    const char *setting = strstr(environment, runtime_variables[runtime]);
    const char *ours = setting ? strstr(setting, added) : NULL;
    if (!ours)
        return false;
    const char *after = ours + strlen(added);
    buffer_add_format(others, "%.*s %.*s ", (int)(ours - setting), setting,
                      (int)strcspn(after, "\n"), after);
    return true;
}

static void announce(struct runtimes *runtimes, enum runtime runtime)
{
    static const char *const languages[] = {
        [RUNTIME_NODE] = "JavaScript", [RUNTIME_JAVA] = "Java", [RUNTIME_PYTHON] = "Python"};
    if (!runtimes->is_announced[runtime])
        warn_format(runtimes->warn, "set %s to get %s's names%s (--no-runtime-setup does not)",
                    runtime_variables[runtime], languages[runtime],
                    runtime == RUNTIME_PYTHON ? ", which slows calls and limits recursion"
                                              : " and stacks");
    runtimes->is_announced[runtime] = true;
}

static struct runtime_process *note_runtime(struct runtimes *runtimes, enum runtime runtime,
                                            int32_t pid)
{
    struct runtime_process *known = map_entry(&runtimes->processes, pid);
    SCOPED_BUFFER struct buffer text = {0}, given = {0};
    known->has_switches = has_our_switches(runtimes, runtime, pid, &given);
    if (known->has_switches)
        announce(runtimes, runtime);
    buffer_add_string(&given, read_list(&text, pid, "cmdline", ' '));
    known->keeps_map = !known->has_switches || asks_for_map(buffer_string(&given));
    known->keeps_logs = !known->has_switches || asks_for_node_log(buffer_string(&given));
    return known;
}

static void note_node(struct runtimes *runtimes, int32_t pid)
{
    struct runtime_process *known = note_runtime(runtimes, RUNTIME_NODE, pid);
    SCOPED_FREE char *folder = string_format("/proc/%d/cwd", pid);
    if (!known->has_folder)
        known->has_folder = (known->folder = open(folder, O_PATH | O_CLOEXEC)) >= 0;
}

static void note_java(struct runtimes *runtimes, struct live_process *process)
{
    struct runtime_process *known = note_runtime(runtimes, RUNTIME_JAVA, process->key);
    known->has_our_agent |=
        known->has_switches &&
        strstr(buffer_string(&runtimes->switches.added[RUNTIME_JAVA]), "-agentpath:");
    if (!known->has_our_agent)
        return;
    process->is_given_up = true; // the dump has all code, so none need be read from memory
    process_inspect(process);
    SCOPED_FREE char *dump = string_format(AGENT_DUMP_PATH, process_own_pid(process));
    jit_files_follow_dump(process, dump);
}

static void note_python(struct runtimes *runtimes, int32_t pid, unsigned release)
{
    struct runtime_process *known = release < FIRST_PYTHON_WITH_NAMES
                                        ? map_entry(&runtimes->processes, pid)
                                        : note_runtime(runtimes, RUNTIME_PYTHON, pid);
    known->is_python = true;
    known->python_release = release;
}

void runtimes_note_mapping(struct runtimes *runtimes, struct live_process *process,
                           const char *path)
{
    const char *name = path_base_name(path);
    if (text_equals(name, "libjvm.so"))
        process->omits_frame_pointers = jvm_omits_frame_pointers(process->key);
    if (!runtimes->target)
        return;
    if (text_equals(name, "node") || text_equals(name, "nodejs"))
        note_node(runtimes, process->key);
    else if (text_equals(name, "libjvm.so"))
        note_java(runtimes, process);
    else if (text_starts_with(name, "python3."))
        note_python(runtimes, process->key, strtoul(name + strlen("python3."), NULL, 10));
    else if (is_jitdump_path(path) && map_find(&runtimes->processes, process->key))
        map_entry(&runtimes->processes, process->key)->is_python = false; // it needs no advice
}

void runtimes_note_fork(struct runtimes *runtimes, int32_t pid, int32_t parent_pid)
{
    const struct runtime_process *parent = map_find(&runtimes->processes, parent_pid);
    if (parent && parent->keeps_map)
        map_entry(&runtimes->processes, pid)->keeps_map = true;
}

static void advise_on_python(struct runtimes *runtimes, const struct runtime_process *known)
{
    if (runtimes->has_advised_on_python)
        return;
    runtimes->has_advised_on_python = true;
    if (known->python_release < FIRST_PYTHON_WITH_NAMES)
        warn_format(runtimes->warn,
                    "Python 3.%u cannot name its functions, so only the interpreter's are shown; "
                    "use 3.%d or later",
                    known->python_release, FIRST_PYTHON_WITH_NAMES);
    else
        warn_format(runtimes->warn,
                    "process %d did not name its Python functions; start it with `python -X perf`",
                    known->key);
}

static void clean_up_after_node(const struct runtime_process *known,
                                const struct live_process *process)
{
    // A process that ended before we saw its folder most likely had ours.
    SCOPED_CLOSE int own_folder = known->has_folder ? -1 : open(".", O_PATH | O_CLOEXEC);
    delete_node_logs(process, known->has_folder ? known->folder : own_folder);
}

void runtimes_end_process(struct runtimes *runtimes, const struct live_process *process)
{
    if (!runtimes->target)
        return;
    struct runtime_process unknown = {0}, *known = map_find(&runtimes->processes, process->key);
    known = known ? known : &unknown;
    if (known->has_our_agent)
        delete_agent_dump(process);

    // The map tells the runtime also where that is embedded, or has another name.
    enum runtime writer = writer_of_map(process);
    const char *given = buffer_string(&runtimes->given);
    const char *added =
        writer == RUNTIME_COUNT ? "" : buffer_string(&runtimes->switches.added[writer]);
    bool is_ours = writer == RUNTIME_NODE ? strstr(added, NODE_NAMES_FLAG) != NULL : *added;
    if (is_ours && !known->keeps_map && !asks_for_map(given))
        delete_map(process);
    if (is_ours && writer == RUNTIME_NODE && !known->keeps_logs && !asks_for_node_log(given))
        clean_up_after_node(known, process);

    if (known->is_python && writer == RUNTIME_COUNT &&
        monotonic_time() - process->started > BRIEF_RUN)
        advise_on_python(runtimes, known);
    if (known->has_folder)
        close(known->folder);
    *known = (struct runtime_process){known->key};
}
