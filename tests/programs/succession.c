// Puts one piece of code after another at the same address.
//   succession exec PROGRAM        works, then becomes PROGRAM
//   succession load LIBRARY...     runs each library's main and unloads it
#include "spin.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

__attribute__((noinline)) void before_exec(void)
{
    spin(60);
}

int main(int count, char **arguments)
{
    if (strcmp(arguments[1], "exec") == 0) {
        before_exec();
        return execv(arguments[2], &arguments[2]);
    }
    for (int i = 2; i < count; i++) {
        void *library = dlopen(arguments[i], RTLD_NOW);
        int (*run)(void) = dlsym(library, "main");
        run();
        dlclose(library);
    }
    return 0;
}
