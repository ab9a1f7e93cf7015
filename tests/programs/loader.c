// Loads a library in the ways that leave no file at its path, and runs its `plugin_run`.
//
//     loader unlink|memfd|closed-memfd LIBRARY
//     loader zip ARCHIVE START OFFSET    maps the library at START, whose function is at OFFSET
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>

static void *load_from_memory(const char *path, int closes)
{
    int memory = memfd_create("plugin", 0);
    sendfile(memory, open(path, O_RDONLY), NULL, 1 << 30);
    unlink(path);
    char name[64];
    snprintf(name, sizeof name, "/proc/self/fd/%d", memory);
    void *library = dlopen(name, RTLD_NOW);
    if (closes)
        close(memory);
    return library;
}

static void *find_function(char **words)
{
    if (strcmp(words[1], "zip") == 0) {
        long page = sysconf(_SC_PAGESIZE), at = atol(words[3]) + atol(words[4]);
        char *code = mmap(NULL, page, PROT_READ | PROT_EXEC, MAP_PRIVATE, open(words[2], O_RDONLY),
                          at - at % page);
        return code + at % page;
    }
    if (strcmp(words[1], "unlink") != 0)
        return dlsym(load_from_memory(words[2], words[1][0] == 'c'), "plugin_run");
    // The file is gone before the recorder can have heard of it.
    char name[64];
    int file = open(words[2], O_RDONLY);
    unlink(words[2]);
    snprintf(name, sizeof name, "/proc/self/fd/%d", file);
    void *library = dlopen(name, RTLD_NOW);
    close(file);
    return dlsym(library, "plugin_run");
}

int main(int count, char **words)
{
    if (count < 3)
        return 2;
    void (*run)(void) = (void (*)(void))find_function(words);
    while (clock() < CLOCKS_PER_SEC / 5)
        run();
    return 0;
}
