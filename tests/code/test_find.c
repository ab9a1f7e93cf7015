// This program's own file stands in for the wanted one.
#include "code/files/find.h"
#include "support/unit.h"

static const struct manifest_key new_kind = {.kind = "a-new-kind", .object = "/bin/app"};

static struct elf_file *search_and_count(void *count)
{
    ++*(unsigned *)count;
    return elf_file_open("/proc/self/exe");
}

static struct finder *finder_with_archive(const struct search_paths *paths)
{
    struct finder *finder = finder_create(paths);
    archive_contents_add(&finder->archived, (struct manifest_entry){{ENTRY_RECORDING, 1}});
    return finder;
}

TEST(a_new_kind_of_file_is_noted_and_then_recalled_without_a_search)
{
    const struct search_paths paths = {0};
    struct finder *maker = finder_create(&paths), *reader = finder_create(&paths);
    maker->output = &reader->archived;
    unsigned searches = 0;
    struct elf_request request = {
        .key = new_kind, .search = search_and_count, .context = &searches};

    struct elf_file *found = find_elf(maker, &request), *recalled = find_elf(reader, &request);
    assert_int_equal(searches, 1);
    assert_string_equal(recalled->path, found->path);
    assert_ptr_equal(recalled->bytes.data, found->bytes.data);

    elf_file_close(recalled);
    elf_file_close(found);
    finder_destroy(reader);
    finder_destroy(maker);
}

TEST(an_unverified_file_is_listed_without_its_content)
{
    SCOPED(archive_contents_deinit) struct archive_contents output = {0};
    const struct search_paths paths = {0};
    struct finder *finder = finder_create(&paths);
    finder->output = &output;
    struct elf_request request = {.key = new_kind,
                                  .expected_path = "/expected",
                                  .search = search_and_count,
                                  .context = &(unsigned){0},
                                  .is_unverified = true};
    elf_file_close(find_elf(finder, &request));
    assert_int_equal(output.list.count, 1);
    assert_string_equal(output.list.items->path, "/expected");
    assert_false(output.list.items->has_content);
    finder_destroy(finder);
}

TEST(with_an_archive_only_a_fitting_option_allows_a_search)
{
    static const char *folder = "/debug";
    static struct source_map map = {"/old", "/new"};
    const struct search_paths none = {0}, symfs = {.symfs = "/root"}, vmlinux = {.vmlinux = "/k"},
                              debug_dir = {.debug_dirs = {&folder, 1}},
                              source_map = {.source_maps = {&map, 1}};
    const struct {
        const char *kind;
        const struct search_paths *paths;
        bool may_search;
    } cases[] = {
        {ENTRY_CODE, &none, false},
        {ENTRY_CODE, &debug_dir, true},
        {ENTRY_CODE, &source_map, false},
        {ENTRY_SOURCE, &debug_dir, false},
        {ENTRY_SOURCE, &source_map, true},
        {ENTRY_SPLIT_DEBUG, &source_map, true},
        {ENTRY_KERNEL_SYMBOLS, &vmlinux, true},
        {ENTRY_PERF_MAP, &debug_dir, false},
        {ENTRY_PERF_MAP, &symfs, true},
        {ENTRY_PART, &symfs, false},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct finder *finder = finder_with_archive(cases[i].paths);
        assert_int_equal(find_may_search(finder, (struct manifest_key){cases[i].kind, 1}),
                         cases[i].may_search);
        finder_destroy(finder);
    }
}

TEST(a_plain_input_allows_searches_for_images_and_for_its_own_files)
{
    const struct search_paths paths = {0};
    struct finder *finder = finder_with_archive(&paths);
    map_entry(&finder->plain_inputs, 2);
    assert_true(find_may_search(finder, (struct manifest_key){ENTRY_CODE}));
    assert_true(find_may_search(finder, (struct manifest_key){ENTRY_PERF_MAP, 2}));
    assert_false(find_may_search(finder, (struct manifest_key){ENTRY_PERF_MAP, 1}));
    finder_destroy(finder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_kind_of_file_is_noted_and_then_recalled_without_a_search),
        cmocka_unit_test(an_unverified_file_is_listed_without_its_content),
        cmocka_unit_test(with_an_archive_only_a_fitting_option_allows_a_search),
        cmocka_unit_test(a_plain_input_allows_searches_for_images_and_for_its_own_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
