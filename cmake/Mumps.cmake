# Finds the static archives of a sequential MUMPS, built with -fPIC, and sets mumps_libraries. The
# orderings that it was built with must be linked, though Hoist brings its own.
set(HOIST_MUMPS_DIR "" CACHE PATH "A sequential MUMPS, with include/ and static archives in lib/")
option(HOIST_MUMPS "Build the module for sparse factorizations on the host" ON)

set(mumps_libraries)
if(NOT HOIST_MUMPS)
  return()
endif()
find_path(HOIST_MUMPS_INCLUDE dmumps_c.h HINTS ${HOIST_MUMPS_DIR}/include)
find_library(HOIST_MUMPS_gfortran NAMES libgfortran.so.5 gfortran)
foreach(part dmumps zmumps mumps_common pord mpiseq)
  if(HOIST_MUMPS_DIR)
    find_library(HOIST_MUMPS_${part} NAMES lib${part}_seq.a lib${part}.a
                 PATHS ${HOIST_MUMPS_DIR} PATH_SUFFIXES lib libseq NO_DEFAULT_PATH)
  else()
    find_library(HOIST_MUMPS_${part} NAMES lib${part}_seq.a)
  endif()
  list(APPEND mumps_libraries ${HOIST_MUMPS_${part}})
endforeach()
list(APPEND mumps_libraries ${HOIST_MUMPS_gfortran})
if(NOT HOIST_MUMPS_INCLUDE OR mumps_libraries MATCHES NOTFOUND)
  message(STATUS "No sequential MUMPS: sparse matrices will be factored only by cuDSS")
  set(mumps_libraries)
  return()
endif()

foreach(ordering esmumps scotch scotcherr metis)
  find_library(HOIST_MUMPS_${ordering} NAMES ${ordering} lib${ordering}-7.0.so
               HINTS ${HOIST_MUMPS_DIR}/lib)
  if(HOIST_MUMPS_${ordering})
    list(APPEND mumps_libraries -Wl,--as-needed ${HOIST_MUMPS_${ordering}})
  endif()
endforeach()
