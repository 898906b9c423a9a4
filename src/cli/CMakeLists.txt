# The file readers and writers do not use libhoist, and the tests link them on their own.
add_library(hoist_files STATIC files/dense_output.c files/dense_rows.c files/market_input.c
            files/matrix_input.c files/matrix_market.c files/npy.c files/npy_input.c
            files/output_file.c files/sparse_rows.c files/text_reader.c)
target_include_directories(hoist_files PUBLIC .)
target_link_libraries(hoist_files PUBLIC MPI::MPI_C m)

add_executable(hoist_command main.c commands/devices.c commands/eig.c commands/options.c
               commands/run.c commands/run_libraries.c commands/solve.c commands/svd.c
               common/arguments.c
               common/libraries.c common/progress_bar.c common/report.c
               dense/hermitian.c dense/slab_matrix.c
               eig/eigenproblem.c eig/pencil.c eig/range.c eig/sparse.c solve/accuracy.c solve/dense_system.c
               solve/dense_direct.c solve/hermitian_part.c solve/iterative.c solve/problem.c
               solve/sparse_direct.c solve/sparse_system.c solve/system_files.c svd/decomposition.c)
add_dependencies(hoist_command hoist_preload)
target_link_libraries(hoist_command PRIVATE hoist_files Hoist::hoist)
target_compile_definitions(hoist_command PRIVATE HOIST_BIN_TO_LIB="${HOIST_BIN_TO_LIB}")
set_target_properties(hoist_command PROPERTIES
  OUTPUT_NAME hoist
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR}
  BUILD_RPATH_USE_ORIGIN ON
  INSTALL_RPATH $ORIGIN/${HOIST_BIN_TO_LIB}
  INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS hoist_command)
