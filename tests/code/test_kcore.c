// Few machines let a test read /proc/kcore, so this program's own file stands in for it.
#include "code/files/kcore.h"
#include "support/unit.h"

#include <link.h>

static const char message[] = "in a loaded segment";

static int note_load_bias(struct dl_phdr_info *program, size_t size, void *bias)
{
    (void)size;
    *(uintptr_t *)bias = program->dlpi_addr;
    return 1;
}

TEST(reads_by_address_and_only_within_a_segment)
{
    uintptr_t bias = 0;
    dl_iterate_phdr(note_load_bias, &bias);
    char copy[sizeof message];
    assert_true(kcore_read("/proc/self/exe", (uintptr_t)message - bias, copy, sizeof copy));
    assert_string_equal(copy, message);
    assert_false(kcore_read("/proc/self/exe", UINT64_MAX - 4, copy, sizeof copy));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_by_address_and_only_within_a_segment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
