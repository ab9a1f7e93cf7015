#include "code/frames/return_address.h"

#include "base/text.h"
#include "code/frames/unwind.h"

enum call_kind image_call_before(struct image *image, code_address address, code_address *target)
{
    const struct calling_convention *convention = calling_convention_of(image_architecture(image));
    struct bytes before = bytes_slice(image_bytes(image, address - LONGEST_CALL), 0, LONGEST_CALL);
    // Where nothing can be read, any call is possible.
    return convention && before.size ? call_ending(convention, before, address, target)
                                     : CALL_INDIRECT;
}

// In these, the functions that start threads have no name once stripped.
static bool is_runtime(const struct image *image)
{
    static const char *const runtimes[] = {"libc.so",      "libc-2",     "libpthread", "ld-",
                                           "libstdc++.so", "libgomp.so", "libthr.so"};
    return TEXT_FITS_ANY(path_base_name(image_origin(image)->path), text_starts_with, runtimes);
}

// makecontext puts the address of its own code where a call would have left one.
enum return_kind image_return_kind(struct image *image, code_address address)
{
    if (image_returns_from_signal(image, address))
        return RETURN_FROM_SIGNAL;
    if (!image_code_file(image) ||
        image_call_before(image, address, &(code_address){0}) != CALL_NONE)
        return RETURN_FROM_CALL;
    struct symbol function;
    struct frame_entry entry;
    if (frame_table_find(image_eh_frame(image), address, &entry) && entry.start != address)
        return RETURN_FROM_NO_CALL;
    if (!image_find_function(image, address, &function))
        function = (struct symbol){0};
    static const char *const context_starters[] = {"__start_context", "__startcontext",
                                                   "__makecontext", "makecontext"};
    if (function.raw_name ? TEXT_FITS_ANY(function.raw_name, text_equals, context_starters)
                          : is_runtime(image))
        return RETURN_FROM_CONTEXT;
    return function.start == address ? RETURN_TO_FUNCTION : RETURN_FROM_NO_CALL;
}

bool image_starts_threads(struct image *image, code_address address)
{
    // clang-format off
    static const char *const starters[] = {
        "main", "_start", "_dl_start", "_dl_start_user", "_dl_init",
        "__libc_start_main", "__libc_start_main_impl", "__libc_start_call_main",
        "libc_start_main_stage2", "start_thread", "clone", "clone3", "__clone", "__clone3",
        "__start_context", "execute_native_thread_routine", "gomp_thread_start", "runtime.goexit",
        "runtime.goexit.abi0", "__libc_start1", "thread_start", ".rtld_start"};
    // clang-format on
    struct symbol function = {0};
    if (image_find_function(image, address, &function) && function.raw_name)
        return TEXT_FITS_ANY(function.raw_name, text_equals, starters);
    return is_runtime(image);
}
