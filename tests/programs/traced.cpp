// Each scene takes control in one of the ways that a rebuilt stack must follow. The one that the
// argument names runs once to bind its symbols, and again between two breakpoints.
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <pthread.h>
#include <ucontext.h>

#define KEPT extern "C" __attribute__((noipa))
#define BREAKPOINT() asm volatile("int3")

static volatile int sink;
static volatile bool is_followed;

KEPT void leaf() { sink = sink + 1; }

KEPT int fibonacci(int n)
{
    if (n < 2)
        return n;
    int sum = fibonacci(n - 1);
    asm volatile("" : "+r"(sum));
    sum += fibonacci(n - 2);
    asm volatile("" : "+r"(sum));
    return sum;
}
KEPT void recursion() { sink = fibonacci(8); }

KEPT void pong(int n);
KEPT void ping(int n)
{
    leaf();
    if (n)
        pong(n - 1);
}
KEPT void pong(int n) { ping(n); }
KEPT void tail_calls()
{
    ping(5);
    sink = 0;
}

static jmp_buf landing;
KEPT void leap(int depth)
{
    if (depth == 0)
        longjmp(landing, 1);
    if (depth > 0)
        leap(depth - 1);
    sink = 0;
}
KEPT void long_jump()
{
    if (!setjmp(landing))
        leap(3);
    leaf();
    sink = 0;
}

KEPT void descend(int depth)
{
    if (depth == 0)
        longjmp(landing, 1);
    if (depth > 2 || (depth == 2 ? !setjmp(landing) : depth == 1))
        descend(depth - 1);
    sink = 0;
}
KEPT void jump_in_recursion() { descend(3); }

struct Cleanup {
    ~Cleanup() { leaf(); }
};
KEPT void thrower(int value)
{
    if (value)
        throw value;
}
KEPT void guarded()
{
    Cleanup cleanup;
    thrower(1);
}
KEPT void exception()
{
    try {
        guarded();
    } catch (int) {
        leaf();
    }
    sink = 0;
}

KEPT void handler(int number)
{
    leaf();
    if (number == SIGUSR1)
        raise(SIGUSR2);
    sink = 0;
}
KEPT void signals()
{
    signal(SIGUSR1, handler);
    signal(SIGUSR2, handler);
    raise(SIGUSR1);
    leaf();
    sink = 0;
}

KEPT void other_leaf() { sink = 2; }
static void (*volatile targets[])() = {leaf, leaf, other_leaf, leaf};
KEPT void pass_on(int i) { targets[i](); }
KEPT void indirect()
{
    for (int i = 0; i < 4; i++) {
        asm volatile("" : "+r"(i));
        targets[i]();
        pass_on(i);
    }
}

KEPT void *worker(void *)
{
    sink = fibonacci(5);
    return nullptr;
}
KEPT void threads()
{
    if (!is_followed)
        return;
    pthread_t first, second;
    pthread_create(&first, nullptr, worker, nullptr);
    pthread_create(&second, nullptr, worker, nullptr);
    pthread_join(first, nullptr);
    pthread_join(second, nullptr);
    sink = 0;
}

KEPT void nest(int rows, int columns)
{
    for (int row = 0; row < rows; row++) {
        for (int column = 0; column < columns; column++) {
            if (column % 4 == 0)
                leaf();
        }
    }
}
KEPT void loops()
{
    nest(3, 20);
    nest(7, 20);
    sink = 0;
}

static ucontext_t home, away;
KEPT void coroutine()
{
    leaf();
    swapcontext(&away, &home);
}
KEPT void switch_stacks()
{
    static char stack[1 << 16];
    getcontext(&away);
    away.uc_stack = {stack, 0, sizeof stack};
    makecontext(&away, coroutine, 0);
    swapcontext(&home, &away);
    leaf();
    sink = 0;
}

#define SCENE(name) {#name, name}
static const struct {
    const char *name;
    void (*run)();
} scenes[] = {SCENE(recursion), SCENE(tail_calls), SCENE(long_jump), SCENE(exception),
              SCENE(signals),   SCENE(indirect),   SCENE(threads),   SCENE(loops),
              SCENE(switch_stacks), SCENE(jump_in_recursion)};

int main(int, char **words)
{
    for (const auto &scene : scenes) {
        if (strcmp(words[1], scene.name) != 0)
            continue;
        scene.run();
        is_followed = true;
        BREAKPOINT();
        scene.run();
        BREAKPOINT();
    }
}
