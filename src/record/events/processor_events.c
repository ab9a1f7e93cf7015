#include "record/events/processor_events.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>

#define PFM_FUNCTIONS(X)                                                                           \
    X(get_event_info) X(get_os_event_encoding) X(get_pmu_info) X(initialize) X(strerror)

struct pfm {
#define DECLARE(name) __typeof__(pfm_##name) *name; // NOLINT(bugprone-macro-parentheses)
    PFM_FUNCTIONS(DECLARE)
};

static bool load(struct pfm *pfm)
{
    void *library = dlopen("libpfm.so.4", RTLD_LAZY);
    bool is_whole = library;
#define LOOK_UP(name) is_whole = is_whole && (pfm->name = dlsym(library, "pfm_" #name));
    PFM_FUNCTIONS(LOOK_UP)
    return is_whole;
}

// The library also knows tracepoints, and the counters of a whole socket, which take no samples.
static bool is_of_core(const struct pfm *pfm, int index)
{
    pfm_event_info_t event = {.size = sizeof event};
    pfm_pmu_info_t unit = {.size = sizeof unit};
    return pfm->get_event_info(index, PFM_OS_NONE, &event) == PFM_SUCCESS &&
           pfm->get_pmu_info(event.pmu, &unit) == PFM_SUCCESS && unit.type == PFM_PMU_TYPE_CORE;
}

static struct error *no_such_event(const char *name, const char *where)
{
    return error_usage("\"%s\" is no event %s; give a generic one such as cycles or page-faults, "
                       "or a raw code such as r01c2. For a tracepoint, use `perf record`",
                       name, where);
}

struct error *encode_processor_event(const char *name, struct perf_event_attr *attribute)
{
    struct pfm pfm;
    if (!load(&pfm))
        return no_such_event(name, "that is known without libpfm4, which is not installed");
    struct perf_event_attr encoded = {.size = sizeof encoded};
    pfm_perf_encode_arg_t request = {.attr = &encoded, .size = sizeof request};
    int status =
        pfm.initialize() == PFM_SUCCESS
            ? pfm.get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request)
            : PFM_ERR_NOTFOUND;
    if (status == PFM_ERR_NOTFOUND || (status == PFM_SUCCESS && !is_of_core(&pfm, request.idx)))
        return no_such_event(name, "that libpfm4 knows for this processor's cores");
    if (status != PFM_SUCCESS)
        return error_usage("\"%s\": %s; check what follows the event's name against the "
                           "processor's manual",
                           name, pfm.strerror(status));
    attribute->type = encoded.type;
    attribute->config = encoded.config;
    attribute->config1 = encoded.config1;
    attribute->config2 = encoded.config2;
    attribute->exclude_user = encoded.exclude_user;
    attribute->exclude_kernel = encoded.exclude_kernel;
    return NULL;
}
