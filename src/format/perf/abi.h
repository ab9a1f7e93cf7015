// The numbers of perf.data. They are Linux's ABI, spelt out here because files are read on other
// systems too, and are often newer than the headers that a build has.
#pragma once

enum perf_record_type {
    // Written by the kernel. These end in a copy of some sample fields, the trailer.
    RECORD_MMAP = 1,
    RECORD_LOST = 2,
    RECORD_COMM = 3,
    RECORD_EXIT = 4,
    RECORD_THROTTLE = 5,
    RECORD_FORK = 7,
    RECORD_SAMPLE = 9,
    RECORD_MMAP2 = 10,
    RECORD_AUX = 11,
    RECORD_TRACE_START = 12,
    RECORD_LOST_SAMPLES = 13,
    RECORD_SWITCH = 14,
    RECORD_SWITCH_CPU_WIDE = 15,
    RECORD_KSYMBOL = 17,
    RECORD_DEFERRED_CHAIN = 22,

    // Written by the recorder.
    RECORD_ATTRIBUTE = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_AUXTRACE_INFO = 70,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED2 = 83,

    // Written by simpleperf.
    RECORD_SIMPLEPERF_KALLSYMS = 32769,
    RECORD_SIMPLEPERF_SPLIT = 32772,
    RECORD_SIMPLEPERF_SPLIT_END = 32773,
    RECORD_SIMPLEPERF_EVENT_ID = 32774,
    RECORD_SIMPLEPERF_UNWINDING =
        32776, // the registers and stack of a sample that failed to unwind
};

// A record's flags. What the high bits mean depends on its type.
enum perf_misc {
    MISC_MODE_MASK = 7,
    MISC_MMAP_DATA = 1 << 13,
    MISC_COMM_EXEC = 1 << 13,
    MISC_FORK_SYNTHESIZED = 1 << 13,
    MISC_SWITCH_OUT = 1 << 13,
    MISC_SWITCH_PREEMPTED = 1 << 14,
    MISC_EXACT_IP = 1 << 14,
    MISC_MMAP_BUILD_ID = 1 << 14,
    MISC_BUILD_ID_HAS_SIZE = 1 << 15,
    MISC_LOST_TO_FILTER = 1 << 15,
};

// Which fields an event's samples have. A sample does not hold them in this order.
enum perf_field {
    FIELD_IP = 1 << 0,
    FIELD_TID = 1 << 1,
    FIELD_TIME = 1 << 2,
    FIELD_ADDRESS = 1 << 3,
    FIELD_READ = 1 << 4,
    FIELD_CALL_CHAIN = 1 << 5,
    FIELD_ID = 1 << 6,
    FIELD_CPU = 1 << 7,
    FIELD_PERIOD = 1 << 8,
    FIELD_STREAM_ID = 1 << 9,
    FIELD_RAW = 1 << 10,
    FIELD_BRANCHES = 1 << 11,
    FIELD_USER_REGISTERS = 1 << 12,
    FIELD_USER_STACK = 1 << 13,
    FIELD_WEIGHT = 1 << 14,
    FIELD_DATA_SOURCE = 1 << 15,
    FIELD_IDENTIFIER = 1 << 16,
    FIELD_WEIGHT_STRUCT = 1 << 24,
};

// What FIELD_READ holds.
enum perf_read_format {
    READ_TIME_ENABLED = 1 << 0,
    READ_TIME_RUNNING = 1 << 1,
    READ_ID = 1 << 2,
    READ_GROUP = 1 << 3,
    READ_LOST = 1 << 4,
};

// What FIELD_BRANCHES holds.
enum perf_branch_format {
    BRANCHES_ANY = 1 << 3,
    BRANCHES_SOME_KINDS = 0x3ff0, // each of these bits asks for one kind
    BRANCHES_CALL_STACK = 1 << 11,
    BRANCHES_HARDWARE_INDEX = 1 << 17,
    BRANCHES_COUNTERS = 1 << 19,
};

enum {
    DEFAULT_CHAIN_LIMIT = 127 // of the sysctl kernel.perf_event_max_stack
};

enum perf_event_source {
    TYPE_HARDWARE = 0,
    TYPE_SOFTWARE = 1,
    TYPE_TRACEPOINT = 2,
    TYPE_CACHE = 3,
    TYPE_RAW = 4,
};

// The optional sections that follow a file's records.
enum perf_feature {
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST_NAME = 3,
    FEATURE_KERNEL_RELEASE = 4,
    FEATURE_PERF_VERSION = 5,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_CPU_COUNTS = 7,
    FEATURE_PROCESSOR = 8,
    FEATURE_PROCESSOR_ID = 9,
    FEATURE_COMMAND_LINE = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_HAS_BRANCHES = 15,
    FEATURE_GROUPS = 17,
    FEATURE_AUXTRACE_INDEX = 18,
    FEATURE_CACHES = 20,
    FEATURE_DIRECTORY = 24,
    FEATURE_COMPRESSION = 27,
    FEATURE_CLOCK = 29,
    FEATURE_SIMPLEPERF_FILES = 128,
    FEATURE_SIMPLEPERF_META = 129,
    FEATURE_SIMPLEPERF_FILES2 = 132,
    FEATURE_COUNT = 256,
};
