#include "support/unit.h"

#ifdef __linux__

#include "record/reach.h"
#include "record/system.h"

TEST(regions_agree_with_a_plain_array)
{
    enum {
        SPACE = 64
    };
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        struct live_process process = {.memory = -1};
        uint32_t owners[SPACE] = {0};
        for (uint32_t binary = 1; binary < 20; binary++) {
            uint64_t start = random_below(&seed, SPACE);
            uint64_t end = start + 1 + random_below(&seed, MINIMUM(SPACE - start, 20));
            process_add_region(&process, (struct region){start, end, REGION_BINARY, binary});
            for (uint64_t address = 0; address < SPACE; address++) {
                if (address >= start && address < end)
                    owners[address] = binary;
                const struct region *found = process_find_region(&process, address);
                assert_int_equal(found ? found->binary : 0, owners[address]);
            }
        }
        process_clear(&process);
    }
}

// A picture with a character for each byte: '#' for what is kept, from a sample at `hit`.
static char *kept_of(struct bytes bytes, size_t hit)
{
    SCOPED_MAP entry_map entries = {0};
    char *marks = allocate(bytes.size + 1, 1);
    struct code_window window = {
        0x1000, bytes, (uint8_t *)marks, NULL, architecture_from_name("x86_64"), &entries};
    assert_null(decoder_create(window.architecture, SYNTAX_NONE, &window.decoder));
    reach_function(&window, window.start + hit);
    decoder_destroy(window.decoder);
    for (size_t i = 0; i < bytes.size; i++)
        marks[i] = marks[i] == MARK_NONE ? '.' : '#';
    return marks;
}

#define CODE(text)                                                                                 \
    {                                                                                              \
        (const uint8_t *)(text), sizeof(text) - 1                                                  \
    }
#define LOOP "\x48\xff\xcf\x75\xfb\xc3" // 1: dec %rdi; jne 1b; ret

TEST(only_reachable_code_is_kept)
{
    static const struct {
        struct bytes bytes;
        size_t hit;
        const char *kept;
    } cases[] = {
        // The loop's head lies before the sample.
        {CODE("a secret" LOOP "more"), 11, "........######...."},
        // A prologue, and an entry that has none.
        {CODE("key\x55\x48\x89\xe5" LOOP), 7, "...##########"},
        {CODE("\x31\xc0" LOOP), 2, "########"},
        // Data that is jumped over, and padding that is.
        {CODE("\xeb\x03key" LOOP), 0, "##...######"},
        {CODE("\xeb\x02\x66\x90" LOOP), 0, "##########"},
        // Padding before the next function, which is jumped to.
        {CODE("\xeb\x02\x66\x90\x55\x48\x89\xe5" LOOP), 0, "##..##########"},
        // Data after a call that never returns.
        {CODE("\xff\xd0PIN\0\0\0\0"), 0, "##......."},
        // A sample in what is no longer code.
        {CODE("PIN\0\0\0\0"), 1, "......."},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        SCOPED_FREE char *kept = kept_of(cases[i].bytes, cases[i].hit);
        assert_string_equal(kept, cases[i].kept);
    }
}

// What a process has in its memory is arbitrary.
TEST(little_of_random_data_is_kept)
{
    uint64_t seed = 2;
    size_t kept_before_code = 0;
    for (int round = 0; round < 200; round++) {
        uint8_t bytes[1024 + sizeof LOOP];
        for (size_t i = 0; i < 1024; i++)
            bytes[i] = random_below(&seed, 256);
        memcpy(bytes + 1024, LOOP, sizeof LOOP);
        free(kept_of((struct bytes){bytes, sizeof bytes}, random_below(&seed, 1024)));
        SCOPED_FREE char *kept = kept_of((struct bytes){bytes, sizeof bytes}, 1027);
        assert_string_equal(kept + 1024, "######.");
        kept_before_code += strspn(kept, ".") < 1024;
    }
    assert_in_range(kept_before_code, 0, 2);
}

TEST(a_list_of_cpus_ends_where_it_stops_making_sense)
{
    static const struct {
        const char *text;
        size_t count;
        int32_t last;
    } cases[] = {{"0,4-7\n", 5, 7}, {"3", 1, 3},       {"1,0-9999999999", 1, 1},
                 {"2,3-", 1, 2},    {"0-3,0-3", 4, 3}, {"5,77777777777777777777", 1, 5}};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        SCOPED_VECTOR number_list cpus = {0};
        add_cpu_list(&cpus, cases[i].text);
        assert_int_equal(cpus.count, cases[i].count);
        assert_int_equal(*vector_last(&cpus), cases[i].last);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regions_agree_with_a_plain_array),
        cmocka_unit_test(only_reachable_code_is_kept),
        cmocka_unit_test(little_of_random_data_is_kept),
        cmocka_unit_test(a_list_of_cpus_ends_where_it_stops_making_sense),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void)
{
    return 0; // the recorder is not built here
}

#endif
