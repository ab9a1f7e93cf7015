#include "cli/arguments.h"

#include "base/buffer.h"
#include "support/unit.h"

#include <fcntl.h>
#include <unistd.h>

static const char *joined(struct buffer *text, const string_list *words)
{
    text->count = 0;
    vector_each(word, words)
        buffer_add_format(text, "%s%s", text->count ? " " : "", *word);
    return buffer_string(text);
}

TEST(recordings_are_told_from_symbols)
{
    static const struct {
        const char *file, *words[2];
        const char *inputs, *symbols;
    } cases[] = {
        {.file = "old.data",
         .words = {"old.data", "main"},
         .inputs = "old.data",
         .symbols = "main"},
        {.file = "a.tar.zst",
         .words = {"main", "a.tar.zst"},
         .inputs = "a.tar.zst",
         .symbols = "main"},
        {.file = "main", .words = {"main", "f"}, .inputs = "", .symbols = "main f"},
        {.file = "perf.data", .words = {"T.data", "f"}, .inputs = "", .symbols = "T.data f"},
        {.file = "main",
         .words = {"pref.data", "f"},
         .inputs = "pref.data",
         .symbols = "pref.data f"},
    };
    char folder[] = "/tmp/hotloop-arguments-XXXXXX";
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    SCOPED_BUFFER struct buffer text = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct options options = {0};
        vector_push(&options.arguments, cases[i].words[0]);
        vector_push(&options.arguments, cases[i].words[1]);
        close(creat(cases[i].file, 0600));
        take_inputs_from_arguments(ARGUMENTS_ARE_SYMBOLS, &options);
        unlink(cases[i].file);
        assert_string_equal(joined(&text, &options.inputs), cases[i].inputs);
        assert_string_equal(joined(&text, &options.arguments), cases[i].symbols);
        options_deinit(&options);
    }
    rmdir(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recordings_are_told_from_symbols),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
