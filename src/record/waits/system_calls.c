#include "record/waits/system_calls.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/syscall.h>

// Calls that were added since Linux 5.1 have one number on all architectures.
enum {
    CALL_IO_URING_ENTER = 426,
    CALL_EPOLL_PWAIT2 = 441,
    CALL_FUTEX_WAITV = 449,
    CALL_FUTEX_WAIT = 455
};

// glibc's mutexes, and those that follow Drepper's "Futexes Are Tricky", sleep while their word is
// 2. Conditions, semaphores, joins and other locks all look alike.
static enum wait_kind wait_on_futex(const uint64_t *arguments)
{
    enum {
        LOCKED_WITH_WAITERS = 2
    };
    int operation = (int)arguments[1] & FUTEX_CMD_MASK;
    return operation == FUTEX_LOCK_PI ||
                   (operation == FUTEX_WAIT && (uint32_t)arguments[2] == LOCKED_WITH_WAITERS)
               ? WAIT_LOCK
               : WAIT_CONDITION;
}

enum wait_kind wait_in_system_call(uint64_t number, const uint64_t *arguments)
{
    // clang-format off
    switch (number) {
    case SYS_futex:
        return wait_on_futex(arguments);
    case SYS_fcntl:
        return (int)arguments[1] == F_SETLKW || (int)arguments[1] == F_OFD_SETLKW ? WAIT_LOCK
                                                                                  : WAIT_OTHER_CALL;
    case SYS_flock:
        return WAIT_LOCK;
    case CALL_FUTEX_WAIT: case CALL_FUTEX_WAITV:
        return WAIT_CONDITION;
    case SYS_nanosleep: case SYS_clock_nanosleep:
        return WAIT_SLEEP;
    case SYS_read: case SYS_readv: case SYS_pread64: case SYS_preadv: case SYS_preadv2:
    case SYS_recvfrom: case SYS_recvmsg: case SYS_recvmmsg: case SYS_msgrcv:
    case SYS_mq_timedreceive:
        return WAIT_READ;
    case SYS_write: case SYS_writev: case SYS_pwrite64: case SYS_pwritev: case SYS_pwritev2:
    case SYS_sendto: case SYS_sendmsg: case SYS_sendmmsg: case SYS_sendfile: case SYS_msgsnd:
    case SYS_mq_timedsend:
        return WAIT_WRITE;
    case SYS_ppoll: case SYS_pselect6: case SYS_epoll_pwait: case CALL_EPOLL_PWAIT2:
        return WAIT_POLL;
    case SYS_accept4:
        return WAIT_ACCEPT;
    case SYS_connect:
        return WAIT_CONNECT;
    case SYS_wait4: case SYS_waitid:
        return WAIT_CHILD;
    case SYS_rt_sigsuspend: case SYS_rt_sigtimedwait:
        return WAIT_SIGNAL;
    case SYS_fsync: case SYS_fdatasync: case SYS_sync: case SYS_syncfs: case SYS_msync:
        return WAIT_SYNC;
    case SYS_openat: case SYS_close: case SYS_statx: case SYS_getdents64: case SYS_unlinkat:
    case SYS_renameat2: case SYS_mkdirat: case SYS_ftruncate: case SYS_fallocate:
        return WAIT_FILE_SYSTEM;
    case SYS_io_getevents: case SYS_io_submit: case CALL_IO_URING_ENTER:
        return WAIT_ASYNC_IO;
    case SYS_munmap: case SYS_mprotect: case SYS_mremap: case SYS_madvise: case SYS_brk:
        return WAIT_MEMORY;
#ifdef __LP64__
    case SYS_semop: case SYS_semtimedop: return WAIT_CONDITION;
    case SYS_accept: return WAIT_ACCEPT;
    case SYS_newfstatat: return WAIT_FILE_SYSTEM;
    case SYS_mmap: return WAIT_MEMORY;
#endif
#ifdef __x86_64__
    case SYS_poll: case SYS_select: case SYS_epoll_wait: return WAIT_POLL;
    case SYS_vfork: return WAIT_CHILD;
    case SYS_pause: return WAIT_SIGNAL;
    case SYS_open: case SYS_stat: case SYS_unlink: case SYS_rename: case SYS_mkdir:
        return WAIT_FILE_SYSTEM;
#endif
    default:
        return WAIT_OTHER_CALL;
    }
    // clang-format on
}
