#include "ingest/callgrind/variants.h"

#include "base/text.h"
#include "code/symbols/symbol_table.h"

void variant_finder_deinit(struct variant_finder *finder)
{
    branch_probe_deinit(&finder->probe);
    map_deinit(&finder->read_images);
    map_deinit(&finder->exported);
}

bool is_pause(struct image *image, code_address address)
{
    uint16_t machine = image_architecture(image).machine;
    struct bytes code = image_bytes(image, address);
    return machine == EM_AARCH64 ? bytes_start_with(code, "\x3f\x20\x03\xd5") // yield
                                 : machine == EM_X86_64 && bytes_start_with(code, "\xf3\x90");
}

bool is_dynamic_linker(struct image *image)
{
    return text_starts_with(path_base_name(image_origin(image)->path), "ld-");
}

bool may_run_otherwise(struct variant_finder *finder, const struct function *function)
{
    enum {
        EVEX_PREFIX = 0x62,
        WIDEST_VECTOR = 256 // that Valgrind runs
    };
    static const char *const libraries[] = {"libc.so", "libc-", "libm.so", "libm-"};
    struct image *image = profile_image(finder->profile, function->image);
    if (is_dynamic_linker(image) ||
        TEXT_FITS_ANY(path_base_name(image_origin(image)->path), text_starts_with, libraries))
        return true;
    bool is_x86 = image_architecture(image).machine == EM_X86_64;
    struct instruction instruction;
    for (code_address at = function->symbol.start;
         at - function->symbol.start < function->symbol.size &&
         branch_probe_read(&finder->probe, image, at, &instruction);
         at += instruction.length) {
        if (instruction.vector_bits > WIDEST_VECTOR || is_pause(image, at) ||
            (is_x86 && image_bytes(image, at).data[0] == EVEX_PREFIX))
            return true;
    }
    return false;
}

static bool is_exported(struct variant_finder *finder, const struct location *location)
{
    if (map_add(&finder->read_images, location->image)) {
        struct symbol_table table = symbol_table_of(
            image_code_file(profile_image(finder->profile, location->image)), SHT_DYNSYM);
        for (size_t i = 0; i < table.count; i++)
            map_entry(
                &finder->exported,
                (struct exported_function){location->image, symbol_table_entry(&table, i).address});
    }
    return map_find(&finder->exported,
                    (struct exported_function){location->image, location->address});
}

// A stub leads to an exported function, unless that is an ifunc: `strlen` is exported, and
// `__strlen_avx2` is not.
bool leads_to_ifunc_variant(struct variant_finder *finder, const struct branch_edge *edge)
{
    const struct location *from = &finder->profile->locations.items[edge->from];
    const struct location *to = &finder->profile->locations.items[edge->to];
    struct instruction branch;
    return branch_probe_read(&finder->probe, profile_image(finder->profile, from->image),
                             from->address, &branch) &&
           (to->image != from->image || to->address != branch.target) && !is_exported(finder, to);
}
