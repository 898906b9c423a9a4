# With HOIST_SANITIZE, AddressSanitizer and UBSan for all C code. The first report ends the program.

# For a library that is preloaded into any process, and so may link only libc. It keeps UBSan's
# checks, as traps.
function(hoist_keep_to_libc target)
  if(HOIST_SANITIZE)
    target_compile_options(${target} PRIVATE -fno-sanitize=address -fsanitize-undefined-trap-on-error)
    target_link_options(${target} PRIVATE -fno-sanitize=all)
  endif()
endfunction()

if(NOT HOIST_SANITIZE)
  return()
endif()
set(sanitizers -fsanitize=address,undefined)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${sanitizers};-fno-sanitize-recover=all;-O1;-g1>")
add_link_options(${sanitizers})

# A program that was built without it must load this before it opens Hoist.
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
                OUTPUT_VARIABLE HOIST_SANITIZER_RUNTIME OUTPUT_STRIP_TRAILING_WHITESPACE)
