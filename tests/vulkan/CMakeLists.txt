shale_test(vulkan LIBRARIES shale_support)

# These run on lavapipe under the validation layer, and fail if it reports anything. Neither of
# those frees all that it allocates.
set_tests_properties(vulkan PROPERTIES
  ENVIRONMENT "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation;ASAN_OPTIONS=detect_leaks=0"
  FAIL_REGULAR_EXPRESSION "Validation (Error|Warning)")
