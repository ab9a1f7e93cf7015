#include "record/waits/blocked_thread.h"

#include "base/clock.h"
#include "base/file.h"
#include "record/system.h"
#include "record/waits/system_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    SMALLEST_PAGE = 4096,
    WORDS_OUTSIDE_CALL = 3,
    WORDS_IN_CALL = WORDS_OUTSIDE_CALL + SYSTEM_CALL_ARGUMENTS
};

// The stack may end anywhere, and a partial read is promised only in whole pieces.
static size_t copy_stack(int32_t tid, struct blocked_thread *thread)
{
    struct iovec pages[BLOCKED_STACK_COPY / SMALLEST_PAGE];
    uintptr_t at = thread->stack_pointer;
    for (size_t i = 0; i < ARRAY_LENGTH(pages); i++) {
        pages[i] = (struct iovec){(void *)at, SMALLEST_PAGE - at % SMALLEST_PAGE};
        at += pages[i].iov_len;
    }
    ssize_t size = process_vm_readv(tid, &(struct iovec){thread->stack, sizeof thread->stack}, 1,
                                    pages, ARRAY_LENGTH(pages), 0);
    return MAXIMUM(size, 0);
}

// The files of a thread that is ending belong to root.
static bool has_memory(int32_t pid, int32_t tid)
{
    SCOPED_BUFFER struct buffer text = {0};
    return strtoull(read_text(&text, "/proc/%d/task/%d/statm", pid, tid), NULL, 10) > 0;
}

// The file has "running", or else "NUMBER ARGUMENTS... SP PC". Outside a system call the number is
// -1 and there are no arguments.
enum look_result look_at_thread(int32_t pid, int32_t tid, struct blocked_thread *thread)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/task/%d/syscall", pid, tid);
    SCOPED_CLOSE int descriptor = open(text, O_RDONLY | O_CLOEXEC);
    thread->from = monotonic_time();
    ssize_t size = descriptor < 0 ? -1 : read(descriptor, text, sizeof text - 1);
    if (size < 0)
        return (errno == EACCES || errno == EPERM) && has_memory(pid, tid) ? LOOK_REFUSED
                                                                           : LOOK_GONE;
    text[size] = '\0';

    uint64_t words[WORDS_IN_CALL];
    size_t count = 0;
    for (char *rest = text, *end = NULL; count < WORDS_IN_CALL; count++, rest = end) {
        words[count] = strtoull(rest, &end, 0);
        if (end == rest)
            break;
    }
    if (count < WORDS_OUTSIDE_CALL)
        return LOOK_RUNNABLE;
    thread->stack_pointer = words[count - 2];
    thread->address = words[count - 1];
    if (!thread->stack_pointer || !thread->address)
        return LOOK_GONE;
    thread->stack_size = copy_stack(tid, thread);
    thread->until = monotonic_time();
    // A 32-bit process has other numbers for its calls.
    bool is_foreign = sizeof(void *) > 4 && thread->stack_pointer <= UINT32_MAX;
    thread->kind = count < WORDS_IN_CALL ? WAIT_FAULT
                   : is_foreign          ? WAIT_OTHER_CALL
                                         : wait_in_system_call(words[0], words + 1);
    return LOOK_BLOCKED;
}
