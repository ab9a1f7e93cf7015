#include "format/carried.h"
#include "support/unit.h"

#include <assert.h>

static struct bytes text(const char *string)
{
    return (struct bytes){(const uint8_t *)string, strlen(string)};
}

static struct carried parse(const void *data, size_t size, bool swapped)
{
    struct carried carried = {0};
    struct cursor stream = cursor_over((struct bytes){data, size}, swapped);
    for (struct perf_record record; perf_record_next(&stream, &record);)
        carried_absorb(&carried, &record);
    return carried;
}

TEST(what_is_written_reads_back)
{
    SCOPED_BUFFER struct buffer records = {0}, large = {0};
    for (unsigned i = 0; i < 40000; i++)
        buffer_add_decimal(&large, i);
    struct carried_writer writer = {&records};
    carried_write_start(&writer, "hotloop 9");
    uint32_t file =
        carried_write_file(&writer, &(struct carried_file){CARRIED_KALLSYMS, CARRIED_ANY_PID});
    carried_write_content(&writer, file, (struct bytes){(uint8_t *)large.items, 7});
    uint32_t code = carried_write_code(&writer, &(struct carried_code){5, 0x1000, text("abc"), 10});
    carried_write_content(&writer, file,
                          (struct bytes){(uint8_t *)large.items + 7, large.count - 7});
    carried_write_held(&writer, code, 20, 30);
    carried_write_omission(&writer, &(struct carried_omission){6, UNSAVED_GONE, 40});
    carried_write_end(&writer);

    SCOPED(carried_deinit) struct carried carried = parse(records.items, records.count, false);
    assert_true(carried.is_finished);
    assert_int_equal(carried.damaged_entries, 0);
    assert_memory_equal(carried.recorder.data, "hotloop 9", 9);
    struct bytes content = carried_kernel_file(&carried, CARRIED_KALLSYMS);
    assert_int_equal(content.size, large.count);
    assert_memory_equal(content.data, large.items, large.count);
    assert_int_equal(carried.code.items[0].until, 20);
    assert_int_equal(carried.code.items[0].changed, 30);
    assert_int_equal(carried.omissions.items[0].reason, UNSAVED_GONE);
}

// Spelt out from the specification: a big-endian snapshot, with a field that a later release added.
static const uint8_t stored[80] = {
    // clang-format off
    0, 0, 0, 65, 0, 0, 0, 80,  'h', 'o', 't', 'l', 'o', 'o', 'p', 0,  0, 1, 0, 3, 0, 5, 0, 2,
    0, 0, 0, 0, 0, 0, 0, 0,  0, 0, 0, 0, 0, 0, 0, 42,  0, 0, 0, 0, 0, 0, 0x10, 0,
    0, 0, 0, 0, 0, 0, 0, 99,  1, 2, 3, 4, 5, 6, 7, 8,  0x90, 0xc3,
    // clang-format on
};

TEST(the_stored_layout_stays_readable)
{
    SCOPED(carried_deinit) struct carried carried = parse(stored, 80, !HOST_IS_BIG_ENDIAN);
    assert_int_equal(carried.code.count, 1);
    assert(carried.code.items);
    struct carried_code code = carried.code.items[0];
    assert_int_equal(code.pid, 42);
    assert_int_equal(code.address, 0x1000);
    assert_int_equal(code.from, 99);
    assert_int_equal(code.until, 99);
    assert_int_equal(code.bytes.size, 2);
    assert_memory_equal(code.bytes.data, "\x90\xc3", 2);
}

TEST(other_entries_are_skipped_or_counted)
{
    static const struct {
        uint8_t offset, value, damaged, is_later;
    } changes[] = {{8, 'x', 0, 0}, {17, 2, 0, 1}, {19, 200, 0, 0}, {19, 4, 1, 0},
                   {19, 6, 1, 0},  {21, 9, 1, 0}, {23, 17, 1, 0},  {31, 1, 1, 0}};
    for (size_t i = 0; i < ARRAY_LENGTH(changes); i++) {
        uint8_t changed[sizeof stored];
        memcpy(changed, stored, sizeof stored);
        changed[changes[i].offset] = changes[i].value;
        SCOPED(carried_deinit) struct carried carried = parse(changed, 80, !HOST_IS_BIG_ENDIAN);
        assert_int_equal(carried.code.count, 0);
        assert_int_equal(carried.damaged_entries, changes[i].damaged);
        assert_int_equal(carried.has_later_version, changes[i].is_later);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_written_reads_back),
        cmocka_unit_test(the_stored_layout_stays_readable),
        cmocka_unit_test(other_entries_are_skipped_or_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
