# `cpack -G DEB` makes a Debian package of a build, and the target package_source a source archive.
set(CPACK_PACKAGE_NAME hoist)
set(CPACK_PACKAGE_VENDOR "The Hoist project")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
set(CPACK_PACKAGE_DESCRIPTION
    "Hoist lifts the solvers of unmodified PETSc, SLEPc and ScaLAPACK programs onto GPUs.")
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)

# Libraries that are linked become dependencies by themselves. OpenBLAS is opened on first use, and
# the headers include MPI's. cuDSS is opened on first use too, and is the user's to install.
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libopenblas0)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "mpi-default-bin, mpi-default-dev")

# The patterns are matched against whole paths, and the checkout's own may hold any character.
string(REGEX REPLACE "[][.*+?^$()|\\]" "\\\\\\0" checkout "${PROJECT_SOURCE_DIR}")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME hoist-${PROJECT_VERSION})
set(CPACK_SOURCE_IGNORE_FILES "^${checkout}/(build[^/]*/|\\.git(/|$))")
include(CPack)
