// A JIT compiler with a known answer. It runs "adding" and then "xoring" at one address, and
// "negating" at another, each for the same CPU time, with a larger mapping laid over them
// meanwhile.
//
// Usage: toy_jit dump|map|silent [memfd].
#define _GNU_SOURCE
#include "spin.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    MILLISECONDS = 150,
    ALL_RIGHTS = PROT_READ | PROT_WRITE | PROT_EXEC
};

// Each is: mov $100000,%ecx; 0: its two-byte work; dec %ecx; jne 0b; ret.
#define LOOP_AROUND(work) "\xb9\xa0\x86\x01\x00" work "\xff\xc9\x75\xfa\xc3"
enum {
    CODE_SIZE = sizeof LOOP_AROUND("..") - 1
};

static FILE *dump, *map;

static void open_dump(void)
{
    char name[64];
    snprintf(name, sizeof name, "jit-%d.dump", getpid());
    dump = fopen(name, "w+");
    uint32_t header[10] = {0x4a695444, 1, sizeof header, 62, 0, getpid()};
    fwrite(header, sizeof header, 1, dump);
    mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0);
}

static void open_map(void)
{
    char name[64];
    snprintf(name, sizeof name, "/tmp/perf-%d.map", getpid());
    map = fopen(name, "w");
}

static void compile(char *place, const char *name, const char *code)
{
    static uint64_t index;
    memcpy(place, code, CODE_SIZE);
    if (map)
        fprintf(map, "%lx %x %s\n", (unsigned long)place, CODE_SIZE, name);
    if (dump) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        uint64_t size = 7 * sizeof(uint64_t) + strlen(name) + 1 + CODE_SIZE, pid = getpid();
        uint64_t record[] = {size << 32,       now.tv_sec * 1000000000ULL + now.tv_nsec,
                             pid << 32 | pid,  (uintptr_t)place,
                             (uintptr_t)place, CODE_SIZE,
                             index++};
        fwrite(record, sizeof record, 1, dump);
        fwrite(name, strlen(name) + 1, 1, dump);
        fwrite(code, CODE_SIZE, 1, dump);
    }
    fflush(NULL);
}

static void run(char *place)
{
    REPEAT_FOR(MILLISECONDS)
    {
        ((void (*)(void))place)();
    }
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "dump") == 0)
        open_dump();
    if (strcmp(argv[1], "map") == 0)
        open_map();
    int file = argc > 2 ? memfd_create("toy", 0) : -1;
    if (file >= 0 && ftruncate(file, 4 * PAGE) != 0)
        return 1;
    char *memory = mmap(NULL, 4 * PAGE, PROT_NONE,
                        file >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, file, 0);
    mprotect(memory, PAGE, ALL_RIGHTS);

    compile(memory, "adding", LOOP_AROUND("\x01\xc8"));
    run(memory);
    compile(memory, "xoring", LOOP_AROUND("\x31\xc8"));
    compile(memory + 1024, "negating", LOOP_AROUND("\xf7\xd8"));
    mprotect(memory, 4 * PAGE, PROT_READ | PROT_EXEC);
    run(memory);
    run(memory + 1024);
    return 0;
}
