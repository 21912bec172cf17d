# Compiler flags for every target of the project.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
string(REPLACE "-O3" "-O2" CMAKE_C_FLAGS_RELEASE "${CMAKE_C_FLAGS_RELEASE}")

# Only at -O2 does gcc turn the interpreter's calls into jumps: see interp/exec/kernels/handler.h.
set(is_optimised $<OR:$<BOOL:${SHALE_OPTIMIZE}>,$<CONFIG:Release,RelWithDebInfo>>)
add_compile_options("$<${is_optimised}:-O2;-foptimize-sibling-calls;-DSHALE_TAIL_CALLS>")

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wvla -Wno-missing-field-initializers)
# Contraction would fuse a * b + c on some processors only, and so change bits. So would fast
# maths, which an embedding project's flags may ask for.
add_compile_options(-fno-fast-math -ffp-contract=off -fno-math-errno -fno-strict-aliasing)
# library.cmake hides names in linked machine code, which link-time optimisation would put off.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
add_compile_options(-fno-lto)

# UNROLLED is only a wish where a loop's length stays unknown.
add_compile_options($<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)

if(SHALE_WERROR)
  add_compile_options(-Werror)
endif()
if(SHALE_SANITIZE)
  add_compile_definitions(SHALE_SANITIZED)
  add_compile_options(-fsanitize=${SHALE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SHALE_SANITIZE})
endif()

# The instruction sets that kernels are built for, as in base/isa.h.
set(SHALE_ISAS portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND SHALE_ISAS avx2 avx512)
  set(SHALE_FLAGS_avx2 -mavx2 -mfma -mf16c -mbmi -mbmi2 -mpopcnt)
  set(SHALE_FLAGS_avx512 ${SHALE_FLAGS_avx2} -mavx512f -mavx512dq -mavx512bw -mavx512vl)
endif()
