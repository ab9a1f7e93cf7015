// Moves its own code onto anonymous pages, as servers do to get huge pages, and then works.
#include "spin.h"

#include <string.h>
#include <sys/mman.h>

enum {
    PAGE = 4096
};

__attribute__((noinline, aligned(PAGE), section("moved"))) void moved_function(void)
{
    spin(100);
}

int main(void)
{
    void *text = (void *)moved_function;
    char copy[PAGE];
    memcpy(copy, text, PAGE);
    if (mmap(text, PAGE, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
        text)
        return 1;
    memcpy(text, copy, PAGE);
    if (mprotect(text, PAGE, PROT_READ | PROT_EXEC) != 0)
        return 1;
    moved_function();
    return 0;
}
