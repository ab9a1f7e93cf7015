#include "format/wait.h"

const char *wait_name(enum wait_kind kind)
{
    static const char *const names[WAIT_KINDS] = {
        [WAIT_UNSEEN] = "[waiting]",
        [WAIT_CPU] = "[waiting for a CPU]",
        [WAIT_LOCK] = "[waiting: lock]",
        [WAIT_CONDITION] = "[waiting: condition or lock]",
        [WAIT_SLEEP] = "[waiting: sleep]",
        [WAIT_READ] = "[waiting: read]",
        [WAIT_WRITE] = "[waiting: write]",
        [WAIT_POLL] = "[waiting: poll]",
        [WAIT_ACCEPT] = "[waiting: accept]",
        [WAIT_CONNECT] = "[waiting: connect]",
        [WAIT_CHILD] = "[waiting: child process]",
        [WAIT_SIGNAL] = "[waiting: signal]",
        [WAIT_SYNC] = "[waiting: fsync]",
        [WAIT_FILE_SYSTEM] = "[waiting: file system]",
        [WAIT_ASYNC_IO] = "[waiting: asynchronous I/O]",
        [WAIT_MEMORY] = "[waiting: memory mapping]",
        [WAIT_FAULT] = "[waiting: page fault or stopped]",
        [WAIT_OTHER_CALL] = "[waiting: other system call]",
    };
    return names[kind];
}
