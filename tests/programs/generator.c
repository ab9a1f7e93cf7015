// Runs x86-64 code that it writes itself, between data that no recording may hold.
// Each argument is one step.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define SECRET "password=SWORDFISHSWORDFISHSWORD"

enum {
    PAGE = 4096,
    ENTRY = 0x100,
    MARK = 6
};

// push %rbp; mov %rsp,%rbp; movabs $MARK,%rax; 1: dec %rdi; jne 1b; pop %rbp; ret
static const char function[] = "\x55\x48\x89\xe5\x48\xb8........\x48\xff\xcf\x75\xfb\x5d\xc3";
static char *page;

static void generate(const char *mark)
{
    memcpy(page + ENTRY - strlen(SECRET), SECRET, strlen(SECRET));
    memcpy(page + ENTRY, function, strlen(function));
    memcpy(page + ENTRY + MARK, mark, 8);
    memcpy(page + ENTRY + strlen(function), SECRET, strlen(SECRET));
}

// Runs for long enough on both clocks that a recorder on a busy machine gets to see it.
static void *run(void *unused)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 8; clock() < end;)
        ((void (*)(long))(page + ENTRY))(1000000);
    usleep(100000);
    return unused;
}

static void write_map(const char *mode, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, mode);
    fprintf(map, "%lx %zx %s\n", (unsigned long)page + ENTRY, strlen(function), name);
    fclose(map);
}

static void write_dump(void)
{
    char path[64];
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    int dump = open(path, O_RDWR | O_CREAT, 0600);
    unsigned header[10] = {0x4a695444, 1, sizeof header, 62, 0, getpid()};
    write(dump, header, sizeof header);
    mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0);
}

static void take_step(const char *step)
{
    pthread_t thread;
    if (strncmp(step, "run=", 4) == 0) {
        generate(step + 4);
        run(NULL);
    } else if (strcmp(step, "thread") == 0) {
        pthread_create(&thread, NULL, run, NULL);
        pthread_join(thread, NULL);
    } else if (strncmp(step, "map=", 4) == 0) {
        write_map("a", step + 4);
    } else if (strncmp(step, "new-map=", 8) == 0) {
        write_map("w", step + 8);
    } else if (strcmp(step, "dump") == 0) {
        write_dump();
    } else if (strcmp(step, "memfd") == 0) {
        int file = memfd_create("code", 0);
        ftruncate(file, PAGE);
        mmap(page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_SHARED | MAP_FIXED, file, 0);
    } else if (strcmp(step, "untraceable") == 0) {
        prctl(PR_SET_DUMPABLE, 0);
    } else if (strcmp(step, "wait") == 0) {
        getchar();
    }
}

int main(int count, char **steps)
{
    page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    printf("%d %lu\n", getpid(), (unsigned long)page + ENTRY);
    fflush(stdout);
    for (int i = 1; i < count; i++)
        take_step(steps[i]);
    return 0;
}
