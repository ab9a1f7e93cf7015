#include "render/csv.h"

#include "support/unit.h"

struct file {
    const char *path;
    uint32_t line;
};

static unsigned titles_evaluated, values_evaluated;

static void file_columns(struct table *table, const struct file *file)
{
    path_column(table, "path", (titles_evaluated++, "File"), (values_evaluated++, file->path));
    number_column(table, "line", "Line", number_unless_zero(file->line), .need = NEED_LOW);
    flag_column(table, NULL, "Known", file->line > 0);
}

static void assert_csv(const struct file *files, size_t count, const char *expected)
{
    titles_evaluated = values_evaluated = 0;
    SCOPED_PAGE struct page page = {0};
    struct table *table = page_add_table(&page, "files", NULL);
    file_columns(table, &(struct file){0});
    for (size_t i = 0; i < count; i++) {
        table_begin_row(table, NO_SUBJECT);
        file_columns(table, &files[i]);
    }
    assert_int_equal(titles_evaluated, 1);
    assert_int_equal(values_evaluated, count);
    assert_int_equal(table_find_column(table, "line")->need, NEED_LOW);

    struct output output = {.jobs = 1};
    render_csv(&output, &page);
    assert_string_equal(buffer_string(&output.buffer), expected);
    buffer_deinit(&output.buffer);
}

TEST(an_empty_table_has_its_columns)
{
    assert_csv(NULL, 0, "path,line\n");
}

TEST(each_value_stands_under_its_field)
{
    assert_csv((struct file[]){{"mm.c", 15}, {"start.S", 0}}, 2, "path,line\nmm.c,15\nstart.S,\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_table_has_its_columns),
        cmocka_unit_test(each_value_stands_under_its_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
