#include "format/kallsyms.h"

#include "base/lines.h"
#include "base/sort.h"

enum {
    MAX_ADDRESS_DIGITS = 16,
    ORDER_PROBES = 32,
    LAST_SYMBOL_SIZE = 4096
};

// Positions are offsets into the text that the line was read from.
struct line {
    size_t start, end; // `end` is the next line's start
    bool is_valid;
    uint64_t address;
    uint8_t type; // a letter, as nm prints
    struct bytes name, module;
};

static const uint8_t *skip_blanks(const uint8_t *at, const uint8_t *end)
{
    while (at < end && byte_is_blank(*at))
        at++;
    return at;
}

// Converts eight lower-case hexadecimal digits at once, and checks them by converting back.
static ALWAYS_INLINE bool read_eight_digits(const uint8_t *at, uint64_t *value)
{
    const uint64_t each = 0x0101010101010101;
    uint64_t text = load_u64(at, !HOST_IS_BIG_ENDIAN);
    uint64_t digits = ((text & 0xf * each) + (text >> 6 & each) * 9) & 0xf * each;
    uint64_t letters = (digits + 6 * each) >> 4 & each;
    uint64_t packed = (digits | digits >> 4) & 0x00ff00ff00ff00ff;
    packed = (packed | packed >> 8) & 0x0000ffff0000ffff;
    *value = (uint32_t)(packed | packed >> 16);
    return digits + '0' * each + letters * ('a' - 10 - '0') == text;
}

static ALWAYS_INLINE const uint8_t *read_address(const uint8_t *at, const uint8_t *end,
                                                 uint64_t *address)
{
    // One more than its value, for each digit.
    static const uint8_t digits[256] = {
        ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['a'] = 11,
        12,        13, 14, 15, 16, ['A'] = 11, 12, 13, 14, 15, 16};
    uint64_t value = 0, low = 0;
    if (end - at >= MAX_ADDRESS_DIGITS && read_eight_digits(at, &value) &&
        read_eight_digits(at + MAX_ADDRESS_DIGITS / 2, &low)) {
        *address = value << 32 | low;
        return at + MAX_ADDRESS_DIGITS;
    }
    value = 0;
    for (end = at + MINIMUM(end - at, MAX_ADDRESS_DIGITS); at < end && digits[*at]; at++)
        value = value << 4 | (digits[*at] - 1);
    *address = value;
    return at;
}

static void split_module(struct line *line)
{
    const uint8_t *name = line->name.data, *last = name + line->name.size - 1;
    const uint8_t *bracket = *last == ']' ? memrchr(name, '[', line->name.size) : NULL;
    if (!bracket || bracket == name || !byte_is_blank(bracket[-1]))
        return;
    line->module = (struct bytes){bracket + 1, last - bracket - 1};
    while (byte_is_blank(bracket[-1]))
        bracket--;
    line->name.size = bracket - name;
}

static ALWAYS_INLINE struct line line_at(struct bytes text, size_t start)
{
    struct bytes rest = {text.data + start, text.size - start}, content = take_line(&rest);
    const uint8_t *first = content.data, *end = first + content.size;
    struct line line = {start, text.size - rest.size};
    while (end > first && byte_is_blank(end[-1]))
        end--;
    const uint8_t *after_address = read_address(first, end, &line.address);
    const uint8_t *type = skip_blanks(after_address, end);
    if (after_address == first || type == after_address || end - type < 3 ||
        !byte_is_blank(type[1]))
        return line;
    const uint8_t *name = skip_blanks(type + 1, end);
    line.is_valid = true;
    line.type = *type;
    line.name = (struct bytes){name, end - name};
    split_module(&line);
    return line;
}

static struct line line_around(struct bytes text, size_t position)
{
    return line_at(text, line_start(text, position));
}

// Where the kernel's own lines end, if they are in order.
static size_t find_modules(struct bytes text)
{
    size_t low = 0, high = text.size;
    while (low < high) {
        struct line line = line_around(text, low + (high - low) / 2);
        if (line.is_valid && !line.module.size)
            low = line.end;
        else
            high = line.start;
    }
    return low;
}

// Where the lines up to `address` end. Reads no more than addresses.
static size_t end_of_lines_up_to(struct bytes lines, uint64_t address)
{
    size_t low = 0, high = lines.size;
    while (low < high) {
        size_t middle = low + (high - low) / 2, start = line_start(lines, middle);
        uint64_t listed = 0;
        read_address(lines.data + start, lines.data + lines.size, &listed);
        if (listed <= address)
            low = middle + 1;
        else
            high = start;
    }
    return MINIMUM(low, high);
}

// Checks one line in each `stride` bytes.
static bool is_in_order(struct bytes text, size_t modules_start, size_t stride)
{
    uint64_t previous = 0;
    for (size_t position = 0; position < text.size;) {
        struct line line = line_at(text, stride ? line_start(text, position) : position);
        if (position < modules_start ? !line.is_valid || line.module.size || line.address < previous
                                     : line.is_valid && !line.module.size)
            return false;
        previous = line.address;
        position = MAXIMUM(line.end, position + stride);
    }
    return true;
}

static bool bytes_equal_text(struct bytes bytes, const char *text)
{
    return bytes.size == strlen(text) && bytes_start_with(bytes, text);
}

// Makes the list from the lines of `module`, which is "" for the kernel's own.
static void copy_sorted(struct kallsyms *list, struct bytes text, const char *module)
{
    SCOPED_VECTOR VECTOR(struct sort_item) order = {0};
    for (size_t start = 0; start < MINIMUM(text.size, UINT32_MAX);) {
        struct line line = line_at(text, start);
        if (line.is_valid && bytes_equal_text(line.module, module))
            vector_push(&order, (struct sort_item){line.address, start});
        start = line.end;
    }
    sort_by_key(order.items, order.count);
    vector_each(item, &order) {
        struct line line = line_at(text, item->index);
        const uint8_t *start = text.data + line.start;
        buffer_add(&list->sorted_copy, start, line.name.data + line.name.size - start);
        buffer_add_char(&list->sorted_copy, '\n');
    }
    list->lines = bytes_of_buffer(&list->sorted_copy);
}

void kallsyms_init(struct kallsyms *list, struct bytes text, bool is_from_kernel)
{
    text = without_byte_order_mark(text);
    size_t modules_start = find_modules(text);
    *list = (struct kallsyms){bytes_slice(text, 0, modules_start), bytes_from(text, modules_start)};
    if (!is_in_order(text, modules_start, is_from_kernel ? text.size / ORDER_PROBES : 0)) {
        list->module_lines = text;
        copy_sorted(list, text, "");
    }
}

void kallsyms_init_module(struct kallsyms *list, const struct kallsyms *all, const char *module)
{
    *list = (struct kallsyms){0};
    SCOPED_FREE char *tag = string_format("[%s]", module);
    const uint8_t *first = NULL, *last = NULL, *found = NULL;
    struct bytes text = all->module_lines, rest = text;
    while (rest.size && (found = memmem(rest.data, rest.size, tag, strlen(tag)))) {
        first = first ? first : found;
        last = found;
        rest = bytes_from(text, found + 1 - text.data);
    }
    if (!first)
        return;
    size_t start = line_start(text, first - text.data);
    size_t end = line_around(text, last - text.data).end;
    copy_sorted(list, bytes_slice(text, start, end - start), module);
}

void kallsyms_deinit(struct kallsyms *list)
{
    buffer_deinit(&list->sorted_copy);
    *list = (struct kallsyms){0};
}

bool kallsyms_has_addresses(const struct kallsyms *list)
{
    return list->lines.size && line_around(list->lines, list->lines.size - 1).address;
}

static bool is_code(const struct line *line)
{
    return line->type == 't' || line->type == 'T' || line->type == 'w' || line->type == 'W';
}

// ARM's and RISC-V's modules keep the assembler's marks of code and data, such as "$x".
static bool is_marker(const struct line *line)
{
    return !line->is_valid || line->name.data[0] == '$' || bytes_start_with(line->name, ".L");
}

static uint64_t size_of(struct bytes text, struct line line)
{
    for (struct line next = line; next.end < text.size;) {
        next = line_at(text, next.end);
        if (!is_marker(&next) && next.address > line.address)
            return next.address - line.address;
    }
    return MINIMUM(LAST_SYMBOL_SIZE, UINT64_MAX - line.address);
}

// Labels that end a section of code start nothing.
static bool ends_code(const struct line *line)
{
    return bytes_equal_text(line->name, "_etext") || bytes_equal_text(line->name, "_einittext");
}

bool kallsyms_find(const struct kallsyms *list, uint64_t address, struct kallsyms_symbol *symbol)
{
    struct line line = {.start = end_of_lines_up_to(list->lines, address)};
    while (line.start && is_marker(&line))
        line = line_around(list->lines, line.start - 1);
    if (is_marker(&line) || !line.address || line.type == KALLSYMS_GAP)
        return false;
    *symbol = (struct kallsyms_symbol){.address = line.address,
                                       .size = size_of(list->lines, line),
                                       .name = line.name,
                                       .is_code = is_code(&line) && !ends_code(&line)};
    return address - symbol->address < symbol->size;
}

uint64_t kallsyms_address_of(const struct kallsyms *list, const char *name)
{
    struct bytes text = list->lines;
    for (size_t start = 0; start < text.size;) {
        const uint8_t *found = memmem(text.data + start, text.size - start, name, strlen(name));
        if (!found)
            break;
        struct line line = line_around(text, found - text.data);
        if (line.is_valid && bytes_equal_text(line.name, name))
            return line.address;
        start = line.end;
    }
    return 0;
}

uint64_t kallsyms_first_code(const struct kallsyms *list)
{
    for (struct line line = {0}; line.end < list->lines.size;) {
        line = line_at(list->lines, line.end);
        if (is_code(&line))
            return line.address;
    }
    return 0;
}
