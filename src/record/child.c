#include "record/child.h"

#include "code/files/cache_layout.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static void detach(void)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
}

static void take_streams(const struct child_streams *streams)
{
    const int descriptors[] = {[STDIN_FILENO] = streams->input,
                               [STDOUT_FILENO] = streams->output,
                               [STDERR_FILENO] = streams->errors};
    for (int i = 0; i < (int)ARRAY_LENGTH(descriptors); i++) {
        if (descriptors[i] > 0)
            dup2(descriptors[i], i);
    }
    if (streams->is_detached)
        detach();
}

static _Noreturn void run_when_released(int channel, const string_list *command)
{
    char **words = allocate(command->count + 1, sizeof *words), go_ahead = 0;
    memcpy(words, command->items, command->count * sizeof *words);
    // perf sets this, and by it Mesa and some emulators know to write a map of their code.
    SCOPED_FREE char *cache = build_id_cache_path();
    if (cache)
        setenv("PERF_BUILDID_DIR", cache, true);
    if (read(channel, &go_ahead, 1) == 1) {
        execvp(words[0], words);
        send(channel, &errno, sizeof errno, MSG_NOSIGNAL);
    }
    _exit(EXIT_FAILURE);
}

struct error *child_init(struct child *child, const string_list *command,
                         const struct child_streams *streams)
{
    int ends[2];
    pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (pid < 0)
        return error_create("cannot start %s: %s", command->items[0], strerror(errno));
    close(ends[pid == 0 ? 0 : 1]);
    if (pid == 0) {
        take_streams(streams);
        run_when_released(ends[1], command);
    }
    // Were it ignored, as it may be by inheritance, the status would be thrown away.
    signal(SIGCHLD, SIG_DFL);
    *child =
        (struct child){.pid = pid, .channel = ends[0], .is_held = true, .name = command->items[0]};
    return NULL;
}

struct error *child_release(struct child *child)
{
    int cause = 0;
    send(child->channel, "", 1, MSG_NOSIGNAL);
    if (read(child->channel, &cause, sizeof cause) == sizeof cause)
        return error_create("%s: %s; check the command%s", child->name,
                            cause == ENOENT ? "command not found" : strerror(cause),
                            cause == ENOENT && !strchr(child->name, '/') &&
                                    access(child->name, X_OK) == 0
                                ? ", which needs ./ before it"
                                : "");
    close(child->channel);
    child->is_held = false;
    return NULL;
}

void child_check(struct child *child)
{
    int status = 0;
    if (!child->pid || waitpid(child->pid, &status, WNOHANG) <= 0)
        return;
    child->pid = 0;
    child->fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    child->exit_status =
        child->fatal_signal ? STATUS_OF_SIGNALS + child->fatal_signal : WEXITSTATUS(status);
}

void child_signal(const struct child *child, int signal_number)
{
    if (child->pid)
        kill(child->pid, signal_number);
}

void child_deinit(struct child *child)
{
    if (!child->is_held)
        return;
    close(child->channel);
    waitpid(child->pid, NULL, 0);
}
