include(GNUInstallDirs)

add_executable(describe describe.c manual.c completions.c)
target_link_libraries(describe PRIVATE hotloop_core)
add_custom_command(
    OUTPUT hotloop.1.gz hotloop.bash _hotloop
    COMMAND describe manual hotloop.1
    COMMAND gzip -9nf hotloop.1
    COMMAND describe bash hotloop.bash
    COMMAND describe zsh _hotloop
    DEPENDS describe)
add_custom_target(descriptions ALL DEPENDS hotloop.1.gz hotloop.bash _hotloop)

set(made ${CMAKE_CURRENT_BINARY_DIR})
install(TARGETS hotloop)
install(FILES ${made}/hotloop.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${made}/hotloop.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME hotloop)
install(FILES ${made}/_hotloop DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(FILES ../README.md ../CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ../LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(DIRECTORY ../docs ../examples DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The hotloop authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "profile analyser that finds the hot loop")
set(CPACK_PACKAGE_DESCRIPTION "Shows the cost of each function, loop, line and instruction in a
recording, and says what it could not see.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

# These are loaded on first use, so no tool sees that they are needed.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libarchive13 | libarchive13t64, libdw1 | libdw1t64")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libdebuginfod1 | libdebuginfod1t64, libipt2, libpfm4")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libllvm19 | libllvm14, valgrind")
include(CPack)
