if(NOT SHALE_PROGRAM)
  return()
endif()
include(${PROJECT_SOURCE_DIR}/cmake/ShaleTests.cmake)

# The goldens are exact, so these also show that neither the ISA nor the threads change a bit.
set(samples ${PROJECT_SOURCE_DIR}/samples)
shale_add_tests(PATHS ${samples} PREFIX "best ISA: ")
shale_add_tests(PATHS ${samples} PREFIX "portable: " ARGUMENTS --isa portable --threads 3 --jobs 1)
