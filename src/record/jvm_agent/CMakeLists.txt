# The library that `hotloop record` has JVMs load. It needs a JDK's headers, and no JDK to link.
find_path(JVMTI_HEADERS jvmticmlr.h HINTS /usr/lib/jvm/default-java ENV JAVA_HOME
          PATHS /usr/lib/jvm/java /usr/lib/jvm/default PATH_SUFFIXES include)
if(NOT JVMTI_HEADERS)
    message(WARNING "No JDK was found, so recordings will lack Java's names; set JAVA_HOME")
    return()
endif()

add_library(jvm_agent MODULE agent.c dump_writer.c line_table.c method.c)
target_include_directories(jvm_agent PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(jvm_agent SYSTEM PRIVATE ${JVMTI_HEADERS} ${JVMTI_HEADERS}/linux)
target_compile_options(jvm_agent PRIVATE -fno-sanitize=all) # a JVM has no sanitizer's runtime
target_link_options(jvm_agent PRIVATE -fno-sanitize=all)
set_target_properties(jvm_agent PROPERTIES OUTPUT_NAME hotloop-jvm C_VISIBILITY_PRESET hidden
                                           LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(hotloop jvm_agent)
install(TARGETS jvm_agent DESTINATION lib/hotloop)
