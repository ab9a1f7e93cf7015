#include "analysis/why/function_roles.h"

#include "base/text.h"
#include "query/code_kind.h"
#include "query/system_code.h"

enum {
    THIN_PROGRAM = 30 // it has this many times less cost than the library that it drives
};

// The library that does all the work of a program such as xz, or NO_ID. Its loops are the spots.
static uint32_t find_driven_library(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    SCOPED_MAP MAP(struct image_samples {
        uint32_t key;
        uint64_t samples;
    }) images = {0};
    vector_each(tally, &profile->tallies) {
        uint32_t function = profile->locations.items[tally->location].function;
        if (selection_series_of(selection, tally) == 0)
            map_entry(&images, profile->functions.items[function].image)->samples +=
                tally->cost.samples;
    }
    struct image_samples library = {NO_ID};
    uint64_t own = 0;
    vector_each(image, &images) {
        enum code_kind kind = image_code_kind(profile, image->key);
        own += kind == CODE_OWN || kind == CODE_GENERATED ? image->samples : 0;
        if (2 * image->samples > selection_total(selection).samples && kind == CODE_LIBRARY &&
            !is_language_library(image_set_origin(profile->images, image->key)))
            library = *image;
    }
    return own * THIN_PROGRAM < library.samples ? library.key : NO_ID;
}

void function_roles_init(struct function_roles *roles, const struct selection *selection,
                         const id_list *own)
{
    const struct profile *profile = selection->profile;
    *roles =
        (struct function_roles){.profile = profile,
                                .roles = allocate(profile->functions.count, sizeof *roles->roles),
                                .driven_library = find_driven_library(selection)};
    vector_each(function, own)
        roles->roles[*function] = (struct function_role){.is_known = true, .work = OUTSIDE_LIBRARY};
}

void function_roles_deinit(struct function_roles *roles)
{
    free(roles->roles);
}

static enum outside_work work_of(const char *name, bool is_kernel)
{
    static const char *const faults[] = {"page_fault", "handle_mm_fault", "do_mem_abort"};
    static const char *const throws[] = {"__cxa_throw", "__cxa_rethrow", "_Unwind_RaiseException",
                                         "_Unwind_Resume"};
    static const char *const lock_waits[] = {"lll_lock_wa", "lock_contended", "lockSlow",
                                             "unlockSlow", "lll_unlock_wake"};
    static const char *const allocators[] = {
        "malloc", "calloc", "realloc",   "posix_memalign", "aligned_alloc",   "operator new",
        "free",   "cfree",  "_int_free", "_int_malloc",    "operator delete", "runtime.mallocgc"};
    // Where the kernel is not sampled, these are all that shows of a system call.
    // clang-format off
    static const char *const system_calls[] = {
        "read", "write", "pread", "pwrite", "pread64", "pwrite64", "readv", "writev",
        "recv", "send", "recvfrom", "sendto", "recvmsg", "sendmsg",
        "lseek", "lseek64", "ioctl", "madvise",
        "syscall", "__syscall_cancel_arch", "__internal_syscall_cancel",
    };
    // clang-format on
    if (is_kernel)
        return TEXT_FITS_ANY(name, text_contains, faults) ? OUTSIDE_FAULT : OUTSIDE_KERNEL;
    if (TEXT_FITS_ANY(name, text_equals, system_calls) || text_contains(name, "syscall.Syscall"))
        return OUTSIDE_KERNEL;
    if (TEXT_FITS_ANY(name, text_equals, throws))
        return OUTSIDE_THROW;
    if (TEXT_FITS_ANY(name, text_contains, lock_waits))
        return OUTSIDE_LOCK_WAIT;
    return TEXT_FITS_ANY(name, text_starts_with, allocators) ? OUTSIDE_ALLOCATION : OUTSIDE_LIBRARY;
}

// Services that Go and Rust link into every program, where C's would be in a shared library.
static bool is_linked_service(const char *name)
{
    static const char *const starts[] = {
        "runtime.",     "syscall.",  "sync.",      "internal/",        "fmt.",   "core::fmt::",
        "alloc::fmt::", "std::io::", "std::sys::", "alloc::raw_vec::", "__rust", "__rdl_"};
    return TEXT_FITS_ANY(name, text_starts_with, starts) ||
           text_contains(name, " as core::fmt::") || text_ends_with(name, "@plt");
}

static struct function_role find_role(const struct function_roles *roles, uint32_t id)
{
    const struct profile *profile = roles->profile;
    const struct function *function = &profile->functions.items[id];
    enum code_kind kind = function->image == roles->driven_library
                              ? CODE_OWN
                              : image_code_kind(profile, function->image);
    const char *name = profile_function_name(profile, id) ?: "";
    struct function_role role = {
        .is_known = true,
        .is_kernel = kind == CODE_KERNEL,
        .is_standard = is_standard_function(profile_image(profile, function->image), name),
        .work = work_of(name, kind == CODE_KERNEL)};
    role.is_outside = (kind != CODE_OWN && kind != CODE_GENERATED) || is_linked_service(name);
    return role;
}

struct function_role role_at(const struct function_roles *roles, uint32_t location)
{
    uint32_t id = roles->profile->locations.items[location].function;
    if (!roles->roles[id].is_known)
        roles->roles[id] = find_role(roles, id);
    return roles->roles[id];
}
