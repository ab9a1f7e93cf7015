cmake_minimum_required(VERSION 3.25)
project(hotloop VERSION 0.2.0 LANGUAGES C)

option(HOTLOOP_TESTS "Build the unit tests and the tools that tests use" OFF)
option(HOTLOOP_FUZZ "Build the libFuzzer targets; needs clang" OFF)
set(HOTLOOP_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(HOTLOOP_FUZZ)
    set(CMAKE_BUILD_TYPE Fuzz)
    set(CMAKE_C_FLAGS_FUZZ "-O1 -gline-tables-only -fsanitize=fuzzer-no-link")
    set(HOTLOOP_SANITIZE address,undefined)
elseif(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE HOTLOOP_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-missing-field-initializers)
add_compile_options(-UNDEBUG) # a broken invariant must stop the program, not print a wrong figure
add_link_options(LINKER:--as-needed)
if(HOTLOOP_SANITIZE)
    add_compile_options(-fsanitize=${HOTLOOP_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${HOTLOOP_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET libelf libisal libzstd liblzma libmd ncursesw)
find_path(DWARF_CONSTANTS dwarf.h REQUIRED) # libdw itself is loaded on first use
find_library(ZYDIS Zydis REQUIRED)
find_library(IBERTY iberty REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$|/record/jvm_agent/")
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    list(FILTER sources EXCLUDE REGEX "/src/record/")
endif()
add_library(hotloop_core STATIC ${sources})
target_include_directories(hotloop_core PUBLIC src)
target_include_directories(hotloop_core SYSTEM PRIVATE ${DWARF_CONSTANTS})
target_link_libraries(hotloop_core PUBLIC PkgConfig::LIBRARIES ${ZYDIS} ${IBERTY} Threads::Threads
                                          ${CMAKE_DL_LIBS} m)

# Joins files of the web page into NAME.inc, a list of bytes for an initialiser in html.c.
function(embed_in_page name)
    list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/export/html/page/)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
    foreach(path ${ARGN})
        file(READ ${path} hex HEX)
        string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
        string(APPEND content "${bytes}\n")
    endforeach()
    file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "${content}")
endfunction()
embed_in_page(page_style base.css tables.css timeline.css findings.css flames.css listing.css narrow.css)
# The type checker's list gives the scripts in their order.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/export/html/page/tsconfig.json)
file(READ src/export/html/page/tsconfig.json page_settings)
string(REGEX MATCHALL "[a-z_]+[.]js" page_scripts "${page_settings}")
embed_in_page(page_script ${page_scripts})
set_property(SOURCE src/export/html/html.c PROPERTY INCLUDE_DIRECTORIES
             ${PROJECT_BINARY_DIR}/embedded)

add_executable(hotloop src/cli/main.c)
target_link_libraries(hotloop PRIVATE hotloop_core)

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    find_path(PFM_HEADERS perfmon/pfmlib.h REQUIRED) # the library is loaded on demand
    target_include_directories(hotloop_core SYSTEM PRIVATE ${PFM_HEADERS})
    add_subdirectory(src/record/jvm_agent)
endif()
add_subdirectory(packaging)

if(HOTLOOP_FUZZ OR HOTLOOP_TESTS)
    add_subdirectory(tests/fuzz)
endif()
if(HOTLOOP_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
