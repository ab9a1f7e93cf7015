#include "format/jit/quirks.h"

#include "support/unit.h"

TEST(the_tier_in_a_name_gives_the_quirks)
{
    static const struct {
        const char *name;
        bool is_interpreter_entry, has_bytecode_lines, never_has_lines;
    } cases[] = {
        {.name = "JS:~sum /a.js:1:13", .is_interpreter_entry = true, .never_has_lines = true},
        {.name = "JS:^sum /a.js:1:13", .has_bytecode_lines = true, .never_has_lines = true},
        {.name = "JS:+sum /a.js:1:13"},
        {.name = "JS:*sum /a.js:1:13"},
        {.name = "Node::~Node"},
        {.name = NULL},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct jit_quirks quirks = jit_quirks_of((struct jitdump_dialect){0}, cases[i].name);
        assert_int_equal(quirks.is_interpreter_entry, cases[i].is_interpreter_entry);
        assert_int_equal(quirks.has_bytecode_lines, cases[i].has_bytecode_lines);
        assert_int_equal(quirks.why_no_lines != NULL, cases[i].never_has_lines);
        assert_false(quirks.loops_begin_at_statement);
    }
    assert_true(
        jit_quirks_of((struct jitdump_dialect){.is_from_v8 = true}, NULL).loops_begin_at_statement);
}

TEST(names_are_taken_apart)
{
    static const struct {
        const char *name, *without_tier, *in_source;
    } cases[] = {
        {.name = "JS:*sum /a.js:1:13", .without_tier = "JS:sum /a.js:1:13", .in_source = "sum"},
        {.name = "Eval:~get size /my app.js:2:1",
         .without_tier = "Eval:get size /my app.js:2:1",
         .in_source = "get size"},
        {.name = "Builtin:ArrayPush"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        SCOPED_BUFFER struct buffer text = {0};
        struct bytes function = {0};
        bool is_wrapped = cases[i].in_source;
        assert_int_equal(add_name_without_tier(&text, cases[i].name), is_wrapped);
        assert_int_equal(jit_source_name(cases[i].name, &function), is_wrapped);
        if (!is_wrapped)
            continue;
        assert_string_equal(buffer_string(&text), cases[i].without_tier);
        assert_int_equal(function.size, strlen(cases[i].in_source));
        assert_memory_equal(function.data, cases[i].in_source, function.size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tier_in_a_name_gives_the_quirks),
        cmocka_unit_test(names_are_taken_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
