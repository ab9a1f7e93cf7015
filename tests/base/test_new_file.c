#include "base/memory.h"
#include "base/new_file.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

// The status of a process that begins a file, meets the signal, if any, and exits.
static int abandon_file(int signal_number, void (*earlier_action)(int))
{
    char folder[] = "/tmp/hotloop-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    SCOPED_FREE char *path = string_format("%s/output", folder);
    pid_t child = fork();
    if (child == 0) {
        static struct new_file file;
        signal(signal_number, earlier_action);
        if (new_file_open(&file, path))
            abort();
        raise(signal_number);
        exit(EXIT_SUCCESS);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(rmdir(folder), 0);
    return status;
}

static void a_signal_still_ends_the_program_and_leaves_nothing(void **state)
{
    (void)state;
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++)
        assert_int_equal(WTERMSIG(abandon_file(numbers[i], SIG_DFL)), numbers[i]);
}

static void an_ignored_signal_stays_so_and_exiting_leaves_nothing(void **state)
{
    (void)state;
    assert_int_equal(abandon_file(SIGHUP, SIG_IGN), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signal_still_ends_the_program_and_leaves_nothing),
        cmocka_unit_test(an_ignored_signal_stays_so_and_exiting_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
