# Finds the PETSc installations to build plug-ins for.
#
# Each one is a variant, named like 3.18-real-double-int32, with the imported target
# Petsc::<variant>, whose property HOIST_PREFIX is its folder. The global property
# HOIST_PETSC_VARIANTS lists them, the default first; hoist_default_petsc links that one.

# The environment counts only at the first configuration, so that a rebuild finds the same PETSc.
set(PETSC_DIR "$ENV{PETSC_DIR}" CACHE PATH "The PETSc to build a plug-in for; empty searches")
set(PETSC_ARCH "$ENV{PETSC_ARCH}" CACHE STRING "The build inside PETSC_DIR, if it is not installed")
set(HOIST_PETSC_DIRS "" CACHE STRING
    "Several PETSc folders, each holding lib/pkgconfig/PETSc.pc; overrides PETSC_DIR")

function(petsc_query result package)
  execute_process(COMMAND ${PKG_CONFIG_EXECUTABLE} ${ARGN} ${package} OUTPUT_VARIABLE output
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  separate_arguments(output UNIX_COMMAND "${output}")
  set(${result} "${output}" PARENT_SCOPE)
endfunction()

# The pkg-config files of the installations that the user named.
function(petsc_named_packages result)
  set(folders ${HOIST_PETSC_DIRS})
  if(NOT folders AND PETSC_DIR)
    set(folders ${PETSC_DIR})
    if(PETSC_ARCH AND IS_DIRECTORY ${PETSC_DIR}/${PETSC_ARCH})
      set(folders ${PETSC_DIR}/${PETSC_ARCH})
    endif()
  endif()
  set(packages "")
  foreach(folder IN LISTS folders)
    file(GLOB found ${folder}/lib*/pkgconfig/PETSc.pc ${folder}/lib*/pkgconfig/petsc.pc)
    if(NOT found)
      message(FATAL_ERROR "${folder} has no lib/pkgconfig/PETSc.pc. Correct PETSC_DIR, PETSC_ARCH "
                          "or HOIST_PETSC_DIRS, or configure with -DHOIST_PETSC=OFF.")
    endif()
    list(GET found 0 package)
    list(APPEND packages ${package})
  endforeach()
  set(${result} "${packages}" PARENT_SCOPE)
endfunction()

# What pkg-config knows, then the builds that Debian and Ubuntu install side by side.
function(petsc_system_packages result)
  set(packages "")
  foreach(name PETSc petsc)
    petsc_query(version ${name} --modversion)
    if(version)
      list(APPEND packages ${name})
    endif()
  endforeach()
  file(GLOB debian /usr/lib/petscdir/petsc*/*/lib/pkgconfig/PETSc.pc)
  list(FILTER debian EXCLUDE REGEX "-debug/")
  set(${result} ${packages} ${debian} PARENT_SCOPE)
endfunction()

# Names the variant as the loader does at run time, or leaves `result` empty for a precision that
# Hoist does not have.
function(petsc_variant result version configuration)
  file(STRINGS ${configuration} defined REGEX "^#define PETSC_USE_(COMPLEX|REAL_|64BIT_INDICES)")
  string(REGEX MATCH "^[0-9]+\\.[0-9]+" release ${version})
  set(field real)
  set(index int32)
  if(defined MATCHES "PETSC_USE_COMPLEX ")
    set(field complex)
  endif()
  if(defined MATCHES "PETSC_USE_64BIT_INDICES ")
    set(index int64)
  endif()
  set(${result} "" PARENT_SCOPE)
  if(defined MATCHES "PETSC_USE_REAL_(SINGLE|DOUBLE) ")
    string(TOLOWER ${CMAKE_MATCH_1} precision)
    set(${result} ${release}-${field}-${precision}-${index} PARENT_SCOPE)
  endif()
endfunction()

# PETSc's headers refuse to compile against another MPI than their own.
function(petsc_shares_mpi result includes)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/petsc_shares_mpi.c)
  file(WRITE ${source} "#include <petscsys.h>\n#if defined(PETSC_HAVE_MPIUNI)\n#error\n#endif\n")
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  try_compile(compiled ${CMAKE_CURRENT_BINARY_DIR}/petsc_shares_mpi ${source}
              COMPILE_DEFINITIONS -D_GNU_SOURCE
              CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${MPI_C_INCLUDE_DIRS};${includes}")
  set(${result} ${compiled} PARENT_SCOPE)
  unset(compiled CACHE)
endfunction()

# Makes the target of one installation, or reports at `severity` why it cannot have a plug-in.
function(petsc_import package severity)
  petsc_query(version ${package} --modversion)
  petsc_query(prefix ${package} --variable=prefix)
  petsc_query(include_dir ${package} --variable=includedir)
  petsc_query(library_dir ${package} --variable=libdir)
  petsc_query(includes ${package} --cflags-only-I)
  petsc_query(names ${package} --libs-only-l)
  # With CUDA, the private headers include the toolkit's, which Cflags may leave out.
  petsc_query(toolkit ${package} --variable=cudainclude)
  list(APPEND includes ${toolkit})
  list(TRANSFORM includes REPLACE "^-I" "")
  list(FILTER names INCLUDE REGEX "^-lpetsc")
  list(TRANSFORM names REPLACE "^-l(.*)" "${library_dir}/lib\\1${CMAKE_SHARED_LIBRARY_SUFFIX}"
       OUTPUT_VARIABLE libraries)
  find_file(configuration petscconf.h PATHS ${includes} ${include_dir} NO_DEFAULT_PATH NO_CACHE)

  set(skipped "No plug-in for PETSc ${version} in ${prefix}")
  if(NOT configuration OR NOT libraries OR version VERSION_LESS 3.18)
    message(${severity} "${skipped}: Hoist needs the headers and libraries of 3.18 or later")
    return()
  endif()
  petsc_variant(variant ${version} ${configuration})
  list(GET libraries 0 library)
  if(NOT variant OR NOT EXISTS ${library})
    message(${severity} "${skipped}: Hoist needs shared libraries in single or double precision")
    return()
  endif()
  if(TARGET Petsc::${variant})
    if(severity STREQUAL "WARNING")
      message(WARNING "${skipped}: an earlier folder is also ${variant}")
    endif()
    return()
  endif()
  petsc_shares_mpi(shared "${includes}")
  if(NOT shared)
    message(${severity} "${skipped}: its headers do not compile with ${MPI_C_COMPILER}. "
                        "Set MPI_C_COMPILER to the mpicc that built it.")
    return()
  endif()

  add_library(Petsc::${variant} INTERFACE IMPORTED GLOBAL)
  target_include_directories(Petsc::${variant} INTERFACE ${includes})
  target_link_libraries(Petsc::${variant} INTERFACE ${libraries} MPI::MPI_C m)
  # A PETSc with CUDA needs the driver's libraries, which the machine that builds may not have.
  file(STRINGS ${configuration} cuda REGEX "^#define PETSC_HAVE_CUDA ")
  if(cuda)
    target_link_options(Petsc::${variant} INTERFACE LINKER:--allow-shlib-undefined)
  endif()
  set_target_properties(Petsc::${variant} PROPERTIES HOIST_PREFIX ${prefix})
  set_property(GLOBAL APPEND PROPERTY HOIST_PETSC_VARIANTS ${variant})
  message(STATUS "PETSc plug-in ${variant}: ${prefix}")
endfunction()

function(petsc_find_variants)
  petsc_named_packages(packages)
  set(severity WARNING)
  if(NOT packages)
    petsc_system_packages(packages)
    set(severity STATUS)
  endif()
  foreach(package IN LISTS packages)
    petsc_import(${package} ${severity})
  endforeach()

  get_property(variants GLOBAL PROPERTY HOIST_PETSC_VARIANTS)
  if(NOT variants)
    message(STATUS "No usable PETSc was found: building without the plug-in. "
                   "Set PETSC_DIR and PETSC_ARCH to name one.")
    return()
  endif()
  set(preferred ${variants})
  list(FILTER preferred INCLUDE REGEX "real-double")
  list(PREPEND variants ${preferred})
  list(REMOVE_DUPLICATES variants)
  set_property(GLOBAL PROPERTY HOIST_PETSC_VARIANTS ${variants})
  list(GET variants 0 default)
  add_library(hoist_default_petsc INTERFACE IMPORTED GLOBAL)
  target_link_libraries(hoist_default_petsc INTERFACE Petsc::${default})
endfunction()
