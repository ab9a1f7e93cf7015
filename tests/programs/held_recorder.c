// Preloaded into the recorder. Once the file "started" exists, each seek of its main thread waits
// until some other thread has emptied a buffer of the kernel's. After a few it makes the file
// "met".
//
// It is not built with a sanitizer, so its waiting orders nothing in the eyes of TSan.
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MEETINGS = 9 // a flush seeks three times
};

__attribute__((constructor)) static void spare_the_command(void)
{
    unsetenv("LD_PRELOAD");
}

static __u64 bytes_drained(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    __u64 sum = 0;
    for (char line[8192]; fgets(line, sizeof line, maps);) {
        void *start = NULL;
        if (strstr(line, "[perf_event]") && sscanf(line, "%p", &start) == 1)
            sum += ((volatile struct perf_event_mmap_page *)start)->data_tail;
    }
    fclose(maps);
    return sum;
}

off_t lseek(int descriptor, off_t offset, int whence)
{
    static int meetings;
    if (meetings < MEETINGS && access("started", F_OK) == 0) {
        for (__u64 before = bytes_drained(); bytes_drained() == before;)
            usleep(1000);
        if (++meetings == MEETINGS)
            close(creat("met", 0600));
    }
    return syscall(SYS_lseek, descriptor, offset, whence);
}

off_t lseek64(int, off_t, int) __attribute__((alias("lseek")));
