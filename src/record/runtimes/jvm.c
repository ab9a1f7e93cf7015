// HotSpot takes requests on the socket /tmp/.java_pidPID, as jcmd sends them. It opens that socket
// when it gets SIGQUIT and finds the file /tmp/.attach_pidPID.
#include "record/runtimes/jvm.h"

#include "base/file.h"
#include "base/text.h"
#include "record/system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define AGENT_NAME "libhotloop-jvm.so"

enum {
    SOCKET_SECONDS = 5,
    ANSWER_SECONDS = 60,
    POLL_MICROSECONDS = 10000
};

char *jvm_agent_path(void)
{
    static const char *const folders[] = {"", "../lib/hotloop/"}; // as built, and as installed
    SCOPED_FREE char *program = realpath("/proc/self/exe", NULL);
    for (size_t i = 0; program && i < ARRAY_LENGTH(folders); i++) {
        SCOPED_FREE char *path =
            string_format("%.*s%s" AGENT_NAME, path_folder_length(program), program, folders[i]);
        SCOPED_FREE char *real = realpath(path, NULL);
        // A JVM would take either sign for the end of the path, and refuse to start.
        if (real && access(real, R_OK) == 0 && !strpbrk(real, "=\""))
            return string_duplicate(real);
    }
    return NULL;
}

// Anyone can make a socket in /tmp, so this checks whose it is.
static int connect_to(const struct live_process *process, int folder)
{
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/.java_pid%d",
             descriptor_path(folder).text, process->inner_pid);
    struct stat status;
    if (lstat(address.sun_path, &status) != 0 || !S_ISSOCK(status.st_mode))
        return -1;
    int channel = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval patience = {ANSWER_SECONDS};
    setsockopt(channel, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (connect(channel, (struct sockaddr *)&address, sizeof address) == 0 &&
        getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid == process->key)
        return channel;
    close_variable(&channel);
    return -1;
}

// Without this thread, as under -Xrs or early in its start, SIGQUIT would end the process.
static bool handles_quit(int32_t pid)
{
    SCOPED_VECTOR number_list threads = {0};
    SCOPED_BUFFER struct buffer name = {0};
    list_threads(pid, &threads);
    vector_each(tid, &threads) {
        if (text_equals(read_text(&name, "/proc/%d/task/%d/comm", pid, *tid), "Signal Dispatch\n"))
            return true;
    }
    return false;
}

static struct error *open_channel(const struct live_process *process, int folder, int *channel)
{
    if ((*channel = connect_to(process, folder)) >= 0)
        return NULL;
    if (!handles_quit(process->key))
        return error_create("it does not listen for tools");
    SCOPED_FREE char *request = string_format(".attach_pid%d", process->inner_pid);
    SCOPED_CLOSE int made = openat(folder, request, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (made < 0)
        return error_create("/tmp/%s: %s", request, strerror(errno));
    uint64_t deadline = monotonic_time() + (uint64_t)SOCKET_SECONDS * SECOND;
    bool is_asked = kill(process->key, SIGQUIT) == 0;
    while (is_asked && (*channel = connect_to(process, folder)) < 0 && monotonic_time() < deadline)
        usleep(POLL_MICROSECONDS);
    unlinkat(folder, request, 0);
    return *channel < 0 ? error_create("it does not answer") : NULL;
}

static struct error *load(const struct live_process *process, int folder, const char *agent)
{
    SCOPED_CLOSE int channel = -1;
    TRY(open_channel(process, folder, &channel));
    // The protocol's version, the command, the library, that its path is absolute, and no options.
    const char *const words[] = {"1", "load", agent, "true", ""};
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
        send(channel, words[i], strlen(words[i]) + 1, MSG_NOSIGNAL);
    char answer[256] = "";
    if (recv(channel, answer, sizeof answer - 1, MSG_WAITALL) <= 0)
        return error_create("it does not answer");
    // The command's status, and then the agent's, which Java 8 gives without the words.
    return text_starts_with(answer, "0\nreturn code: 0\n") || text_equals(answer, "0\n0\n")
               ? NULL
               : error_create("it would not load %s", agent);
}

// For a JVM that cannot see our files: one in a container, or another user's.
static struct error *load_copy(const struct live_process *process, int folder, const char *agent)
{
    SCOPED_FREE char *path = string_format("/tmp/.%d-" AGENT_NAME, process->inner_pid);
    const char *name = path_base_name(path);
    SCOPED_BUFFER struct buffer content = {0};
    SCOPED_CLOSE int copy = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0);
    bool is_copied = copy >= 0 && file_read(agent, &content) &&
                     file_write_all(copy, content.items, content.count) && fchmod(copy, 0444) == 0;
    struct error *error =
        is_copied ? load(process, folder, path) : error_create("%s: %s", path, strerror(errno));
    if (copy >= 0)
        unlinkat(folder, name, 0);
    return error;
}

struct error *jvm_attach(const struct live_process *process, const char *agent)
{
    if (!agent)
        return error_create("hotloop was installed without " AGENT_NAME);
    SCOPED_CLOSE int folder = root_open_folder(&process->root, "/tmp");
    if (folder < 0)
        return error_create("its /tmp: %s", strerror(errno));
    return process->root.is_foreign || process->owner != geteuid()
               ? load_copy(process, folder, agent)
               : load(process, folder, agent);
}
