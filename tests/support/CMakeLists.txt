# Any test program may link this. It does not link Hoist.
add_library(test_harness STATIC check.c edge_elements.c random.c runner.c scratch.c)
target_include_directories(test_harness PUBLIC .)
target_link_libraries(test_harness PUBLIC MPI::MPI_C m)

# This uses inline functions from Hoist's headers, and does not link Hoist either.
add_library(test_values STATIC values.c)
target_include_directories(test_values PUBLIC
                           $<TARGET_PROPERTY:hoist_internal,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(test_values PUBLIC test_harness)

# For tests of the library. A program with no main of its own gets that of context_runner.c.
add_library(test_support STATIC context_runner.c counters.c models.c solids.c sparse_fixture.c status.c)
target_link_libraries(test_support PUBLIC test_values hoist_internal bench_problems)

add_library(test_spy OBJECT spy.c)
target_link_libraries(test_spy PUBLIC test_support)
target_link_options(test_spy INTERFACE
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc,--wrap=free
                    LINKER:--wrap=posix_memalign)

# petsc_runner.c is compiled once for each PETSc, in tests/petsc.
