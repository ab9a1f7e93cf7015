# Each fuzz_*.c is one libFuzzer program. Other builds only compile them, for lint and so that they
# keep up with the code.
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
add_compile_definitions(SCRATCH="${CMAKE_CURRENT_BINARY_DIR}/scratch")
link_libraries(hotloop_core)
add_library(fuzz_harness OBJECT harness.c)

if(NOT HOTLOOP_FUZZ)
    target_sources(fuzz_harness PRIVATE ${targets})
    return()
endif()
foreach(source ${targets})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE fuzz_harness)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer
                        LINKER:--wrap=open,--wrap=stat,--wrap=mmap,--wrap=munmap)
endforeach()

# The seeds' traces come from it.
add_executable(follow_program ../tools/follow_program.c)
set_target_properties(follow_program PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
