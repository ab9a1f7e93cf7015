#include "base/buffer.h"
#include "base/lines.h"
#include "support/unit.h"

enum {
    ROUNDS = 2000,
    MOST_LINES = 6,
    LONGEST_LINE = 50
};

// Builds a text from lines whose places are known, and looks for them again.
static void check_random_text(uint64_t *seed)
{
    static const char *const ends[] = {"\n", "\r\n", "\r", ""};
    static const char others[] = "a \t\0\v\x8a\x8d\xff";
    SCOPED_BUFFER struct buffer built = {0};
    size_t starts[MOST_LINES + 1] = {0}, lengths[MOST_LINES];
    size_t count = 1 + random_below(seed, MOST_LINES);
    const char *end = "";
    for (size_t i = 0; i < count; i++) {
        bool follows_cr = *end == '\r' && !end[1];
        end = ends[random_below(seed, ARRAY_LENGTH(ends) - (i + 1 < count))];
        lengths[i] = random_below(seed, LONGEST_LINE) + (!*end || (follows_cr && *end == '\n'));
        for (size_t left = lengths[i]; left > 0; left--)
            buffer_add_char(&built, others[random_below(seed, sizeof others)]);
        buffer_add_string(&built, end);
        starts[i + 1] = built.count;
    }

    struct bytes text = bytes_of_buffer(&built), rest = text;
    for (size_t i = 0; i < count; i++) {
        struct bytes line = take_line(&rest);
        assert_ptr_equal(line.data, text.data + starts[i]);
        assert_int_equal(line.size, lengths[i]);
        for (size_t at = starts[i]; at < starts[i + 1]; at++)
            assert_int_equal(line_start(text, at), starts[i]);
    }
    assert_int_equal(rest.size, 0);
    assert_int_equal(line_start(text, text.size), *end ? text.size : starts[count - 1]);
}

TEST(lines_are_found_from_either_side_whatever_ends_them)
{
    uint64_t seed = 1;
    for (size_t round = 0; round < ROUNDS; round++)
        check_random_text(&seed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_found_from_either_side_whatever_ends_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
