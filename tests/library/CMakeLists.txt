# libshale as its users see it. scripts/check-packaging tries the installed forms.

# Users' warnings are stricter than the project's about initialisers.
add_compile_options(-Wpedantic -Wmissing-field-initializers)

function(shale_user_test name source library expected_output)
  add_executable(user_${name} ${source})
  target_link_libraries(user_${name} PRIVATE ${library})
  add_test(NAME library_${name} COMMAND user_${name})
  set_tests_properties(library_${name} PROPERTIES
    PASS_REGULAR_EXPRESSION ${expected_output} FAIL_REGULAR_EXPRESSION "Sanitizer|runtime error")
endfunction()

set(samples ${PROJECT_SOURCE_DIR}/samples/c)
shale_user_test(triangle ${samples}/triangle.c shale::shale "is 0xff413f7f\n")
shale_user_test(histogram ${samples}/histogram.c shale::shared
  "^0: 100000\n1: 200000\n2: 0\n3: 0\n4: 200000\n5: 100000\n6: 200000\n7: 0\n8: 0\n9: 200000\n$")
shale_user_test(unit_test ${samples}/unit_test.c shale::shale "^5 of 5 passed")

add_test(NAME library_exports COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-exports
  ${PROJECT_SOURCE_DIR}/include/shale $<TARGET_FILE:shale_static> $<TARGET_FILE:shale_shared>)

# The manual's C, which is whole functions, must compile.
file(GLOB manual CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
add_custom_command(OUTPUT manual.c DEPENDS ${manual} VERBATIM
  COMMAND sed -n [=[/^```c\>/,/^```/{/^```/!p}]=] ${manual} > manual.c)
add_library(user_manual OBJECT manual.c)
target_link_libraries(user_manual PRIVATE shale::shale)
