// Generated code `outer` calls `inner`, whose instructions are the argument in hex, in a loop. Both
// keep a frame pointer, as the code of a JVM or V8 does.
#include "spin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    INNER = 64
};

// push %rbp; mov %rsp,%rbp; mov $100000,%esi; 0: call *%rdi; dec %esi; jne 0b; pop %rbp; ret
static const char outer[] = "\x55\x48\x89\xe5\xbe\xa0\x86\x01\x00\xff\xd7\xff\xce\x75\xfa\x5d\xc3";

int main(int count, char **arguments)
{
    if (count != 2)
        return EXIT_FAILURE;
    unsigned char *code =
        mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, outer, sizeof outer);
    const char *hex = arguments[1];
    for (size_t i = 0; i < strlen(hex) / 2; i++)
        code[INNER + i] = strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);

    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx %x JS:outer\n%lx %x JS:inner\n", (long)code, INNER, (long)code + INNER,
            INNER);
    fclose(map);
    REPEAT_FOR(300)((void (*)(void *))code)(code + INNER);
    usleep(300000); // the recorder reads the code a moment after each sample
    return EXIT_SUCCESS;
}
