#include "cli/scratch_recorder.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP};
static struct sigaction earlier_actions[ARRAY_LENGTH(ending_signals)];
static volatile sig_atomic_t interruption, recorder_pid;

// What a terminal sends reaches the recorder without our help.
static void pass_on(int number, siginfo_t *info, void *context)
{
    (void)context;
    interruption = number;
    if (recorder_pid > 0 && info->si_pid)
        kill(recorder_pid, number);
}

static void catch_ending_signals(void)
{
    struct sigaction action = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < ARRAY_LENGTH(ending_signals); i++) {
        sigaction(ending_signals[i], NULL, &earlier_actions[i]);
        if (earlier_actions[i].sa_handler != SIG_IGN)
            sigaction(ending_signals[i], &action, NULL);
    }
}

static void restore_ending_signals(void)
{
    for (size_t i = 0; i < ARRAY_LENGTH(ending_signals); i++)
        sigaction(ending_signals[i], &earlier_actions[i], NULL);
}

int scratch_interruption(void)
{
    return interruption;
}

static const char *add_path(struct scratch_recorder *scratch, const char *name)
{
    return *vector_push(&scratch->paths,
                        arena_format(&scratch->arena, "%s/%s", scratch->folder, name));
}

static const char *log_path(const struct scratch_recorder *scratch)
{
    return scratch->paths.items[0];
}

static struct error *make_folder(struct scratch_recorder *scratch)
{
    SCOPED_FREE char *folder = NULL;
    TRY(folder_create_temporary(&folder));
    catch_ending_signals();
    scratch->folder = arena_string(&scratch->arena, folder);
    add_path(scratch, "log");
    return NULL;
}

static void redirect(int descriptor, const char *path, int flags)
{
    SCOPED_CLOSE int opened = open(path, flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
    dup2(opened, descriptor);
}

// What the recorder's process sends back. An error's message follows it.
struct recorder_reply {
    struct record_result result;
    bool is_usage_error;
};

static _Noreturn void run_recorder(const struct scratch_recorder *scratch,
                                   const struct record_request *request, int channel)
{
    restore_ending_signals();
    if (scratch->hides_output) {
        redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
        redirect(STDOUT_FILENO, "/dev/null", O_WRONLY);
        redirect(STDERR_FILENO, log_path(scratch), O_WRONLY | O_CREAT | O_TRUNC);
    }
    if (scratch->moves_output)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    struct recorder_reply reply = {0};
    struct error *error = record_on_console(request, scratch->hides_output, &reply.result);
    reply.is_usage_error = error && error->is_usage;
    file_write_all(channel, &reply, sizeof reply);
    if (error)
        file_write_all(channel, error->message, strlen(error->message));
    _exit(EXIT_SUCCESS);
}

static struct error *receive_reply(int channel, struct record_result *result)
{
    SCOPED_BUFFER struct buffer received = {0};
    char piece[256];
    for (ssize_t size; (size = read(channel, piece, sizeof piece)) > 0;)
        buffer_add(&received, piece, size);
    struct recorder_reply reply;
    if (received.count < sizeof reply)
        return error_create("the recorder was stopped before it had finished; run again");
    memcpy(&reply, received.items, sizeof reply);
    *result = reply.result; // the path is ours: a fork keeps addresses
    const char *message = buffer_string(&received) + sizeof reply;
    if (!*message)
        return NULL;
    return reply.is_usage_error ? error_usage("%s", message) : error_create("%s", message);
}

static struct error *record_in_child(const struct scratch_recorder *scratch,
                                     const struct record_request *request,
                                     struct record_result *result)
{
    int ends[2];
    pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0)
        return error_create("cannot start the recorder: %s", strerror(errno));
    if (pid == 0)
        run_recorder(scratch, request, ends[1]);
    recorder_pid = pid;
    close(ends[1]);
    struct error *error = receive_reply(ends[0], result);
    close(ends[0]);
    recorder_pid = 0;
    waitpid(pid, NULL, 0);
    return error;
}

struct error *scratch_record(struct scratch_recorder *scratch, struct record_request request,
                             const char *name, struct record_result *result)
{
    if (!scratch->folder)
        TRY(make_folder(scratch));
    request.output = add_path(scratch, name);
    return record_in_child(scratch, &request, result);
}

struct error *record_to_keep(const struct record_request *request, bool moves_output,
                             struct record_result *result)
{
    catch_ending_signals();
    struct error *error =
        record_in_child(&(struct scratch_recorder){.moves_output = moves_output}, request, result);
    restore_ending_signals();
    return error;
}

const char *scratch_last_complaint(struct scratch_recorder *scratch)
{
    SCOPED_BUFFER struct buffer log = {0};
    file_read(log_path(scratch), &log);
    while (log.count && log.items[log.count - 1] == '\n')
        log.count--;
    const char *text = buffer_string(&log), *last_break = strrchr(text, '\n');
    return arena_format(&scratch->arena, "%.200s", last_break ? last_break + 1 : text);
}

void scratch_remove(struct scratch_recorder *scratch)
{
    if (!scratch->folder)
        return;
    vector_each(path, &scratch->paths)
        unlink(*path);
    rmdir(scratch->folder);
    scratch->folder = NULL;
    scratch->paths.count = 0;
    restore_ending_signals();
}

void scratch_deinit(struct scratch_recorder *scratch)
{
    scratch_remove(scratch);
    vector_deinit(&scratch->paths);
    arena_deinit(&scratch->arena);
}
