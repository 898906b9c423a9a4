# Installs the headers, libhoist, its CMake and pkg-config packages, and the manual.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Hoist)
install(DIRECTORY include/hoist TYPE INCLUDE)
install(TARGETS hoist EXPORT HoistTargets)
install(EXPORT HoistTargets NAMESPACE Hoist:: DESTINATION ${package_dir})
write_basic_package_version_file(HoistConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/HoistConfig.cmake ${PROJECT_BINARY_DIR}/HoistConfigVersion.cmake
        DESTINATION ${package_dir})

file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/hoist.pc.in hoist.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/hoist.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(manual ${CMAKE_INSTALL_DATAROOTDIR}/doc/hoist)
install(FILES docs/hoist.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES README.md CHANGELOG.md DESTINATION ${manual})
install(DIRECTORY docs examples DESTINATION ${manual} PATTERN hoist.1 EXCLUDE
        PATTERN CMakeLists.txt EXCLUDE)
