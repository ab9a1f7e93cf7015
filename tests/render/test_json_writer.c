#include "render/json_writer.h"

#include "support/unit.h"

static const char *nested_example(struct json *json)
{
    json_open(json, '{');
    json_open(json_any_key(json, "a\"b"), '[');
    json_count(json, 15);
    json_id(json, NO_ID);
    json_real(json, 1.0 / 3);
    json_open(json, '{');
    json_close(json, '}');
    json_close(json, ']');
    json_flag(json_any_key(json, "c"), false);
    json_close(json, '}');
    return buffer_string(json->text);
}

TEST(commas_stand_only_between_values)
{
    SCOPED_BUFFER struct buffer compact = {0}, spaced = {0};
    assert_string_equal(nested_example(&(struct json){&compact}),
                        "{\"a\\\"b\":[15,-1,0.333333,{}],\"c\":false}");
    assert_string_equal(nested_example(&(struct json){&spaced, true}),
                        "{\"a\\\"b\": [15, -1, 0.333333, {}], \"c\": false}");
}

TEST(a_comma_ends_its_line_even_after_a_flush)
{
    SCOPED_BUFFER struct buffer text = {0};
    struct json json = {&text};
    json_open(&json, '{');
    json_new_line(&json, 2);
    json_count(json_key(&json, "a"), 1);
    assert_string_equal(buffer_string(&text), "{\n  \"a\":1");
    text.count = 0;
    json_new_line(&json, 2);
    json_count(json_key(&json, "b"), 2);
    assert_string_equal(buffer_string(&text), ",\n  \"b\":2");
}

TEST(strings_are_escaped)
{
    static const char *const cases[][2] = {
        {NULL, "null"},
        {"größe", "\"größe\""},
        {"a\\\"", "\"a\\\\\\\"\""},
        {"\033[0m\n", "\"\\u001b[0m\\u000a\""},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        SCOPED_BUFFER struct buffer text = {0};
        json_string(&(struct json){&text}, cases[i][0]);
        assert_string_equal(buffer_string(&text), cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commas_stand_only_between_values),
        cmocka_unit_test(a_comma_ends_its_line_even_after_a_flush),
        cmocka_unit_test(strings_are_escaped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
