if(NOT TARGET vulkan_shale)
  return()
endif()
find_package(Vulkan REQUIRED)

add_library(driver_client STATIC client/client.c)
target_link_libraries(driver_client PUBLIC Vulkan::Vulkan shale::shale)
target_compile_definitions(driver_client PRIVATE MANIFEST="${PROJECT_BINARY_DIR}/shale_icd.json")
add_dependencies(driver_client vulkan_shale)

shale_test(driver LIBRARIES driver_client)

# For the tests of `shale run`.
foreach(program faulty feeding reading)
  add_executable(test_driver_${program} faulty/${program}.c)
  set_target_properties(test_driver_${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(test_driver_${program} PRIVATE driver_client)
endforeach()

# A plain program, since Criterion cannot start under ThreadSanitizer.
add_executable(test_driver_threads threads/threads.c)
target_link_libraries(test_driver_threads PRIVATE driver_client Threads::Threads)
add_test(NAME driver_threads COMMAND test_driver_threads)
set_tests_properties(driver driver_threads PROPERTIES TIMEOUT 300)

# The benchmark of a driver's costs, which only a build that names it makes.
add_executable(driver_costs EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/bench/driver_costs.c)
set_target_properties(driver_costs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(driver_costs PRIVATE client)
target_link_libraries(driver_costs PRIVATE driver_client xcb m)
