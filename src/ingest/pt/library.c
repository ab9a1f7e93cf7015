#include "ingest/pt/library.h"

#ifdef HAVE_LIBIPT

#include <dlfcn.h>

const uint8_t ipt_sync_mark[SYNC_MARK_SIZE] = {2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82,
                                               2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82};

bool ipt_load(struct ipt *ipt)
{
    void *library = dlopen("libipt.so.2", RTLD_LAZY);
    bool is_whole = library;
#define LOOK_UP(name) is_whole = is_whole && (ipt->name = dlsym(library, "pt_" #name));
    IPT_FUNCTIONS(LOOK_UP)
    return is_whole;
}

// The recorder wrote such as "GenuineIntel,6,85,4".
static struct pt_cpu recorded_cpu(const struct perf_header *header)
{
    static const char vendor[] = "GenuineIntel";
    struct bytes text = perf_header_string(header, FEATURE_PROCESSOR_ID);
    if (!bytes_start_with(text, vendor))
        return (struct pt_cpu){0};
    unsigned numbers[4] = {0};
    for (size_t at = strlen(vendor), field = 0; at < text.size; at++) {
        if (text.data[at] != ',')
            numbers[field] = 10 * numbers[field] + text.data[at] - '0';
        else if (++field == ARRAY_LENGTH(numbers))
            break;
    }
    return (struct pt_cpu){
        .vendor = pcv_intel, .family = numbers[1], .model = numbers[2], .stepping = numbers[3]};
}

struct pt_config ipt_config(const struct ipt *ipt, const struct perf_trace *trace,
                            struct bytes bytes)
{
    const struct perf_reader *reader = trace->input->reader;
    const struct perf_trace_info *info = &trace->info;
    struct pt_config config = {
        .size = sizeof config,
        .begin = (uint8_t *)bytes.data,
        .end = (uint8_t *)bytes.data + bytes.size,
        .cpu = recorded_cpu(&reader->header),
        .cpuid_0x15_eax = info->tsc_per_crystal_denominator,
        .cpuid_0x15_ebx = info->tsc_per_crystal_numerator,
        .nom_freq = info->nominal_ratio,
        .flags.variant.block = {.end_on_call = true, .end_on_jump = true},
    };
    if (info->mtc_period_mask)
        config.mtc_freq =
            ((trace->config & info->mtc_period_mask) >> __builtin_ctzll(info->mtc_period_mask)) &
            15;
    if (config.cpu.vendor)
        ipt->cpu_errata(&config.errata, &config.cpu);
    return config;
}

runtime_address ipt_expand_address(struct pt_packet_ip packet, runtime_address last)
{
    switch (packet.ipc) {
    case pt_ipc_update_16: return last >> 16 << 16 | packet.ip;
    case pt_ipc_update_32: return last >> 32 << 32 | packet.ip;
    case pt_ipc_update_48: return last >> 48 << 48 | packet.ip;
    case pt_ipc_sext_48: return (uint64_t)((int64_t)(packet.ip << 16) >> 16);
    case pt_ipc_full: return packet.ip;
    default: return last;
    }
}

#endif
