# scripts/fuzz builds the same targets with libFuzzer. Here they replay the kept inputs.
foreach(target market npy options)
  add_executable(fuzz_${target} ${target}.c replay.c)
  file(GLOB inputs CONFIGURE_DEPENDS inputs/${target}/*)
  hoist_add_test(fuzz.${target} fuzz_${target} ${inputs})
endforeach()
target_link_libraries(fuzz_market PRIVATE hoist_files)
target_link_libraries(fuzz_npy PRIVATE hoist_files)
target_link_libraries(fuzz_options PRIVATE hoist_internal)
