// Functions are letters. Each lies at its letter times 0x100, and every branch is 5 bytes long.
#include "profile/traces/thread_stack.h"

#include "support/unit.h"

#define AT(function, offset) ((function)*0x100 + (offset))

struct step {
    enum branch_kind kind;
    runtime_address from, to;
    const char *stack; // afterwards, the outermost first; NULL if it is lost
};

static void check_steps(const struct step *steps, size_t count)
{
    SCOPED(thread_stack_deinit) struct thread_stack stack = {.keeps_nodes = true};
    thread_stack_start(&stack, steps[0].from >> 8, false);
    for (const struct step *step = steps; step < steps + count; step++) {
        struct transfer transfer = {.kind = step->kind,
                                    .length = 5,
                                    .is_to_entry = step->to % 0x100 == 0,
                                    .from_function = step->from >> 8,
                                    .to_function = step->to >> 8,
                                    .site = step->from};
        enum stack_outcome outcome = thread_stack_follow(&stack, &transfer, step->from, step->to);
        assert_int_equal(outcome == STACK_LOST, !step->stack);
        char letters[8] = {0};
        for (size_t depth = 0; depth < stack.levels.count; depth++)
            letters[depth] = (char)stack.levels.items[depth].function;
        if (step->stack)
            assert_string_equal(letters, step->stack);
    }
}

#define CHECK_STEPS(...)                                                                           \
    check_steps((struct step[]){__VA_ARGS__},                                                      \
                sizeof((struct step[]){__VA_ARGS__}) / sizeof(struct step))

TEST(a_tail_call_takes_the_place_of_its_caller)
{
    CHECK_STEPS({BRANCH_CALL, AT('m', 10), AT('f', 0), "mf"},
                {BRANCH_JUMP, AT('f', 10), AT('g', 0), "mg"},
                {BRANCH_RETURN, AT('g', 10), AT('m', 15), "m"});
}

TEST(longjmp_leaves_several_functions)
{
    CHECK_STEPS({BRANCH_CALL, AT('m', 10), AT('f', 0), "mf"},
                {BRANCH_CALL, AT('f', 10), AT('g', 0), "mfg"},
                {BRANCH_INDIRECT_JUMP, AT('g', 10), AT('m', 40), "m"});
}

TEST(a_call_of_the_next_instruction_enters_nothing)
{
    CHECK_STEPS({BRANCH_CALL, AT('m', 10), AT('m', 15), "m"});
}

TEST(only_the_outermost_function_may_return_to_an_unseen_caller)
{
    CHECK_STEPS({BRANCH_RETURN, AT('g', 10), AT('f', 15), "f"},
                {BRANCH_CALL, AT('f', 20), AT('h', 0), "fh"},
                {BRANCH_RETURN, AT('h', 10), AT('x', 15), NULL});
}

TEST(a_signal_handler_lies_above_the_system_call_that_it_broke_off)
{
    CHECK_STEPS({BRANCH_SYSTEM_CALL, AT('m', 10), 0, "m"}, {BRANCH_UNKNOWN, 0, AT('h', 0), "mh"},
                {BRANCH_RETURN, AT('h', 10), AT('t', 0), "mt"},
                {BRANCH_SYSTEM_CALL, AT('t', 5), 0, "mt"}, {BRANCH_UNKNOWN, 0, AT('m', 10), "m"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tail_call_takes_the_place_of_its_caller),
        cmocka_unit_test(longjmp_leaves_several_functions),
        cmocka_unit_test(a_call_of_the_next_instruction_enters_nothing),
        cmocka_unit_test(only_the_outermost_function_may_return_to_an_unseen_caller),
        cmocka_unit_test(a_signal_handler_lies_above_the_system_call_that_it_broke_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
