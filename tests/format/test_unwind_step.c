// One step of unwinding by each kind of rule, with the values that DWARF 5 gives in section 6.4.
#include "format/unwind/step.h"
#include "support/unit.h"

#include <dwarf.h>

enum {
    RBX = 3,
    RBP = 6,
    RSP = 7,
    RETURN = 16,
    STACK = 0x1000,
    FAILS = 0xdead
};

static const uint64_t words[] = {0x111, 0x222, 0x333, 0x444};

// The caller's %rbp, in a frame of 16 bytes where %rbx is 5 and %rbp is 6.
static uint64_t callers_rbp(struct recovery recovery, struct bytes expression)
{
    struct frame_section section = {.bytes = expression, .is_64_bit = true};
    struct unwind_rule rule = {
        .section = &section, .cfa_register = RSP, .cfa_value = 16, .return_register = RETURN};
    unwind_rule_set(&rule, RETURN, (struct recovery){RECOVER_AT_OFFSET, -8});
    unwind_rule_set(&rule, RBP, recovery);
    struct machine_state machine = {0};
    machine_state_set(&machine, RSP, STACK);
    machine_state_set(&machine, RBX, 5);
    machine_state_set(&machine, RBP, 6);
    struct stack_copy stack = {
        .bytes = {(const uint8_t *)words, sizeof words}, .start = STACK, .is_64_bit = true};
    assert_true(unwind_step(&rule, RSP, UINT32_MAX, &stack, &machine));
    assert_int_equal(machine.pc, 0x222);
    assert_int_equal(machine.registers[RSP], STACK + 16);
    return machine_state_knows(&machine, RBP) ? machine.registers[RBP] : FAILS;
}

TEST(each_kind_of_recovery)
{
    static const struct {
        struct recovery recovery;
        uint64_t expected;
    } cases[] = {
        {{RECOVER_UNCHANGED}, 6},          {{RECOVER_NOTHING}, FAILS},
        {{RECOVER_AT_OFFSET, -16}, 0x111}, {{RECOVER_AT_OFFSET, -24}, 6}, // already popped
        {{RECOVER_AT_OFFSET, 64}, FAILS},  {{RECOVER_AS_OFFSET, 8}, STACK + 24},
        {{RECOVER_FROM_REGISTER, RBX}, 5}, {{RECOVER_FROM_REGISTER, 0}, FAILS},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        assert_int_equal(callers_rbp(cases[i].recovery, (struct bytes){0}), cases[i].expected);
}

// Each begins with its length, and is evaluated with the CFA on the stack.
TEST(each_operation_of_an_expression)
{
    static const struct {
        uint8_t code[8];
        uint64_t expected;
    } cases[] = {
        {{2, DW_OP_lit8, DW_OP_plus}, STACK + 24},
        {{2, DW_OP_lit8, DW_OP_minus}, STACK + 8},
        {{3, DW_OP_lit3, DW_OP_lit5, DW_OP_mul}, 15},
        {{3, DW_OP_lit12, DW_OP_lit10, DW_OP_and}, 8},
        {{3, DW_OP_lit12, DW_OP_lit10, DW_OP_or}, 14},
        {{3, DW_OP_lit3, DW_OP_lit2, DW_OP_shl}, 12},
        {{3, DW_OP_lit12, DW_OP_lit2, DW_OP_shr}, 3},
        {{4, DW_OP_const1s, 0xff, DW_OP_lit0, DW_OP_ge}, 0},
        {{4, DW_OP_const1u, 0xff, DW_OP_lit0, DW_OP_ge}, 1},
        {{3, DW_OP_const2u, 0xfe, 0xfe}, 0xfefe},
        {{3, DW_OP_const2s, 0xff, 0xff}, UINT64_MAX},
        {{5, DW_OP_const4u, 0xff, 0xff, 0xff, 0xff}, UINT32_MAX},
        {{5, DW_OP_const4s, 0xff, 0xff, 0xff, 0xff}, UINT64_MAX},
        {{3, DW_OP_constu, 0x81, 0x01}, 129},
        {{2, DW_OP_consts, 0x7e}, (uint64_t)-2},
        {{3, DW_OP_plus_uconst, 8, DW_OP_deref}, 0x444},
        {{3, DW_OP_bregx, RBX, 2}, 7},
        {{2, DW_OP_lit1, DW_OP_drop}, STACK + 16},
        {{2, DW_OP_breg0, 0}, FAILS},          // a register that is not known
        {{2, DW_OP_lit8, DW_OP_deref}, FAILS}, // outside the copy
        {{1, DW_OP_plus}, FAILS},              // too few operands
        {{2, DW_OP_lit1, DW_OP_xderef}, FAILS},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct bytes code = {cases[i].code, sizeof cases[i].code};
        assert_int_equal(callers_rbp((struct recovery){RECOVER_AS_EXPRESSION}, code),
                         cases[i].expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_kind_of_recovery),
                                       cmocka_unit_test(each_operation_of_an_expression)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
