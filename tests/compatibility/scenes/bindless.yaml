size: [2, 1]
images:
  eyes: {type: array, layers: 2}
samplers:
  crisp: {filter: nearest}
buffers:
  tints: {float: [0, 0, 0, 0, 0, 0, 1, 0]}
  rows: {uint: [[0, 3, address(tints)], [1, 4, address(tints) + 16]]}
  total: {bytes: 4}
heap: [{image: eyes, layer: 0}, {image: eyes, layer: 1}, rows]
sampler_heap: {5: crisp}
uniforms: {table: descriptor(rows), crisp: descriptor(crisp), total: address(total)}
passes:
  - {pixel: "bindless.hlsl:eyes", color: eyes, views: 2}
  - {pixel: "bindless.hlsl:show"}
expect:
  - {pixel: [0, 0], value: [255, 0, 0, 255]}
  - {pixel: [1, 0], value: [0, 255, 255, 255]}
  - {buffer: total, uint: [7]}
