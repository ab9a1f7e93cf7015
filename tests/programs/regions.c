// Has the recorder sample `wanted` alone, through the FIFOs "ctl" and "ack", and waits for 50 ms in
// each region. What it runs there is in a thread and a library that appeared during a pause.
#define _GNU_SOURCE
#include "spin.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void tell(const char *command)
{
    char answer[5];
    int commands = open("ctl", O_WRONLY), answers = open("ack", O_RDONLY);
    if (write(commands, command, strlen(command)) < 0 || read(answers, answer, 5) != 5)
        exit(1);
    close(commands);
    close(answers);
}

__attribute__((noinline)) void unwanted(void)
{
    spin(100);
}

__attribute__((noinline)) void wanted(double (*cosine)(double))
{
    spin(20);
    usleep(50000);
    REPEAT_FOR(20)
    {
        for (int i = 0; i < 10000; i++)
            cosine(i);
    }
}

static void *work(void *unused)
{
    pthread_setname_np(pthread_self(), "latecomer");
    double (*cosine)(double) = dlsym(dlopen("libm.so.6", RTLD_NOW), "cos");
    for (int i = 0; i < 2; i++) {
        unwanted();
        usleep(20000);
        tell("enable\n");
        wanted(cosine);
        tell("disable\n");
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    unwanted();
    return 0;
}
