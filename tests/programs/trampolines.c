// Calls through trampolines as CPython does under PYTHONPERFSUPPORT, and then forks. The arguments
// are a trampoline's code in hex, and how far apart the copies are.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    ARENA_SIZE = 64 << 10,
    SLOT = 1000 // the same in two arenas
};

typedef long evaluator(long stride);
typedef long trampoline(long stride, long, long, evaluator *);

static unsigned char *outer, *inner;
static volatile long sink;

__attribute__((noinline)) static long spin(long stride)
{
    pid_t child = fork();
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;) {
        for (int i = 0; i < 100000; i++)
            sink += stride;
    }
    return child ? wait(NULL) : 0;
}

__attribute__((noinline)) static long evaluate(long stride)
{
    return sink += ((trampoline *)inner)(stride, 0, 0, spin);
}

static unsigned char *slot_in_new_arena(const char *hex, size_t stride)
{
    size_t size = strlen(hex) / 2;
    unsigned char *arena =
        mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < size; i++)
        arena[i] = strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    for (size_t at = stride; at + size <= ARENA_SIZE; at += stride)
        memcpy(arena + at, arena, size);
    mprotect(arena, ARENA_SIZE, PROT_READ | PROT_EXEC);
    return arena + SLOT * stride;
}

int main(int count, char **arguments)
{
    if (count != 3 || !getenv("PYTHONPERFSUPPORT"))
        return EXIT_FAILURE;
    size_t size = strlen(arguments[1]) / 2, stride = strtoul(arguments[2], NULL, 10);
    outer = slot_in_new_arena(arguments[1], stride);
    // A gap, or the kernel would report the two arenas as one mapping.
    sink += (long)mmap(NULL, (size_t)3 * ARENA_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    inner = slot_in_new_arena(arguments[1], stride);

    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx %zx py::outer:toy.py\n", (long)outer, size);
    fprintf(map, "%lx %zx py::inner:toy.py\n", (long)inner, size);
    fclose(map);
    sink += ((trampoline *)outer)((long)stride, 0, 0, evaluate);
    return EXIT_SUCCESS;
}
