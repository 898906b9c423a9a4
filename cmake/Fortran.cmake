# Enables Fortran. A target that links hoist_fortran_rules gets the project's standard and warnings.
enable_language(Fortran)

add_library(hoist_fortran_rules INTERFACE)
set(rules -std=f2008 -Wall -Wextra -fimplicit-none $<$<BOOL:${HOIST_WERROR}>:-Werror>)
target_compile_options(hoist_fortran_rules INTERFACE
                       "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:${rules}>")

# Only tests and examples use MPI from Fortran.
if(HOIST_TESTS)
  find_package(MPI 3 QUIET COMPONENTS C OPTIONAL_COMPONENTS Fortran)
endif()
