// Every byte of a name gets a rank, and the lowest ranks are dropped until the rest fits. Names
// that come out alike are shortened again with the bytes where they differ "pinned", which means
// that those are dropped last. So sort<int> and sort<long> do not both become sort<…>.
#include "code/names/short_name.h"

#include "base/buffer.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/text.h"
#include "base/utf8.h"
#include "base/workers.h"
#include "code/names/name_ranks.h"
#include "code/names/name_suffix.h"

#include <ctype.h>

enum {
    NAMES_PER_SLICE = 128,
    MAX_PINS = 4,
    MAX_WIDTH = 1 << 12
};

struct long_name {
    const char **shown;
    const char *text;
    size_t length, width;
    uint32_t pins[MAX_PINS];
    uint32_t pin_count;
    uint32_t number; // shown after it, unless zero
    uint64_t shown_hash;
};

// What one worker needs to fit a name.
struct shortener {
    const char *ellipsis;
    size_t ellipsis_width;
    VECTOR(name_rank) ranks;
    VECTOR(ptrdiff_t) savings; // the columns gained by dropping each rank after those below it
    struct buffer text;
};

struct name_set {
    struct fitting fitting;
    struct arena *arena;
    VECTOR(struct long_name) names;
    id_list pending; // those that are to be shortened, or shortened again
    uint32_t last_number;
};

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

// Counted on a character's first byte. Those from U+3000 on are taken to be wide, as most are.
static size_t columns_of_byte(char byte)
{
    return continues_character(byte) ? 0 : (unsigned char)byte >= 0xe3 ? 2 : 1;
}

static size_t columns_of(const char *text)
{
    size_t columns = 0;
    for (; *text; text++)
        columns += columns_of_byte(*text);
    return columns;
}

static bool is_in_word(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || (byte & 0x80);
}

static void keep_pinned_words(const struct long_name *name, name_rank *ranks)
{
    for (uint32_t i = 0; i < name->pin_count; i++) {
        size_t start = name->pins[i], end = start + (start < name->length);
        while (start > 0 && is_in_word(name->text[start - 1]))
            start--;
        while (is_in_word(name->text[end]))
            end++;
        for (size_t at = start; at < end; at++)
            ranks[at] = RANK_ESSENTIAL;
    }
}

static bool is_pinned(const struct long_name *name, size_t at)
{
    for (uint32_t i = 0; i < name->pin_count; i++)
        if (name->pins[i] == at)
            return true;
    return false;
}

// For a name whose essentials are too wide: ranks them by how near they are to an end or a pin.
static void rank_by_nearness(const struct long_name *name, name_rank *ranks, name_rank highest)
{
    name_rank rank = highest;
    for (size_t at = 0; at < name->length; at++) {
        bool is_essential = ranks[at] == RANK_ESSENTIAL;
        rank -= is_essential && rank > 1 && !continues_character(name->text[at]);
        rank = is_pinned(name, at) ? highest : rank;
        ranks[at] = is_essential ? rank : 0;
    }
    rank = highest - 1;
    for (size_t at = name->length; at-- > 0;) {
        if (!ranks[at])
            continue;
        ranks[at] = MAXIMUM(ranks[at], rank);
        rank = is_pinned(name, at) ? highest : rank;
        rank -= rank > 1 && !continues_character(name->text[at]);
    }
}

// Whether a word at `start` follows "::", or a dot that does not begin a suffix.
static bool begins_component(const struct long_name *name, const name_rank *ranks, size_t start,
                             size_t dotted_length)
{
    const char *word = name->text + start;
    return ranks[start - 1] && ranks[start - 2] && is_in_word(*word) &&
           (text_starts_with(word - 2, "::") || (word[-1] == '.' && start < dotted_length));
}

// Of a name that loses its middle, the last component says most. It stays if it leaves a little
// room for the rest.
static void keep_own_word(const struct long_name *name, name_rank *ranks, name_rank highest,
                          size_t room)
{
    size_t start = name->length;
    size_t dotted_length = strchr(name->text, ':') && !text_starts_with(name->text, "py::")
                               ? 0
                               : written_raw_name(name->text).size;
    while (start > 2 && !begins_component(name, ranks, start, dotted_length))
        start--;
    size_t end = start, columns = 0;
    for (; is_in_word(name->text[end]); end++)
        columns += columns_of_byte(name->text[end]);
    if (start <= 2 || columns > room)
        return;
    // Its brackets come next, and what it belongs to last.
    for (size_t at = 0; at < name->length; at++) {
        if (ranks[at])
            ranks[at] = at >= end     ? highest - 1
                        : at >= start ? highest
                                      : MINIMUM(ranks[at], highest - 2);
    }
}

// The lowest rank that can stay; above `highest` if not even that fits.
static unsigned lowest_kept_rank(struct shortener *shortener, const struct long_name *name,
                                 name_rank highest, size_t width)
{
    vector_reserve(&shortener->savings, highest + 1U);
    ptrdiff_t *savings = memset(shortener->savings.items, 0, (highest + 1U) * sizeof *savings);
    const name_rank *ranks = shortener->ranks.items;
    ptrdiff_t columns = 0, ellipsis = shortener->ellipsis_width;
    for (size_t start = 0, end = 0; start < name->length; start = end) {
        ptrdiff_t run = 0;
        for (; end < name->length && ranks[end] == ranks[start]; end++)
            run += columns_of_byte(name->text[end]);
        columns += run;
        // A dropped run needs an ellipsis, until the one before it is dropped too.
        savings[ranks[start]] += run - ellipsis;
        if (start)
            savings[MAXIMUM(ranks[start], ranks[start - 1])] += ellipsis;
    }
    unsigned rank = 0;
    while (rank <= highest && columns > (ptrdiff_t)width)
        columns -= savings[rank++];
    return rank;
}

// Nobody misses a return type, so it goes without an ellipsis, unless it tells names apart.
static void drop_return_type(struct long_name *name, name_rank *ranks, size_t length)
{
    for (uint32_t i = 0; i < name->pin_count; i++)
        if (name->pins[i] < length)
            return;
    for (uint32_t i = 0; i < name->pin_count; i++)
        name->pins[i] -= length;
    name->text += length;
    name->length -= length;
    memmove(ranks, ranks + length, name->length * sizeof *ranks);
}

static size_t length_without_marks(const struct long_name *name)
{
    if (text_ends_with(name->text, INLINED_MARK))
        return name->length - strlen(INLINED_MARK);
    const char *open = text_ends_with(name->text, FOLDED_MARK) ? strrchr(name->text, '[') : NULL;
    return open && open > name->text ? (size_t)(open - 1 - name->text) : name->length;
}

// Leaves the text in `shortener->text`.
static void fit(struct shortener *shortener, const struct long_name *whole, size_t width)
{
    struct long_name copy = *whole, *name = &copy;
    name_rank *ranks = vector_reserve(&shortener->ranks, name->length);
    size_t own_length = length_without_marks(name);
    for (size_t at = own_length; at < name->length; at++)
        ranks[at] = RANK_ESSENTIAL;
    drop_return_type(name, ranks, rank_name(name->text, own_length, ranks));
    keep_pinned_words(name, ranks);
    unsigned lowest = lowest_kept_rank(shortener, name, RANK_ESSENTIAL, width);
    if (lowest > RANK_ESSENTIAL) {
        name_rank highest = MINIMUM(width, MAX_WIDTH) + 2;
        rank_by_nearness(name, ranks, highest);
        if (!name->pin_count)
            keep_own_word(name, ranks, highest,
                          width - MINIMUM(width, 2 * shortener->ellipsis_width));
        for (size_t at = 1; at < name->length; at++)
            ranks[at] = continues_character(name->text[at]) ? ranks[at - 1] : ranks[at];
        lowest = lowest_kept_rank(shortener, name, highest, width);
    }
    shortener->text.count = 0;
    for (size_t start = 0, end = 0; start < name->length; start = end) {
        bool is_kept = ranks[start] >= lowest;
        while (end < name->length && (ranks[end] >= lowest) == is_kept)
            end++;
        if (is_kept || end - start <= MINIMUM(shortener->ellipsis_width, width))
            buffer_add(&shortener->text, name->text + start, end - start);
        else if (shortener->ellipsis_width <= width)
            buffer_add_string(&shortener->text, shortener->ellipsis);
    }
}

static void shorten_slice(void *context, struct slice slice)
{
    struct name_set *set = context;
    const char *ellipsis = set->fitting.is_ascii ? "..." : "…";
    struct shortener shortener = {ellipsis, columns_of(ellipsis)};
    SCOPED_BUFFER struct buffer suffix = {0};
    for (size_t i = slice.first; i < slice.end; i++, suffix.count = 0) {
        struct long_name *name = &set->names.items[set->pending.items[i]];
        if (name->number)
            buffer_add_format(&suffix, "#%u", name->number);
        suffix.count = suffix.count < name->width ? suffix.count : 0;
        fit(&shortener, name, name->width - suffix.count);
        buffer_add(&shortener.text, suffix.items, suffix.count);
        *name->shown = arena_copy(slice.arena, shortener.text.items, shortener.text.count);
        name->shown_hash = hash_bytes(*name->shown, shortener.text.count);
    }
    vector_deinit(&shortener.ranks);
    vector_deinit(&shortener.savings);
    buffer_deinit(&shortener.text);
}

static void shorten_pending(struct name_set *set)
{
    workers_run_slices((struct slicing){.jobs = set->fitting.jobs,
                                        .count = set->pending.count,
                                        .slice_size = NAMES_PER_SLICE,
                                        .arena = set->arena},
                       shorten_slice, set);
    set->pending.count = 0;
}

// Takes names that are shown alike although not all are the same, in alphabetical order.
typedef void group_action(struct name_set *set, struct long_name **group, size_t count);

// Where the run of names that are the same as the one at `start` ends.
static size_t end_of_copies(struct long_name **group, size_t count, size_t start)
{
    size_t end = start + 1;
    while (end < count && text_equals(group[end]->text, group[start]->text))
        end++;
    return end;
}

static size_t first_difference(const char *a, const char *b)
{
    size_t at = 0;
    while (a[at] == b[at])
        at++;
    while (at > 0 && continues_character(a[at]))
        at--;
    return at;
}

// Pins the bytes where each name differs from the one that is most like it.
static void pin_differences(struct name_set *set, struct long_name **group, size_t count)
{
    (void)set;
    size_t from_previous = 0;
    for (size_t at = 0; at < count;) {
        size_t end = end_of_copies(group, count, at);
        size_t from_next = end < count ? first_difference(group[at]->text, group[end]->text) : 0;
        for (; at < end; at++)
            group[at]->pins[group[at]->pin_count++] = MAXIMUM(from_previous, from_next);
        from_previous = from_next;
    }
}

// The last resort, for names that differ in more places than can be shown.
static void add_numbers(struct name_set *set, struct long_name **group, size_t count)
{
    for (size_t at = 0; at < count;) {
        set->last_number++;
        for (size_t end = end_of_copies(group, count, at); at < end; at++)
            group[at]->number = set->last_number;
    }
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp((*(struct long_name *const *)a)->text, (*(struct long_name *const *)b)->text);
}

// Acts on each group of lookalikes and shortens them again. False if there are none.
static bool tell_apart(struct name_set *set, group_action *action)
{
    size_t count = set->names.count;
    SCOPED_FREE struct sort_item *order = reallocate(NULL, count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct sort_item){set->names.items[i].shown_hash, i};
    sort_by_key(order, count);

    SCOPED_VECTOR VECTOR(struct long_name *) group = {0};
    for (size_t at = 0; at < count; group.count = 0) {
        for (uint64_t hash = order[at].key; at < count && order[at].key == hash; at++)
            vector_push(&group, &set->names.items[order[at].index]);
        if (end_of_copies(group.items, group.count, 0) == group.count)
            continue;
        vector_sort(&group, compare_texts);
        action(set, group.items, group.count);
        vector_each(name, &group)
            vector_push(&set->pending, vector_index(&set->names, *name));
    }
    bool has_lookalikes = set->pending.count;
    shorten_pending(set);
    return has_lookalikes;
}

void shorten_names(const char **names, size_t count, struct fitting fitting, struct arena *arena)
{
    struct name_set set = {fitting, arena};
    for (size_t i = 0; i < count; i++) {
        size_t length = names[i] ? strlen(names[i]) : 0;
        size_t width = fitting.widths ? fitting.widths[i] : fitting.width;
        if (length <= width ||
            (plain_length(names[i], length) < length && columns_of(names[i]) <= width))
            continue;
        vector_push(&set.pending, set.names.count);
        vector_push(&set.names,
                    (struct long_name){
                        .shown = &names[i], .text = names[i], .length = length, .width = width});
    }
    shorten_pending(&set);
    bool has_lookalikes = set.names.count > 1;
    for (int round = 0; has_lookalikes && round < MAX_PINS; round++)
        has_lookalikes = tell_apart(&set, pin_differences);
    if (has_lookalikes)
        tell_apart(&set, add_numbers);
    vector_deinit(&set.names);
    vector_deinit(&set.pending);
}
