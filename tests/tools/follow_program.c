// Runs a program under ptrace and prints every instruction that its threads execute between its
// first breakpoint and its second, then its mappings. This is the truth that traces are made from.
//
//     step TID ADDRESS STACK_POINTER LENGTH KIND    is about to run; KIND is a branch_kind
//     signal TID                                    ... but a signal came first
//     map LINE                                      of /proc/PID/maps
#include "code/flow/branch_probe.h"

#include <stdio.h>

#if defined(__x86_64__) && defined(__linux__)

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BREAKPOINT = 0xcc
};

// False at a breakpoint.
static bool print_step(struct decoder *decoder, pid_t tid)
{
    struct user_regs_struct registers;
    ptrace(PTRACE_GETREGS, tid, NULL, &registers);
    long code[2] = {ptrace(PTRACE_PEEKTEXT, tid, registers.rip, NULL),
                    ptrace(PTRACE_PEEKTEXT, tid, registers.rip + sizeof(long), NULL)};
    struct instruction instruction;
    decoder_decode(decoder, (struct bytes){(uint8_t *)code, sizeof code}, registers.rip,
                   &instruction);
    printf("step %d %llu %llu %u %d\n", tid, registers.rip, registers.rsp, instruction.length,
           branch_kind_of(&instruction));
    return (uint8_t)code[0] != BREAKPOINT;
}

static void print_mappings(pid_t pid)
{
    SCOPED_FREE char *path = string_format("/proc/%d/maps", pid);
    FILE *file = fopen(path, "r");
    for (char line[4096]; file && fgets(line, sizeof line, file);)
        printf("map %s", line);
    if (file)
        fclose(file);
}

static bool run_to_breakpoint(pid_t pid)
{
    int status = 0;
    waitpid(pid, &status, 0);
    ptrace(PTRACE_SETOPTIONS, pid, NULL, PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL);
    for (long signal = 0; WIFSTOPPED(status); signal = WSTOPSIG(status)) {
        ptrace(PTRACE_CONT, pid, NULL, signal);
        waitpid(pid, &status, 0);
        if (WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP)
            return true;
    }
    return false;
}

static bool step_to_breakpoint(struct decoder *decoder, pid_t tid)
{
    for (int status = W_STOPCODE(SIGTRAP); tid > 0; tid = waitpid(-1, &status, __WALL)) {
        if (!WIFSTOPPED(status))
            continue;
        long signal = WSTOPSIG(status);
        bool is_step = signal == SIGTRAP || signal == SIGSTOP; // a new thread starts stopped
        bool is_clone = status >> 16;
        if (!is_step)
            printf("signal %d\n", tid);
        else if (!is_clone && !print_step(decoder, tid))
            return true;
        ptrace(PTRACE_SINGLESTEP, tid, NULL, is_step ? 0 : signal);
    }
    return false;
}

int main(int count, char **words)
{
    struct decoder *decoder = NULL;
    if (count < 2 || decoder_create(architecture_from_name("x86_64"), SYNTAX_NONE, &decoder))
        return 2;
    pid_t pid = fork();
    if (pid == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
            execv(words[1], words + 1);
        _exit(1);
    }
    bool is_whole = run_to_breakpoint(pid) && step_to_breakpoint(decoder, pid);
    print_mappings(pid);
    decoder_destroy(decoder);
    return !is_whole;
}

#else

int main(void)
{
    fputs("only x86-64 Linux programs can be followed\n", stderr);
    return 1;
}

#endif
