# targets/ has a function for each parser. fuzzer/ gives them to libFuzzer, and replay.c gives them
# the files in seeds/ and findings/ in every build. recorder/ gathers more seeds from the other tests.
if(NOT SHALE_PROGRAM)
  return()
endif()

function(shale_wrap target)
  list(TRANSFORM ARGN PREPEND LINKER:--wrap=)
  target_link_options(${target} INTERFACE ${ARGN})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS targets/*.c)
add_library(fuzz_targets OBJECT ${sources})
target_include_directories(fuzz_targets PUBLIC ..)
target_link_libraries(fuzz_targets PUBLIC shale_harness shale_runtime shale_base m)
shale_wrap(fuzz_targets access calloc file_read glob process_run stat
           shale_commands_submit shale_device_create shale_dispatch shale_draw shale_pipeline_create)

shale_test(fuzz LIBRARIES fuzz_targets)
target_compile_definitions(test_fuzz PRIVATE FUZZ_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

# The driver and the recorder are compiled in every build, but linked only by scripts/fuzz.
file(GLOB sources CONFIGURE_DEPENDS fuzzer/*.c)
add_library(fuzz_driver OBJECT ${sources})
target_link_libraries(fuzz_driver PRIVATE fuzz_targets SPIRV-Headers::SPIRV-Headers)

add_library(fuzz_recorder OBJECT recorder/recorder.c)
target_include_directories(fuzz_recorder PRIVATE ..)
target_link_libraries(fuzz_recorder PRIVATE shale_base)
shale_wrap(fuzz_recorder file_read shale_compile shale_module_create)

if(SHALE_FUZZ STREQUAL "fuzzer")
  # The kernels are targets of their own and stay as they are: they have few branches to discover.
  # Tracing comparisons finds a file's magic numbers, but would take half of the library's time.
  target_compile_options(shale_harness PRIVATE -fsanitize=fuzzer-no-link)
  foreach(layer base compiler image bvh interp raster engine runtime)
    target_compile_options(shale_${layer} PRIVATE -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp)
  endforeach()
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_driver fuzz_targets -fsanitize=fuzzer)
elseif(SHALE_FUZZ STREQUAL "recorder")
  function(link_recorder)
    foreach(program ${ARGN})
      target_link_libraries(${program} PRIVATE fuzz_recorder)
    endforeach()
    add_custom_target(recording_programs DEPENDS ${ARGN})
  endfunction()
  cmake_language(DEFER DIRECTORY .. CALL link_recorder
                 shale test_amber test_compiler test_debug test_harness test_numerics test_offload
                 test_raster test_spirv)
endif()
