#include "record/exact/relay.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <isa-l/crc64.h>
#include <poll.h>
#include <unistd.h>

// False if the command ended first. What it wrote before that is still read.
static bool wait_for(const struct relay_thread *relay, int descriptor, short event)
{
    struct pollfd waits[] = {{descriptor, event}, {relay->stop, POLLIN}};
    bool is_output = relay->from == relay->pipe_end;
    while (poll(waits, is_output && event == POLLOUT ? 1 : 2, -1) < 0 && errno == EINTR)
        ;
    return is_output ? waits[0].revents : !waits[1].revents;
}

static bool pass_on(const struct relay_thread *relay, struct bytes piece)
{
    while (piece.size && relay->to >= 0) {
        ssize_t size = write(relay->to, piece.data, piece.size);
        if (size < 0 && (errno != EAGAIN || !wait_for(relay, relay->to, POLLOUT)))
            return false;
        piece = bytes_from(piece, MAXIMUM(size, 0));
    }
    return true;
}

// A child that the command leaves behind may write for ever, so only a pipe's worth is read after
// the end.
static bool has_drained(const struct relay_thread *relay, size_t *left, size_t size)
{
    if (poll(&(struct pollfd){relay->stop, POLLIN}, 1, 0) > 0)
        *left -= MINIMUM(*left, size);
    return !*left;
}

static void *copy_stream(void *context)
{
    struct relay_thread *relay = context;
    uint8_t piece[64 << 10];
    size_t left = 1 << 20;
    while (wait_for(relay, relay->from, POLLIN)) {
        ssize_t size = read(relay->from, piece, sizeof piece);
        if (size < 0 && errno == EAGAIN)
            continue;
        if (size <= 0)
            break;
        relay->checksum = crc64_ecma_refl(relay->checksum, piece, size);
        relay->has_failed |= relay->copy >= 0 && !file_write_all(relay->copy, piece, size);
        if (!pass_on(relay, (struct bytes){piece, size}) || has_drained(relay, &left, size))
            break;
    }
    close(relay->pipe_end);
    return NULL;
}

static struct error *make_pipe(int *ends)
{
    return pipe2(ends, O_CLOEXEC) == 0 ? NULL
                                       : error_create("cannot make a pipe: %s", strerror(errno));
}

static struct error *prepare_input(struct relay *relay)
{
    struct stat status;
    bool is_open = fstat(STDIN_FILENO, &status) == 0;
    if (!is_open || isatty(STDIN_FILENO)) {
        relay->streams.input = open("/dev/null", O_RDONLY | O_CLOEXEC);
        return NULL;
    }
    if (S_ISREG(status.st_mode)) {
        relay->file_start = relay->has_run ? lseek(STDIN_FILENO, relay->file_start, SEEK_SET)
                                           : lseek(STDIN_FILENO, 0, SEEK_CUR);
        return NULL;
    }
    if (relay->has_run)
        lseek(relay->kept_input, 0, SEEK_SET);
    else
        TRY(file_create_temporary(&relay->kept_input));
    int ends[2];
    TRY(make_pipe(ends));
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    relay->streams.input = ends[0];
    relay->input = (struct relay_thread){.from = relay->has_run ? relay->kept_input : STDIN_FILENO,
                                         .to = ends[1],
                                         .pipe_end = ends[1],
                                         .copy = relay->has_run ? -1 : relay->kept_input,
                                         .stop = relay->stop_ends[0]};
    return NULL;
}

struct error *relay_prepare(struct relay *relay)
{
    if (relay->input.has_failed)
        return error_create("there was no room to keep its input; set TMPDIR to another folder");
    relay->input = relay->output = (struct relay_thread){0};
    relay->streams = (struct child_streams){0};
    TRY(make_pipe(relay->stop_ends));
    TRY(prepare_input(relay));
    int ends[2];
    TRY(make_pipe(ends));
    relay->streams.output = ends[1];
    relay->output = (struct relay_thread){.from = ends[0],
                                          .to = relay->has_run ? -1 : STDOUT_FILENO,
                                          .pipe_end = ends[0],
                                          .copy = -1,
                                          .stop = relay->stop_ends[0]};
    relay->has_run = true;
    return NULL;
}

static void close_if_set(int *descriptor)
{
    if (*descriptor > 0)
        close(*descriptor);
    *descriptor = 0;
}

static void start_thread(struct relay_thread *relay)
{
    relay->is_running =
        relay->pipe_end && pthread_create(&relay->thread, NULL, copy_stream, relay) == 0;
    if (!relay->is_running)
        close_if_set(&relay->pipe_end);
}

void relay_start(struct relay *relay)
{
    close_if_set(&relay->streams.input);
    close_if_set(&relay->streams.output);
    start_thread(&relay->input);
    start_thread(&relay->output);
}

static void join_thread(struct relay_thread *relay)
{
    if (relay->is_running)
        pthread_join(relay->thread, NULL);
    relay->is_running = false;
}

uint64_t relay_finish(struct relay *relay)
{
    // Closing would not do: a child that is still held has a copy of this end.
    if (relay->stop_ends[1])
        file_write_all(relay->stop_ends[1], "", 1);
    join_thread(&relay->input);
    join_thread(&relay->output);
    close_if_set(&relay->stop_ends[0]);
    close_if_set(&relay->stop_ends[1]);
    return relay->output.checksum;
}

void relay_deinit(struct relay *relay)
{
    relay_finish(relay);
    close_if_set(&relay->kept_input);
}
