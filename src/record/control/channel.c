#include "record/control/channel.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

static struct error *bad_form(const char *text)
{
    return error_usage("--control takes fifo:CTL[,ACK] or fd:CTL[,ACK], not \"%s\"", text);
}

// For writing too, so that it neither waits for the other side nor ends when that closes it.
static struct error *open_fifo(const char *path, int *descriptor)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_create("%s: %s; make the FIFO for --control with `mkfifo`", path,
                            strerror(errno));
    if (!S_ISFIFO(status.st_mode))
        return error_create("%s is no FIFO; give --control one made with `mkfifo`", path);
    *descriptor = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    return *descriptor >= 0 ? NULL
                            : error_create("%s: %s; --control must both read and write it", path,
                                           strerror(errno));
}

static struct error *adopt_descriptor(const char *text, int wrong_mode, int *descriptor)
{
    const char *rest = text;
    uint64_t number = 0;
    struct stat status;
    if (!text_take_decimal(&rest, INT_MAX, &number) || *rest || fstat((int)number, &status) != 0 ||
        !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) ||
        (fcntl((int)number, F_GETFL) & O_ACCMODE) == wrong_mode)
        return error_create("descriptor %s is no pipe that is open for %s; open one for "
                            "--control, as with `exec 3<>FIFO`",
                            text, wrong_mode == O_WRONLY ? "reading" : "writing");
    *descriptor = (int)number;
    return NULL;
}

static bool are_one_pipe(int first, int second)
{
    struct stat a, b;
    return fstat(first, &a) == 0 && fstat(second, &b) == 0 && S_ISFIFO(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

struct error *control_channel_init(struct control_channel *channel, const char *text)
{
    *channel = (struct control_channel){-1, -1};
    if (!text)
        return NULL;
    bool has_paths = text_starts_with(text, "fifo:");
    if (!has_paths && !text_starts_with(text, "fd:"))
        return bad_form(text);
    const char *names = strchr(text, ':') + 1, *comma = strchrnul(names, ',');
    SCOPED_FREE char *first = string_copy(names, comma - names);
    if (!*first)
        return bad_form(text);
    TRY(has_paths ? open_fifo(first, &channel->commands)
                  : adopt_descriptor(first, O_WRONLY, &channel->commands));
    if (!*comma || !comma[1])
        return NULL;
    TRY(has_paths ? open_fifo(comma + 1, &channel->acknowledgements)
                  : adopt_descriptor(comma + 1, O_RDONLY, &channel->acknowledgements));
    return are_one_pipe(channel->commands, channel->acknowledgements)
               ? error_usage("--control would read its own answers; give it two different FIFOs")
               : NULL;
}

void control_channel_deinit(struct control_channel *channel)
{
    if (channel->acknowledgements != channel->commands) // a socket can be both
        close_variable(&channel->acknowledgements);
    close_variable(&channel->commands);
    buffer_deinit(&channel->received);
    buffer_deinit(&channel->line);
}

// An inherited descriptor shares its flags with its owner, so it cannot be made non-blocking.
static bool is_ready(int descriptor, short event)
{
    return descriptor >= 0 && poll(&(struct pollfd){descriptor, event}, 1, 0) > 0;
}

// perf takes a command without an ending once nothing follows it.
void control_channel_receive(struct control_channel *channel)
{
    struct buffer *received = &channel->received;
    if (channel->has_ended || !is_ready(channel->commands, POLLIN))
        return;
    vector_keep_if(byte, received, vector_index(received, byte) >= channel->taken);
    channel->taken = 0;
    char piece[PIPE_BUF];
    ssize_t size = read(channel->commands, piece, sizeof piece);
    channel->has_ended = size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR);
    bool is_endless = received->count >= sizeof piece;
    buffer_add(received, piece, MAXIMUM(size, 0));
    if (size < (ssize_t)sizeof piece || is_endless || !is_ready(channel->commands, POLLIN))
        buffer_add_char(received, '\n');
}

static struct control_command parse_command(const char *line)
{
    static const char *const verbs[CONTROL_UNKNOWN] = {
        [CONTROL_ENABLE] = "enable", [CONTROL_DISABLE] = "disable",
        [CONTROL_STOP] = "stop",     [CONTROL_LIST_EVENTS] = "evlist",
        [CONTROL_PING] = "ping",     [CONTROL_SNAPSHOT] = "snapshot"};
    size_t length = strcspn(line, " ");
    for (enum control_verb verb = 0; verb < CONTROL_UNKNOWN; verb++) {
        if (strlen(verbs[verb]) == length && text_starts_with(line, verbs[verb]))
            return (struct control_command){verb, line + length + strspn(line + length, " ")};
    }
    return (struct control_command){CONTROL_UNKNOWN, line};
}

bool control_channel_take(struct control_channel *channel, struct control_command *command)
{
    struct cursor rest =
        cursor_over(bytes_from(bytes_of_buffer(&channel->received), channel->taken), false);
    for (channel->line.count = 0; rest.left;) {
        char next = (char)cursor_u8(&rest);
        if (next && next != '\n' && next != '\r') {
            buffer_add_char(&channel->line, next);
            continue;
        }
        channel->taken = channel->received.count - rest.left;
        if (channel->line.count) {
            *command = parse_command(buffer_string(&channel->line));
            return true;
        }
    }
    return false;
}

// perf sends the NUL too, and its clients read five bytes.
void control_channel_acknowledge(struct control_channel *channel)
{
    static const char answer[] = "ack\n";
    if (is_ready(channel->acknowledgements, POLLOUT))
        file_write_all(channel->acknowledgements, answer, sizeof answer);
}
