pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Each test_*.c is one cmocka program.
file(GLOB unit_tests CONFIGURE_DEPENDS */test_*.c)
foreach(source ${unit_tests})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE hotloop_core PkgConfig::CMOCKA)
    target_include_directories(${name} PRIVATE .)
    add_test(NAME ${name} COMMAND ${name})
endforeach()

# Each file in tools/ shows one layer's results to the tests that compare them with other tools'.
file(GLOB tools CONFIGURE_DEPENDS tools/*.c)
foreach(source ${tools})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE hotloop_core)
endforeach()
