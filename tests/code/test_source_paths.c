#include "base/buffer.h"
#include "code/files/source_paths.h"
#include "support/unit.h"

// `expected` has the paths in order, with a question mark after each guess.
static void check(const struct search_paths *search, const char *name, const char *expected)
{
    SCOPED(arena_deinit) struct arena arena = {0};
    SCOPED_VECTOR struct source_paths paths = {0};
    struct source_query query = {.name = name, .directory = "/b", .recorded_path = "/opt/app"};
    source_paths_list(search, &query, &arena, &paths);
    SCOPED_BUFFER struct buffer text = {0};
    vector_each(path, &paths)
        buffer_add_format(&text, "%s%s%s", text.count ? " " : "", path->path,
                          path->is_guess ? "?" : "");
    assert_string_equal(buffer_string(&text), expected);
}

TEST(tries_ever_shorter_ends_here_and_beside_the_binary)
{
    check(&(struct search_paths){0}, "/b/src/a.c",
          "/b/src/a.c src/a.c /opt/src/a.c b/src/a.c? /opt/b/src/a.c? a.c? /opt/a.c?");
}

TEST(puts_the_users_paths_first_and_never_guesses_at_a_system_file)
{
    struct source_map maps[] = {{"/usr/inc", "/wrong"}, {"/usr/include", "/new"}};
    check(&(struct search_paths){.symfs = "/root", .source_maps = {maps, 2}}, "/usr/include/a.h",
          "/new/a.h /root/usr/include/a.h /usr/include/a.h");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tries_ever_shorter_ends_here_and_beside_the_binary),
        cmocka_unit_test(puts_the_users_paths_first_and_never_guesses_at_a_system_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
