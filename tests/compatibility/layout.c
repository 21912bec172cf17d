// What a program that was built against version 1.0 has compiled into it: the sizes of structs, the
// places of fields and the values of constants. Never edit this file.
//
// A struct without a size here is one that only the library makes, and never in an array.
#include <shale/shale.h>

#define SIZE(bytes) _Static_assert(sizeof(TYPE) == (bytes), "a struct has changed size");
#define AT(field, offset) _Static_assert(offsetof(TYPE, field) == (offset), #field " has moved");
#define IS(name, value) _Static_assert(SHALE_##name == (value), #name " has changed");

// clang-format off
#define TYPE shale_error
SIZE(1024) AT(message, 0)
#undef TYPE
#define TYPE shale_device_desc
SIZE(104) AT(backend, 0) AT(isa, 8) AT(threads, 16) AT(wave_size, 20) AT(max_loops, 24)
AT(no_optimize, 32) AT(debug, 40)
#undef TYPE
#define TYPE shale_limits
SIZE(104) AT(image_size, 0) AT(image_size_3d, 4) AT(image_layers, 8) AT(samples, 12)
AT(buffer_bytes, 16) AT(push_constant_bytes, 24) AT(descriptors, 28) AT(workgroups, 32)
#undef TYPE
#define TYPE shale_device_info
AT(backend, 0) AT(name, 8) AT(isa, 16) AT(threads, 24) AT(wave_size, 28) AT(max_loops, 32)
AT(limits, 40) AT(isas, 144) AT(features, 152)
#undef TYPE
#define TYPE shale_channel
SIZE(3) AT(type, 0) AT(offset, 1) AT(bits, 2)
#undef TYPE
#define TYPE shale_format_info
AT(format, 0) AT(name, 8) AT(vulkan_name, 16) AT(bytes, 24) AT(channel_count, 28) AT(channels, 32)
AT(packed, 44) AT(compressed, 45) AT(has_depth, 46) AT(has_stencil, 47)
#undef TYPE
#define TYPE shale_sampler_desc
SIZE(96) AT(label, 0) AT(mag_filter, 8) AT(min_filter, 12) AT(mip, 16) AT(address, 20)
AT(border, 32) AT(compare, 36) AT(lod_bias, 40) AT(min_lod, 44) AT(max_lod, 48) AT(has_max_lod, 52)
AT(max_anisotropy, 56) AT(unnormalized, 60)
#undef TYPE
#define TYPE shale_buffer_desc
SIZE(64) AT(label, 0) AT(size, 8) AT(data, 16) AT(memory, 24)
#undef TYPE
#define TYPE shale_buffer_range
SIZE(24) AT(buffer, 0) AT(offset, 8) AT(size, 16)
#undef TYPE
#define TYPE shale_image_desc
SIZE(88) AT(label, 0) AT(type, 8) AT(format, 12) AT(size, 16) AT(layers, 28) AT(levels, 32)
AT(samples, 36) AT(memory, 40) AT(row_pitch, 48)
#undef TYPE
#define TYPE shale_region
SIZE(48) AT(image, 0) AT(aspect, 8) AT(level, 12) AT(layer, 16) AT(layer_count, 20) AT(offset, 24)
AT(size, 36)
#undef TYPE
#define TYPE shale_view
SIZE(64) AT(image, 0) AT(format, 8) AT(aspect, 12) AT(level, 16) AT(level_count, 20) AT(layer, 24)
AT(layer_count, 28) AT(swizzle, 32)
#undef TYPE
#define TYPE shale_numeric_type
SIZE(16) AT(kind, 0) AT(bits, 4) AT(components, 8) AT(vectors, 12)
#undef TYPE
#define TYPE shale_stage_variable
SIZE(80) AT(name, 0) AT(semantic, 8) AT(is_built_in, 16) AT(built_in, 20) AT(location, 24)
AT(component, 28) AT(location_count, 32) AT(type, 36) AT(array_size, 52) AT(per_patch, 56)
AT(used, 57)
#undef TYPE
#define TYPE shale_member
SIZE(88) AT(name, 0) AT(offset, 8) AT(size, 12) AT(type, 16) AT(vector_stride, 32)
AT(component_stride, 36) AT(is_array, 40) AT(array_size, 44) AT(array_stride, 48) AT(members, 56)
AT(member_count, 64) AT(used, 68)
#undef TYPE
#define TYPE shale_resource
SIZE(176) AT(name, 0) AT(block_name, 8) AT(kind, 16) AT(set, 20) AT(binding, 24) AT(is_array, 28)
AT(array_size, 32) AT(written, 36) AT(shape, 40) AT(layered, 44) AT(multisampled, 45)
AT(texel_type, 48) AT(block, 64) AT(counter_of, 152)
#undef TYPE
#define TYPE shale_entry_point
SIZE(128) AT(name, 0) AT(stage, 8) AT(workgroup_size, 12) AT(inputs, 24) AT(outputs, 32)
AT(input_count, 40) AT(output_count, 44) AT(resources, 48) AT(resource_count, 56)
#undef TYPE
#define TYPE shale_specialization_constant
SIZE(48) AT(name, 0) AT(id, 8) AT(type, 12) AT(default_bits, 32)
#undef TYPE
#define TYPE shale_reflection
AT(spirv_version, 0) AT(entry_points, 8) AT(entry_point_count, 16) AT(constants, 24)
AT(constant_count, 32)
#undef TYPE
#define TYPE shale_specialization
SIZE(16) AT(id, 0) AT(bits, 8)
#undef TYPE
#define TYPE shale_vertex_attribute
SIZE(32) AT(location, 0) AT(buffer, 4) AT(format, 8) AT(offset, 12) AT(stride, 16)
AT(per_instance, 20)
#undef TYPE
#define TYPE shale_input_state
SIZE(1040) AT(topology, 0) AT(primitive_restart, 4) AT(patch_points, 8) AT(attribute_count, 12)
AT(attributes, 16)
#undef TYPE
#define TYPE shale_depth_bias
SIZE(12) AT(constant, 0) AT(slope, 4) AT(clamp, 8)
#undef TYPE
#define TYPE shale_raster_state
SIZE(32) AT(cull, 0) AT(front, 4) AT(polygon_mode, 8) AT(line_width, 12) AT(discard, 16)
AT(depth_clamp, 17) AT(depth_bias, 20)
#undef TYPE
#define TYPE shale_multisample_state
SIZE(8) AT(disabled_samples, 0) AT(sample_shading, 4) AT(alpha_to_coverage, 5) AT(alpha_to_one, 6)
#undef TYPE
#define TYPE shale_depth_state
SIZE(24) AT(test, 0) AT(write, 1) AT(compare, 4) AT(bounds_test, 8) AT(min_bound, 12)
AT(max_bound, 16) AT(unrestricted, 20)
#undef TYPE
#define TYPE shale_stencil_face
SIZE(20) AT(compare, 0) AT(on_fail, 4) AT(on_depth_fail, 8) AT(on_pass, 12) AT(reference, 16)
AT(ignored_bits, 17) AT(protected_bits, 18)
#undef TYPE
#define TYPE shale_stencil_state
SIZE(44) AT(test, 0) AT(front, 4) AT(back, 24)
#undef TYPE
#define TYPE shale_blend_equation
SIZE(12) AT(source, 0) AT(destination, 4) AT(op, 8)
#undef TYPE
#define TYPE shale_target_blend
SIZE(32) AT(enable, 0) AT(color, 4) AT(alpha, 16) AT(disabled_channels, 28)
#undef TYPE
#define TYPE shale_blend_state
SIZE(272) AT(targets, 0) AT(constant, 256)
#undef TYPE
#define TYPE shale_graphics_state
SIZE(1552) AT(input, 0) AT(raster, 1040) AT(multisample, 1072) AT(depth, 1080) AT(stencil, 1104)
AT(blend, 1148)
#undef TYPE
#define TYPE shale_viewport
SIZE(24) AT(x, 0) AT(y, 4) AT(width, 8) AT(height, 12) AT(min_depth, 16) AT(max_depth, 20)
#undef TYPE
#define TYPE shale_scissor
SIZE(20) AT(enable, 0) AT(x, 4) AT(y, 8) AT(width, 12) AT(height, 16)
#undef TYPE
#define TYPE shale_module_desc
SIZE(56) AT(label, 0) AT(code, 8) AT(size, 16)
#undef TYPE
#define TYPE shale_shader
SIZE(48) AT(module, 0) AT(entry, 8) AT(constants, 16) AT(constant_count, 24) AT(wave_size, 28)
#undef TYPE
#define TYPE shale_pipeline_desc
SIZE(2040) AT(label, 0) AT(shaders, 8) AT(state, 296)
#undef TYPE
#define TYPE shale_binding
SIZE(224) AT(set, 0) AT(binding, 4) AT(element, 8) AT(buffer, 16) AT(texel_format, 40) AT(view, 48)
AT(sampler, 112)
#undef TYPE
#define TYPE shale_arguments
SIZE(32) AT(bindings, 0) AT(binding_count, 8) AT(push_constants, 16) AT(push_constant_size, 24)
#undef TYPE
#define TYPE shale_dispatch_desc
SIZE(112) AT(pipeline, 0) AT(arguments, 8) AT(groups, 40) AT(indirect, 56)
#undef TYPE
#define TYPE shale_color
SIZE(16) AT(f32, 0) AT(i32, 0) AT(u32, 0)
#undef TYPE
#define TYPE shale_color_target
SIZE(168) AT(view, 0) AT(clear, 64) AT(clear_color, 68) AT(resolve, 88)
#undef TYPE
#define TYPE shale_depth_target
SIZE(176) AT(view, 0) AT(clear_depth, 64) AT(clear_stencil, 65) AT(depth, 68) AT(stencil, 72)
#undef TYPE
#define TYPE shale_pass_desc
SIZE(1576) AT(label, 0) AT(colors, 8) AT(depth, 1352) AT(size, 1528) AT(layers, 1536)
AT(samples, 1540)
#undef TYPE
#define TYPE shale_indirect_draw
SIZE(16) AT(count, 0) AT(instances, 4) AT(first, 8) AT(first_instance, 12)
#undef TYPE
#define TYPE shale_indirect_indexed_draw
SIZE(20) AT(count, 0) AT(instances, 4) AT(first, 8) AT(base_vertex, 12) AT(first_instance, 16)
#undef TYPE
#define TYPE shale_draw_desc
SIZE(1656) AT(pipeline, 0) AT(arguments, 8) AT(vertex_buffers, 40) AT(index_buffer, 808)
AT(index_type, 832) AT(count, 836) AT(first, 840) AT(base_vertex, 844) AT(instances, 848)
AT(first_instance, 852) AT(indirect, 856) AT(indirect_count, 880) AT(indirect_stride, 884)
AT(viewports, 888) AT(scissors, 1272)
#undef TYPE
#define TYPE shale_blit_desc
SIZE(120) AT(from, 0) AT(to, 48) AT(filter, 96) AT(flip, 100)
#undef TYPE
#define TYPE shale_compile_desc
SIZE(96) AT(path, 0) AT(source, 8) AT(source_size, 16) AT(arguments, 24) AT(argument_count, 32)
AT(read_source, 40) AT(user, 48) AT(color, 56)
#undef TYPE
#define TYPE shale_compilation
AT(words, 0) AT(word_count, 8) AT(text, 16) AT(diagnostics, 24) AT(files, 32) AT(file_count, 40)
AT(output_path, 48) AT(dependency_path, 56) AT(dependency_rule, 64)
#undef TYPE
#define TYPE shale_place
SIZE(24) AT(file, 0) AT(line, 8) AT(column, 12) AT(id, 16)
#undef TYPE
#define TYPE shale_invocation
SIZE(56) AT(stage, 0) AT(id, 4) AT(primitive, 16) AT(sample, 20) AT(pipeline, 24) AT(frame, 32)
AT(command, 36)
#undef TYPE
#define TYPE shale_value
SIZE(48) AT(kind, 0) AT(bits, 4) AT(count, 8) AT(components, 16)
#undef TYPE
#define TYPE shale_value_text
SIZE(128) AT(text, 0)
#undef TYPE
#define TYPE shale_debug_desc
SIZE(80) AT(check, 0) AT(ignored_checks, 4) AT(focus, 8) AT(focus_id, 12) AT(trace, 24)
AT(trace_results, 25) AT(print, 32) AT(user, 40)
#undef TYPE
#define TYPE shale_note
SIZE(32) AT(place, 0) AT(text, 24)
#undef TYPE
#define TYPE shale_finding
SIZE(152) AT(check, 0) AT(place, 8) AT(count, 32) AT(message, 40) AT(invocation, 48)
AT(operands, 104) AT(operand_count, 112) AT(notes, 120) AT(note_count, 128)
#undef TYPE
#define TYPE shale_step
SIZE(104) AT(kind, 0) AT(place, 8) AT(depth, 32) AT(name, 40) AT(value, 48)
#undef TYPE
#define TYPE shale_texels
SIZE(480) AT(colors, 0) AT(depth, 384) AT(stencil, 432)
#undef TYPE
#define TYPE shale_trace
SIZE(1064) AT(invocation, 0) AT(steps, 56) AT(step_count, 64) AT(is_cut_short, 68) AT(fate, 72)
AT(has_depth, 76) AT(depth, 80) AT(before, 88) AT(after, 568)
#undef TYPE

IS(OK, 0) IS(INVALID, 1) IS(UNSUPPORTED, 2) IS(NO_MEMORY, 3) IS(CANCELLED, 4)
IS(FORMAT_UNDEFINED, 0) IS(FORMAT_RGBA4, 2) IS(FORMAT_BGRA4, 3) IS(FORMAT_R5G6B5, 4)
IS(FORMAT_B5G6R5, 5) IS(FORMAT_RGB5A1, 6) IS(FORMAT_BGR5A1, 7) IS(FORMAT_A1RGB5, 8) IS(FORMAT_R8, 9)
IS(FORMAT_R8_SNORM, 10) IS(FORMAT_R8_USCALED, 11) IS(FORMAT_R8_SSCALED, 12) IS(FORMAT_R8U, 13)
IS(FORMAT_R8I, 14) IS(FORMAT_R8_SRGB, 15) IS(FORMAT_RG8, 16) IS(FORMAT_RG8_SNORM, 17)
IS(FORMAT_RG8_USCALED, 18) IS(FORMAT_RG8_SSCALED, 19) IS(FORMAT_RG8U, 20) IS(FORMAT_RG8I, 21)
IS(FORMAT_RG8_SRGB, 22) IS(FORMAT_RGB8, 23) IS(FORMAT_RGB8_SNORM, 24) IS(FORMAT_RGB8_USCALED, 25)
IS(FORMAT_RGB8_SSCALED, 26) IS(FORMAT_RGB8U, 27) IS(FORMAT_RGB8I, 28) IS(FORMAT_RGB8_SRGB, 29)
IS(FORMAT_BGR8, 30) IS(FORMAT_BGR8_SNORM, 31) IS(FORMAT_BGR8_USCALED, 32)
IS(FORMAT_BGR8_SSCALED, 33) IS(FORMAT_BGR8U, 34) IS(FORMAT_BGR8I, 35) IS(FORMAT_BGR8_SRGB, 36)
IS(FORMAT_RGBA8, 37) IS(FORMAT_RGBA8_SNORM, 38) IS(FORMAT_RGBA8_USCALED, 39)
IS(FORMAT_RGBA8_SSCALED, 40) IS(FORMAT_RGBA8U, 41) IS(FORMAT_RGBA8I, 42) IS(FORMAT_RGBA8_SRGB, 43)
IS(FORMAT_BGRA8, 44) IS(FORMAT_BGRA8_SNORM, 45) IS(FORMAT_BGRA8_USCALED, 46)
IS(FORMAT_BGRA8_SSCALED, 47) IS(FORMAT_BGRA8U, 48) IS(FORMAT_BGRA8I, 49) IS(FORMAT_BGRA8_SRGB, 50)
IS(FORMAT_ABGR8, 51) IS(FORMAT_ABGR8_SNORM, 52) IS(FORMAT_ABGR8_USCALED, 53)
IS(FORMAT_ABGR8_SSCALED, 54) IS(FORMAT_ABGR8U, 55) IS(FORMAT_ABGR8I, 56) IS(FORMAT_ABGR8_SRGB, 57)
IS(FORMAT_BGR10A2, 58) IS(FORMAT_BGR10A2_SNORM, 59) IS(FORMAT_BGR10A2_USCALED, 60)
IS(FORMAT_BGR10A2_SSCALED, 61) IS(FORMAT_BGR10A2U, 62) IS(FORMAT_BGR10A2I, 63)
IS(FORMAT_RGB10A2, 64) IS(FORMAT_RGB10A2_SNORM, 65) IS(FORMAT_RGB10A2_USCALED, 66)
IS(FORMAT_RGB10A2_SSCALED, 67) IS(FORMAT_RGB10A2U, 68) IS(FORMAT_RGB10A2I, 69)
IS(FORMAT_RG11B10F, 122) IS(FORMAT_RGB9E5, 123) IS(FORMAT_R16, 70) IS(FORMAT_R16_SNORM, 71)
IS(FORMAT_R16_USCALED, 72) IS(FORMAT_R16_SSCALED, 73) IS(FORMAT_R16U, 74) IS(FORMAT_R16I, 75)
IS(FORMAT_R16F, 76) IS(FORMAT_RG16, 77) IS(FORMAT_RG16_SNORM, 78) IS(FORMAT_RG16_USCALED, 79)
IS(FORMAT_RG16_SSCALED, 80) IS(FORMAT_RG16U, 81) IS(FORMAT_RG16I, 82) IS(FORMAT_RG16F, 83)
IS(FORMAT_RGB16, 84) IS(FORMAT_RGB16_SNORM, 85) IS(FORMAT_RGB16_USCALED, 86)
IS(FORMAT_RGB16_SSCALED, 87) IS(FORMAT_RGB16U, 88) IS(FORMAT_RGB16I, 89) IS(FORMAT_RGB16F, 90)
IS(FORMAT_RGBA16, 91) IS(FORMAT_RGBA16_SNORM, 92) IS(FORMAT_RGBA16_USCALED, 93)
IS(FORMAT_RGBA16_SSCALED, 94) IS(FORMAT_RGBA16U, 95) IS(FORMAT_RGBA16I, 96) IS(FORMAT_RGBA16F, 97)
IS(FORMAT_R32U, 98) IS(FORMAT_R32I, 99) IS(FORMAT_R32F, 100) IS(FORMAT_RG32U, 101)
IS(FORMAT_RG32I, 102) IS(FORMAT_RG32F, 103) IS(FORMAT_RGB32U, 104) IS(FORMAT_RGB32I, 105)
IS(FORMAT_RGB32F, 106) IS(FORMAT_RGBA32U, 107) IS(FORMAT_RGBA32I, 108) IS(FORMAT_RGBA32F, 109)
IS(FORMAT_R64U, 110) IS(FORMAT_R64I, 111) IS(FORMAT_RG64U, 113) IS(FORMAT_RG64I, 114)
IS(FORMAT_D16, 124) IS(FORMAT_D24, 125) IS(FORMAT_D32F, 126) IS(FORMAT_S8, 127)
IS(FORMAT_D16S8, 128) IS(FORMAT_D24S8, 129) IS(FORMAT_D32FS8, 130) IS(FORMAT_BC1_RGB, 131)
IS(FORMAT_BC1_RGB_SRGB, 132) IS(FORMAT_BC1, 133) IS(FORMAT_BC1_SRGB, 134) IS(FORMAT_BC2, 135)
IS(FORMAT_BC2_SRGB, 136) IS(FORMAT_BC3, 137) IS(FORMAT_BC3_SRGB, 138) IS(FORMAT_BC4, 139)
IS(FORMAT_BC4_SNORM, 140) IS(FORMAT_BC5, 141) IS(FORMAT_BC5_SNORM, 142) IS(FORMAT_BC6H, 143)
IS(FORMAT_BC6H_SIGNED, 144) IS(FORMAT_BC7, 145) IS(FORMAT_BC7_SRGB, 146)
IS(CHANNEL_NONE, 0) IS(CHANNEL_UNORM, 1) IS(CHANNEL_SNORM, 2) IS(CHANNEL_USCALED, 3)
IS(CHANNEL_SSCALED, 4) IS(CHANNEL_UINT, 5) IS(CHANNEL_SINT, 6) IS(CHANNEL_SRGB, 7)
IS(CHANNEL_FLOAT, 8) IS(CHANNEL_UFLOAT, 9) IS(CHANNEL_SHARED_EXPONENT, 10)
IS(ASPECT_DEFAULT, 0) IS(ASPECT_DEPTH, 1) IS(ASPECT_STENCIL, 2)
IS(COMPARE_DEFAULT, 0) IS(COMPARE_NEVER, 1) IS(COMPARE_LESS, 2) IS(COMPARE_EQUAL, 3)
IS(COMPARE_LESS_EQUAL, 4) IS(COMPARE_GREATER, 5) IS(COMPARE_NOT_EQUAL, 6)
IS(COMPARE_GREATER_EQUAL, 7) IS(COMPARE_ALWAYS, 8)
IS(FILTER_LINEAR, 0) IS(FILTER_NEAREST, 1)
IS(MIP_LINEAR, 0) IS(MIP_NEAREST, 1) IS(MIP_NONE, 2)
IS(ADDRESS_REPEAT, 0) IS(ADDRESS_MIRROR, 1) IS(ADDRESS_CLAMP, 2) IS(ADDRESS_BORDER, 3)
IS(ADDRESS_MIRROR_ONCE, 4)
IS(BORDER_TRANSPARENT_BLACK, 0) IS(BORDER_OPAQUE_BLACK, 1) IS(BORDER_OPAQUE_WHITE, 2)
IS(SWIZZLE_IDENTITY, 0) IS(SWIZZLE_ZERO, 1) IS(SWIZZLE_ONE, 2) IS(SWIZZLE_R, 3) IS(SWIZZLE_G, 4)
IS(SWIZZLE_B, 5) IS(SWIZZLE_A, 6)
IS(IMAGE_2D, 0) IS(IMAGE_1D, 1) IS(IMAGE_3D, 2)
IS(STAGE_VERTEX, 0) IS(STAGE_TESS_CONTROL, 1) IS(STAGE_TESS_EVALUATION, 2) IS(STAGE_GEOMETRY, 3)
IS(STAGE_FRAGMENT, 4) IS(STAGE_COMPUTE, 5) IS(STAGE_COUNT, 6)
IS(SCALAR_NONE, 0) IS(SCALAR_BOOL, 1) IS(SCALAR_INT, 2) IS(SCALAR_UINT, 3) IS(SCALAR_FLOAT, 4)
IS(RESOURCE_UNIFORM_BUFFER, 0) IS(RESOURCE_STORAGE_BUFFER, 1) IS(RESOURCE_PUSH_CONSTANTS, 2)
IS(RESOURCE_SAMPLED_IMAGE, 3) IS(RESOURCE_STORAGE_IMAGE, 4) IS(RESOURCE_SAMPLER, 5)
IS(RESOURCE_COMBINED_IMAGE_SAMPLER, 6) IS(RESOURCE_UNIFORM_TEXEL_BUFFER, 7)
IS(RESOURCE_STORAGE_TEXEL_BUFFER, 8) IS(RESOURCE_INPUT_ATTACHMENT, 9)
IS(SHAPE_NONE, 0) IS(SHAPE_1D, 1) IS(SHAPE_2D, 2) IS(SHAPE_3D, 3) IS(SHAPE_CUBE, 4)
IS(SHAPE_TEXEL_BUFFER, 5)
IS(TOPOLOGY_TRIANGLE_LIST, 0) IS(TOPOLOGY_TRIANGLE_STRIP, 1) IS(TOPOLOGY_TRIANGLE_FAN, 2)
IS(TOPOLOGY_POINT_LIST, 3) IS(TOPOLOGY_LINE_LIST, 4) IS(TOPOLOGY_LINE_STRIP, 5)
IS(TOPOLOGY_LINE_LIST_WITH_ADJACENCY, 6) IS(TOPOLOGY_LINE_STRIP_WITH_ADJACENCY, 7)
IS(TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY, 8) IS(TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY, 9)
IS(TOPOLOGY_PATCH_LIST, 10)
IS(INDEX_UINT32, 0) IS(INDEX_UINT16, 1) IS(INDEX_UINT8, 2)
IS(CULL_NONE, 0) IS(CULL_FRONT, 1) IS(CULL_BACK, 2) IS(CULL_BOTH, 3)
IS(FRONT_COUNTER_CLOCKWISE, 0) IS(FRONT_CLOCKWISE, 1)
IS(POLYGON_FILL, 0) IS(POLYGON_LINE, 1) IS(POLYGON_POINT, 2)
IS(STENCIL_KEEP, 0) IS(STENCIL_ZERO, 1) IS(STENCIL_REPLACE, 2) IS(STENCIL_INCREMENT_AND_CLAMP, 3)
IS(STENCIL_DECREMENT_AND_CLAMP, 4) IS(STENCIL_INVERT, 5) IS(STENCIL_INCREMENT_AND_WRAP, 6)
IS(STENCIL_DECREMENT_AND_WRAP, 7)
IS(FACTOR_ZERO, 0) IS(FACTOR_ONE, 1) IS(FACTOR_SRC_COLOR, 2) IS(FACTOR_ONE_MINUS_SRC_COLOR, 3)
IS(FACTOR_DST_COLOR, 4) IS(FACTOR_ONE_MINUS_DST_COLOR, 5) IS(FACTOR_SRC_ALPHA, 6)
IS(FACTOR_ONE_MINUS_SRC_ALPHA, 7) IS(FACTOR_DST_ALPHA, 8) IS(FACTOR_ONE_MINUS_DST_ALPHA, 9)
IS(FACTOR_CONSTANT_COLOR, 10) IS(FACTOR_ONE_MINUS_CONSTANT_COLOR, 11) IS(FACTOR_CONSTANT_ALPHA, 12)
IS(FACTOR_ONE_MINUS_CONSTANT_ALPHA, 13) IS(FACTOR_SRC_ALPHA_SATURATE, 14) IS(FACTOR_SRC1_COLOR, 15)
IS(FACTOR_ONE_MINUS_SRC1_COLOR, 16) IS(FACTOR_SRC1_ALPHA, 17) IS(FACTOR_ONE_MINUS_SRC1_ALPHA, 18)
IS(BLEND_ADD, 0) IS(BLEND_SUBTRACT, 1) IS(BLEND_REVERSE_SUBTRACT, 2) IS(BLEND_MIN, 3)
IS(BLEND_MAX, 4)
IS(CHECK_NAN, 0) IS(CHECK_UNWRITTEN, 1) IS(CHECK_INDEX, 2) IS(CHECK_BUFFER_RANGE, 3)
IS(CHECK_TEXEL_RANGE, 4) IS(CHECK_DIVISION, 5) IS(CHECK_DOMAIN, 6) IS(CHECK_SHIFT, 7)
IS(CHECK_CONVERSION, 8) IS(CHECK_OPEN_RESULT, 9) IS(CHECK_INACTIVE_LANE, 10)
IS(CHECK_DERIVATIVE, 11) IS(CHECK_BARRIER, 12) IS(CHECK_UNREACHABLE, 13) IS(CHECK_RACE, 14)
IS(CHECK_ASSERT, 15)
IS(FOCUS_NONE, 0) IS(FOCUS_PIXEL, 1) IS(FOCUS_VERTEX, 2) IS(FOCUS_INVOCATION, 3)
IS(STEP_LINE, 0) IS(STEP_INPUT, 1) IS(STEP_ASSIGN, 2) IS(STEP_RESULT, 3) IS(STEP_ARGUMENT, 4)
IS(STEP_RETURN, 5) IS(STEP_BRANCH, 6) IS(STEP_PRINT, 7) IS(STEP_OUTPUT, 8)
IS(FATE_NONE, 0) IS(FATE_MASKED, 1) IS(FATE_DISCARDED, 2) IS(FATE_FAILED_DEPTH_BOUNDS, 3)
IS(FATE_FAILED_STENCIL, 4) IS(FATE_FAILED_DEPTH, 5) IS(FATE_PASSED, 6) IS(FATE_WRITTEN, 7)
IS(FATE_BLENDED, 8)
IS(DEPTH_CHANNEL, 0) IS(STENCIL_CHANNEL, 1) IS(MASK_R, 1) IS(MASK_G, 2) IS(MASK_B, 4) IS(MASK_A, 8)
IS(ALL_LEVELS, 0xFFFFFFFF)
    // clang-format on
