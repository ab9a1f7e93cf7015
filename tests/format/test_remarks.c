// Compilers' reasons for not vectorising, in the forms that clang 14 to 19 and gcc 12 write.
#include "format/remarks.h"
#include "support/unit.h"

#define DOCUMENT(kind, name, place, arguments)                                                     \
    "--- !" kind "\nPass:            loop-vectorize\nName:            " name                       \
    "\nDebugLoc:        { " place " }\nFunction:        f\nArgs:\n" arguments "...\n"
#define VERDICT(place)                                                                             \
    DOCUMENT("Missed", "MissedDetails", place, "  - String: loop not vectorized\n")
#define REASON(text)                                                                               \
    DOCUMENT("Analysis", "Any", "File: k.c, Line: 9, Column: 5",                                   \
             "  - String:          'loop not vectorized: '\n  - String:          " text "\n")
#define AT_LOOP "File: k.c, Line: 8, Column: 3"
#define GCC_VERDICT "src/k.c:8:3: missed: couldn't vectorize loop\n"

TEST(the_reason_is_that_of_the_loop_at_the_line)
{
    static const struct {
        const char *text, *reason;
    } cases[] = {
        {REASON("no bounds") VERDICT(AT_LOOP), "no bounds"},
        {REASON("'it''s, odd'") VERDICT("File: '/a, b/k.c', \n     Line: 8, Column: 3"),
         "it's, odd"},
        {REASON("first") REASON("second") VERDICT(AT_LOOP), "first"},
        {REASON("of another") VERDICT("File: k.c, Line: 80, Column: 3") VERDICT(AT_LOOP), ""},
        {REASON("of another") VERDICT("File: ok.c, Line: 8, Column: 3"), ""},
        {REASON("one") VERDICT(AT_LOOP) REASON("another") VERDICT(AT_LOOP), ""},
        {GCC_VERDICT "k.c:9:1: missed: not vectorized: control flow in loop.\r\n",
         "control flow in loop"},
        {GCC_VERDICT "k.c:9:1: missed: not vectorized: no vectype for stmt: _6 = *_5;", ""},
        {"k.c:8:3: missed: not vectorized: of a block", ""},
        {"", ""},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        SCOPED_BUFFER struct buffer reason = {0};
        bool is_found = remarks_find_reason(bytes_of_text(cases[i].text), "k.c", 8, &reason);
        assert_string_equal(buffer_string(&reason), cases[i].reason);
        assert_int_equal(is_found, reason.count > 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reason_is_that_of_the_loop_at_the_line)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
