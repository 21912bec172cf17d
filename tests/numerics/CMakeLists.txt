pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr)

add_subdirectory(cases)
add_subdirectory(fingerprint)

add_library(numerics_reference STATIC reference/functions.c reference/operations.c reference/program.c)
target_link_libraries(numerics_reference PUBLIC numerics_cases PkgConfig::mpfr)

shale_test(numerics LIBRARIES numerics_reference)

# The long runs, which docs/numerics.md describes.
foreach(program math_sweep random_programs)
  add_executable(${program} long/${program}.c)
  target_link_libraries(${program} PRIVATE numerics_reference)
endforeach()
