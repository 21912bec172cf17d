# Each pass draws two rows. A pixel holds twice its fragment's middle, its rate, and 2 if that is wholly covered.
size: [8, 8]
images:
  output: {format: rgba8}
passes:
  - {vertex: ../shaders/coverage.hlsl:vs, pixel: ../shaders/coverage.hlsl:ps, vertices: 3,
     clear: [0, 0, 0, 0], scissor: [0, 0, 8, 2], conservative: under, primitive_rate: ignore}
  - {vertex: ../shaders/coverage.hlsl:vs, pixel: ../shaders/coverage.hlsl:ps, vertices: 3,
     scissor: [0, 2, 8, 2], conservative: none, shading_rate: [4, 2]}
  - {vertex: ../shaders/coverage.hlsl:vs, pixel: ../shaders/coverage.hlsl:ps, vertices: 3,
     scissor: [0, 4, 8, 2], conservative: over, shading_rate: [1, 2], primitive_rate: max}
expect:
  - {pixel: [0, 0], value: [0, 0, 0, 0]}
  - {pixel: [1, 1], value: [3, 3, 0, 2]}
  - {pixel: [3, 2], value: [4, 6, 9, 1]}
  - {pixel: [4, 4], value: [10, 10, 5, 1]}
