#include "profile/events.h"

#include "support/unit.h"

TEST(a_name_is_taken_apart)
{
    static const struct {
        const char *name, *family, *bare_name, *modifiers;
    } cases[] = {
        {"cycles", "cycles", "cycles", ""},
        {"cpu-cycles:u", "cpu-cycles:u", "cycles", "u"},
        {"cpu_core/cycles/ppp", "cycles:ppp", "cycles", "ppp"},
        {"cpu/mem-loads,ldlat=30/P", "mem-loads,ldlat=30:P", "mem-loads", "P"},
        {"sched:sched_wakeup", "sched:sched_wakeup", "sched:sched_wakeup", ""},
        {"sched:sched_wakeup:k", "sched:sched_wakeup:k", "sched:sched_wakeup", "k"},
    };
    SCOPED(string_pool_deinit) struct string_pool strings = {0};
    SCOPED_VECTOR struct event_list events = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        event_list_add(&events, (struct event){.name = cases[i].name}, &strings);
        assert_string_equal(events.items[i].family, cases[i].family);
        assert_string_equal(events.items[i].bare_name, cases[i].bare_name);
        assert_string_equal(events.items[i].modifiers, cases[i].modifiers);
    }
    assert_true(events_are_comparable(&events.items[0], &events.items[2]));
    assert_false(events_are_comparable(&events.items[0], &events.items[1]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_name_is_taken_apart)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
