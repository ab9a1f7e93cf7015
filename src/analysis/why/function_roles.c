#include "analysis/why/function_roles.h"

#include "base/text.h"
#include "query/code_kind.h"
#include "query/system_code.h"

void function_roles_init(struct function_roles *roles, const struct profile *profile,
                         const id_list *own)
{
    *roles =
        (struct function_roles){profile, allocate(profile->functions.count, sizeof *roles->roles)};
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
    static const char *const lock_waits[] = {"lll_lock_wa", "lock_contended", "lockSlow",
                                             "unlockSlow", "lll_unlock_wake"};
    static const char *const allocators[] = {
        "malloc", "calloc", "realloc",   "posix_memalign", "aligned_alloc",   "operator new",
        "free",   "cfree",  "_int_free", "_int_malloc",    "operator delete", "runtime.mallocgc"};
    // Where the kernel is not sampled, these are all that shows of a system call.
    static const char *const system_calls[] = {"read",
                                               "write",
                                               "pread",
                                               "pwrite",
                                               "pread64",
                                               "pwrite64",
                                               "readv",
                                               "writev",
                                               "recv",
                                               "send",
                                               "recvfrom",
                                               "sendto",
                                               "recvmsg",
                                               "sendmsg",
                                               "lseek",
                                               "lseek64",
                                               "ioctl",
                                               "madvise",
                                               "syscall",
                                               "__syscall_cancel_arch",
                                               "__internal_syscall_cancel"};
    if (is_kernel)
        return TEXT_FITS_ANY(name, text_contains, faults) ? OUTSIDE_FAULT : OUTSIDE_KERNEL;
    if (TEXT_FITS_ANY(name, text_equals, system_calls) || text_contains(name, "syscall.Syscall"))
        return OUTSIDE_KERNEL;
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

static struct function_role find_role(const struct profile *profile, uint32_t id)
{
    const struct function *function = &profile->functions.items[id];
    enum code_kind kind = image_code_kind(profile, function->image);
    const char *name = profile_function_name(profile, id) ?: "";
    struct function_role role = {.is_known = true,
                                 .is_kernel = kind == CODE_KERNEL,
                                 .is_standard = is_standard_function(name),
                                 .work = work_of(name, kind == CODE_KERNEL)};
    role.is_outside = (kind != CODE_OWN && kind != CODE_GENERATED) || is_linked_service(name);
    return role;
}

struct function_role role_at(struct function_roles *roles, uint32_t location)
{
    uint32_t id = roles->profile->locations.items[location].function;
    if (!roles->roles[id].is_known)
        roles->roles[id] = find_role(roles->profile, id);
    return roles->roles[id];
}
