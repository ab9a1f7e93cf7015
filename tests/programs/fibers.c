// Runs `work` on a stack of its own, or from a frame that is realigned.
#include "spin.h"

#include <string.h>
#include <ucontext.h>

#define KEPT __attribute__((noinline))
#define NO_TAIL_CALL __asm__ volatile("")

static ucontext_t outside, inside;
static _Alignas(16) void *stack[8192];

KEPT static void work(void)
{
    spin(30);
}

KEPT static void fiber(void)
{
    work();
    swapcontext(&inside, &outside);
}

KEPT static void with_makecontext(void)
{
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&inside, fiber, 0);
    swapcontext(&outside, &inside);
}

#ifdef __x86_64__
KEPT static void never_called(void)
{
    __builtin_trap();
}

// As many libraries do, it leaves the frame pointer as it is.
KEPT static void by_hand(void (*on_return)(void))
{
    volatile _Bool has_run = 0;
    getcontext(&outside);
    if (has_run)
        return;
    has_run = 1;
    stack[8191] = (void *)on_return;
    __asm__ volatile("mov %0, %%rsp; jmp *%1" : : "r"(&stack[8191]), "r"(fiber) : "memory");
}
#endif

KEPT static void use(char *first, char *second)
{
    __asm__ volatile("" : : "r"(first), "r"(second) : "memory");
}

// Room of variable size and a large alignment together take an extra register.
KEPT static void realigned(int size)
{
    _Alignas(64) char aligned[64];
    char *variable = __builtin_alloca(size);
    use(aligned, variable);
    NO_TAIL_CALL;
}

KEPT static void calls_realigned(int size)
{
    char *variable = __builtin_alloca(size);
    REPEAT_FOR(150)
    {
        for (int i = 0; i < 100000; i++)
            realigned(size);
    }
    use(variable, variable);
}

int main(int count, char **words)
{
    if (!strcmp(words[1], "makecontext"))
        with_makecontext();
    else if (!strcmp(words[1], "realigned"))
        calls_realigned(count);
#ifdef __x86_64__
    else
        by_hand(strcmp(words[1], "zero") ? never_called : NULL);
#endif
    NO_TAIL_CALL;
}
