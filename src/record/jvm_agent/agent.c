// A library that a JVM loads, at its start or later, and that writes a jitdump of the code that the
// JVM generates. It lives in someone else's process, so it uses only libc, prints nothing, and
// never keeps a JVM from starting.
#include "record/jvm_agent/dump_writer.h"
#include "record/jvm_agent/line_table.h"
#include "record/jvm_agent/method.h"

#include <stdlib.h>

static void switch_events(jvmtiEnv *jvmti, jvmtiEventMode mode)
{
    (*jvmti)->SetEventNotificationMode(jvmti, mode, JVMTI_EVENT_COMPILED_METHOD_UNLOAD, NULL);
    (*jvmti)->SetEventNotificationMode(jvmti, mode, JVMTI_EVENT_COMPILED_METHOD_LOAD, NULL);
    (*jvmti)->SetEventNotificationMode(jvmti, mode, JVMTI_EVENT_DYNAMIC_CODE_GENERATED, NULL);
}

static void JNICALL on_method_load(jvmtiEnv *jvmti, jmethodID id, jint size, const void *code,
                                   jint map_length, const jvmtiAddrLocationMap *map,
                                   const void *compile_info)
{
    (void)map_length, (void)map; // `compile_info` says more
    if (!dump_is_wanted())
        return switch_events(jvmti, JVMTI_DISABLE);
    char *lines = NULL;
    size_t lines_size = 0;
    FILE *output = open_memstream(&lines, &lines_size);
    bool has_lines =
        output && write_line_table(output, jvmti, id, code, compile_info) && !ferror(output);
    has_lines &= output && fclose(output) == 0;

    // Even without a name it must be listed, or it would pass for earlier code at its address.
    struct method method;
    dump_add_code(method_init(&method, jvmti, id) ? method.name : "", code, size, lines,
                  has_lines ? lines_size : 0);
    method_deinit(&method, jvmti);
    free(lines);
}

static void JNICALL on_method_unload(jvmtiEnv *jvmti, jmethodID id, const void *code)
{
    (void)jvmti, (void)id, (void)code;
    dump_note_unload();
}

// The interpreter, and the JVM's stubs.
static void JNICALL on_other_code(jvmtiEnv *jvmti, const char *name, const void *code, jint size)
{
    (void)jvmti;
    dump_add_code(name, code, size, NULL, 0);
}

// Gives NULL if it cannot. A JVM that is attached to again keeps its first environment.
static jvmtiEnv *start(JavaVM *jvm)
{
    static jvmtiEnv *jvmti;
    if (!jvmti && (*jvm)->GetEnv(jvm, (void **)&jvmti, JVMTI_VERSION_1_0) != JNI_OK)
        return NULL;
    jvmtiCapabilities capabilities = {.can_generate_compiled_method_load_events = 1,
                                      .can_get_source_file_name = 1,
                                      .can_get_line_numbers = 1};
    jvmtiEventCallbacks callbacks = {.CompiledMethodLoad = on_method_load,
                                     .CompiledMethodUnload = on_method_unload,
                                     .DynamicCodeGenerated = on_other_code};
    if ((*jvmti)->AddCapabilities(jvmti, &capabilities) ||
        (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) || !dump_open())
        return NULL;
    switch_events(jvmti, JVMTI_ENABLE);
    return jvmti;
}

// NOLINTBEGIN(readability-non-const-parameter,readability-identifier-naming): as jvmti.h has them
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *jvm, char *options, void *reserved)
{
    (void)options, (void)reserved;
    start(jvm);
    return JNI_OK;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *jvm, char *options, void *reserved)
{
    (void)options, (void)reserved;
    jvmtiEnv *jvmti = start(jvm);
    if (!jvmti)
        return JNI_ERR;
    (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
    (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
    return JNI_OK;
}
// NOLINTEND(readability-non-const-parameter,readability-identifier-naming)
