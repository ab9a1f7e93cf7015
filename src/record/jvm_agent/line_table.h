// Turns HotSpot's account of a compiled method into a jitdump's line table, with the inlined calls
// that format/jit/agent_dump.h describes.
#pragma once

#include <jvmti.h>
#include <stdbool.h>

// Writes the body of the record. `compile_info` is that of the JVM's event. False if there is none.
bool write_line_table(FILE *output, jvmtiEnv *jvmti, jmethodID method, const void *code,
                      const void *compile_info);
