#include "archive/contents.h"
#include "support/unit.h"

#define SCOPED_CONTENTS SCOPED(archive_contents_deinit) struct archive_contents

static void add(struct archive_contents *contents, struct manifest_key key, const char *path,
                bool has_content)
{
    archive_contents_add(
        contents, (struct manifest_entry){.key = key, .path = path, .has_content = has_content});
}

TEST(finds_first_the_entry_that_has_content)
{
    SCOPED_CONTENTS contents = {0};
    struct manifest_key code = {.kind = ENTRY_CODE, .object = "/bin/ls"};
    add(&contents, code, "/a/missing", false);
    add(&contents, (struct manifest_key){.kind = ENTRY_DEBUG, .object = "/bin/ls"}, "/debug", true);
    add(&contents, code, "/b/found", true);
    archive_contents_sort(&contents);

    const struct manifest_entry *entry = archive_contents_find(&contents, code);
    assert_string_equal(entry->path, "/b/found");
    entry = archive_contents_next(&contents, entry);
    assert_string_equal(entry->path, "/a/missing");
    assert_null(archive_contents_next(&contents, entry));
    code.object = "/bin/cat";
    assert_null(archive_contents_find(&contents, code));
}

TEST(a_redacted_copy_replaces_one_input_and_its_parts)
{
    SCOPED_CONTENTS contents = {0};
    for (uint32_t input = 1; input <= 2; input++) {
        add(&contents, (struct manifest_key){ENTRY_RECORDING, input}, "perf.data", true);
        add(&contents, (struct manifest_key){ENTRY_PART, input}, "data.0", true);
    }
    archive_contents_redact(&contents, 1, (struct mapped_file){0});
    archive_contents_sort(&contents);

    assert_string_equal(
        archive_contents_find(&contents, (struct manifest_key){ENTRY_RECORDING, 1})->detail,
        RECORDING_REDACTED);
    assert_null(archive_contents_find(&contents, (struct manifest_key){ENTRY_PART, 1}));
    assert_null(
        archive_contents_find(&contents, (struct manifest_key){ENTRY_RECORDING, 2})->detail);
    assert_non_null(archive_contents_find(&contents, (struct manifest_key){ENTRY_PART, 2}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_first_the_entry_that_has_content),
        cmocka_unit_test(a_redacted_copy_replaces_one_input_and_its_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
