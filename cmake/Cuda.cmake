# Turns on CUDA for the cuda back end. Without CMAKE_CUDA_ARCHITECTURES or CUDAARCHS the build
# holds machine code for the A100 and H100, and PTX that the driver compiles for other cards. CUDA 12
# adds the P100 and V100, which CUDA 13 has dropped.
set(named_architectures "${CMAKE_CUDA_ARCHITECTURES}$ENV{CUDAARCHS}")
enable_language(CUDA)
if(named_architectures STREQUAL "")
  set(architectures 75-virtual 80-real 90-real)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13)
    list(PREPEND architectures 60-real 70-real)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "The GPUs to build for" FORCE)
endif()
find_package(CUDAToolkit 12 REQUIRED)

set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
# The static runtime opens the driver on first use, so the library loads where there is none.
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
set(cuda_flags -lineinfo -Xcompiler=-Wall,-Wextra
    $<$<BOOL:${HOIST_WERROR}>:--Werror=all-warnings>)
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
