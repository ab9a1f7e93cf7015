// Does the work that its argument names. Some kinds are the same in every run, and some are not.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

#define KEPT __attribute__((noipa))

enum {
    ROUNDS = 1000000
};

volatile unsigned long sink = 3;

// Divisions take long, so that few instructions have many samples.
#define DIVIDE(count)                                                                              \
    for (long i = 0; i < (count); i++)                                                             \
        sink = (sink + (unsigned long)-i) / (sink % 7 + 3) / (sink % 5 + 2);

KEPT void work(long count){DIVIDE(count)}

KEPT void other_work(long count){DIVIDE(count)}

KEPT void *in_thread(void *unused)
{
    work(ROUNDS);
    return unused;
}

// Like code that is chosen for AVX-512, on any x86-64 processor: its vector instruction is skipped.
KEPT void wide_variant(long count)
{
    DIVIDE(count)
    if (count < 0)
        __asm__ volatile(".byte 0x62, 0xf1, 0x7d, 0x48, 0xfe, 0xc0"); // vpaddd %zmm0,%zmm0,%zmm0
}

KEPT void narrow_variant(long count)
{
    DIVIDE(count)
}

void (*choose_variant(void))(long)
{
    return RUNNING_ON_VALGRIND ? narrow_variant : wide_variant;
}

void dispatched(long count) __attribute__((ifunc("choose_variant")));

KEPT void spin(long count)
{
    for (long i = 0; i < count; i++)
        __builtin_ia32_pause();
}

static int is_first_run(void)
{
    return open("has-run", O_CREAT | O_EXCL, 0600) >= 0;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void work_everywhere(char *program)
{
    pthread_t thread;
    work(ROUNDS);
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        work(ROUNDS);
        _exit(0);
    }
    wait(NULL);
    sink = system("exec ./repeatable same");
    execl(program, program, "same", NULL);
}

#define IS(name) (strcmp(arguments[1], name) == 0)

int main(int count, char **arguments)
{
    if (IS("same")) {
        work(4 * ROUNDS);
    } else if (IS("everywhere")) {
        work_everywhere(arguments[0]);
    } else if (IS("input")) {
        long rounds = 0;
        work(scanf("%ld", &rounds) == 1 ? rounds : 1);
        printf("read %ld\n", rounds);
        fputs("a complaint\n", stderr);
        return 7;
    } else if (IS("self-timed")) {
        double start = now();
        work(ROUNDS);
        printf("%.9f\n", now() - start);
    } else if (IS("variants")) {
        work(4 * ROUNDS);
        dispatched(4 * ROUNDS);
        spin(ROUNDS);
    } else if (IS("brief-variant")) {
        work(ROUNDS);
        dispatched(1);
    } else if (IS("time-limit")) {
        for (double end = now() + 0.15; now() < end;)
            work(2000);
    } else if (IS("less-later")) {
        long rounds = is_first_run() ? 2 * ROUNDS : ROUNDS;
        work(rounds);
        printf("%ld\n", rounds);
    } else if (IS("other-later")) {
        work(ROUNDS);
        (is_first_run() ? other_work : work)(4 * ROUNDS);
    } else if (IS("fails-later")) {
        return !is_first_run();
    } else if (IS("starts-less-later")) {
        return is_first_run() && system("true");
    } else if (IS("unknown-instruction") && RUNNING_ON_VALGRIND) {
        wide_variant(-1);
    }
    return count != 2;
}
