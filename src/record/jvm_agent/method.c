#include "record/jvm_agent/method.h"

#include <stdlib.h>
#include <string.h>

static void release(jvmtiEnv *jvmti, void *memory)
{
    (*jvmti)->Deallocate(jvmti, memory);
}

// A class file names its source without a folder, but by convention that is the package's.
static char *path_of_source(const char *class_signature, const char *source)
{
    const char *package = class_signature + 1, *slash = strrchr(package, '/');
    int length = source && slash ? (int)(slash + 1 - package) : 0;
    char *path = NULL;
    return asprintf(&path, "%.*s%s", length, package, source ? source : "") < 0 ? NULL : path;
}

bool method_init(struct method *method, jvmtiEnv *jvmti, jmethodID id)
{
    *method = (struct method){id};
    jclass class = NULL;
    char *class_signature = NULL, *name = NULL, *signature = NULL, *source = NULL;
    if (!(*jvmti)->GetMethodDeclaringClass(jvmti, id, &class) &&
        !(*jvmti)->GetClassSignature(jvmti, class, &class_signature, NULL) &&
        !(*jvmti)->GetMethodName(jvmti, id, &name, &signature, NULL)) {
        // Native and generated methods lack these two.
        (*jvmti)->GetSourceFileName(jvmti, class, &source);
        (*jvmti)->GetLineNumberTable(jvmti, id, &method->line_count, &method->lines);
        method->file = path_of_source(class_signature, method->line_count ? source : NULL);
        if (asprintf(&method->name, "%s%s%s", class_signature, name, signature) < 0)
            method->name = NULL;
    }
    release(jvmti, class_signature);
    release(jvmti, name);
    release(jvmti, signature);
    release(jvmti, source);
    return method->name && method->file;
}

void method_deinit(struct method *method, jvmtiEnv *jvmti)
{
    free(method->name);
    free(method->file);
    release(jvmti, method->lines);
}

uint32_t method_line(const struct method *method, jint index)
{
    const jvmtiLineNumberEntry *best = NULL; // the table is in no particular order
    for (jint i = 0; i < method->line_count; i++) {
        const jvmtiLineNumberEntry *entry = &method->lines[i];
        if (entry->start_location <= (index < 0 ? 0 : index) &&
            (!best || entry->start_location > best->start_location))
            best = entry;
    }
    return best ? best->line_number : 0;
}
