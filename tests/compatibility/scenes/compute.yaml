# Buffers, uniforms, the compiler's options, frames and variants.
size: [48, 48]
fps: 4
defines: {SCALE: 1, BONUS: 20}
include: ../shaders/include
flags: [-HV, "2021"]
buffers:
  integers: {int: [1, -2]}
  doubles: {double: [0.5]}
  halves: {half: [0, 1, 0, 1, 1], format: r16f}
  Raw: {file: ../assets/words.bin}
  seen: {bytes: 84}
  total: {uint: [100]}
  runs: {uint: [50]}
  found: {bytes: 32, counter: groups}
  groups: {uint: [0, 1, 1]}
uniforms:
  grid: [[1, 2, 3], [4, 5, 6]]
  lights: [{color: [0, 0, 0], lit: false}, {color: [1, 2, 8], lit: true}]
  sun: {color: [0, 9, 0], lit: true}
  level: 1
  seconds: time
constants: {COUNT: 12}
passes:
  - compute: ../shaders/compute.hlsl
    groups: [1, 1, 1]
    uniforms: {grid: [[1, 2, 30], [40, 5, 6]]}
    constants: {5: 1.5}
    defines: {SCALE: 13}
    include: [../shaders]
    flags: [-enable-16bit-types]
  - {compute: ../shaders/compute.hlsl:add, groups: 1, uniforms: {step: 1000}, once: true}
  - {compute: ../shaders/compute.hlsl:add, groups: 1, uniforms: {step: 1}, repeat: 3}
  - {compute: ../shaders/compute.hlsl:find, groups: 1, once: true}
  - zero: runs
  - {compute: ../shaders/compute.hlsl:count, indirect: groups}
  - {compute: ../shaders/compute.hlsl:paint, over: output, bind: {target: output}}
expect:
  - {golden: ../golden/compute.png, frame: 2}
  - {buffer: total, uint: 1106}
  - {buffer: total, uint: 1130, frame: 4}
  - {buffer: found, uint: [1, 3, 4]}
  - {buffer: runs, int: 3, frame: 4}
  - {buffer: halves, offset: 2, half: [1, 0]}
  - {buffer: halves, ushort: [0, 0x3C00]}
  - {buffer: doubles, double: 0.5}
  - {buffer: seen, float: [30.000002, 40, 8, 0], tolerance: {ulp: 1, percent: 25}}
variants:
  usual: {}
  stronger: {uniforms: {level: 2}}
  defined:
    defines: {BONUS: 21}
    expect: {buffer: seen, frame: 2, float: [30, 40, 8, 1, 0, 1, 9, 42, 12, 1.5, 113, 21, 2, -2, 0.5, 0.5, 0.25, 0.5, 2, 48, 0]}
  wrong:
    expect: {buffer: total, uint: 0}
    expect_failure: the total is not 0
