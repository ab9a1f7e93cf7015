// What the JVM knows of a Java method.
#pragma once

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>

struct method {
    jmethodID id;
    char *name; // as in "Ljava/lang/String;indexOf(II)I"
    char *file; // as in "java/lang/String.java"; empty if unknown
    jvmtiLineNumberEntry *lines;
    jint line_count;
};

// False if the JVM does not know it. Either way it must be released.
bool method_init(struct method *method, jvmtiEnv *jvmti, jmethodID id);
void method_deinit(struct method *method, jvmtiEnv *jvmti);

// The line of the bytecode at this index, or zero. A negative index stands for the method's entry.
uint32_t method_line(const struct method *method, jint index);
