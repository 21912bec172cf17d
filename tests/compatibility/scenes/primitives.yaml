# A tile for each topology, and for each way to feed and rasterize six vertices.
size: [256, 96]
buffers:
  corners: {float: [[-0.9, -0.8], [-0.8, 0.7], [-0.1, -0.6], [0.1, 0.9], [0.9, -0.9], [0.8, 0.6]]}
  colors: {uint: [0, 0xFF0000FF, 0xFF00FF00, 0xFFFF0000, 0xFF00FFFF, 0xFFFF00FF, 0xFFFFFF00]}
  shifts: {float: [0, 0.6]}
  order: {ushort: [0, 1, 3, 0xFFFF, 2, 4, 5]}
  wide_order: {uint: [0, 3, 4]}
  arguments: {uint: [3, 1, 2, 0]}
passes:
  - clear: [0.1, 0.1, 0.1, 1]
  - {viewport: [0, 0, 30, 30], vertex: &vertex ../shaders/shapes.hlsl:vertex, pixel: &pixel ../shaders/shapes.hlsl:pixel, attributes: &attributes {
      POSITION: corners,
      COLOR: {buffer: colors, format: rgba8, offset: 4, stride: 4},
      SHIFT: {buffer: shifts, per_instance: true}}, topology: triangles}
  - {viewport: [32, 0, 30, 30], vertex: *vertex, pixel: *pixel, attributes: *attributes, topology: triangle_strip}
  - {viewport: [64, 0, 30, 30], vertex: *vertex, pixel: *pixel, attributes: *attributes, topology: triangle_fan}
  - {viewport: [96, 0, 30, 30], vertex: *vertex, pixel: *pixel, attributes: *attributes, topology: points}
  - {viewport: [128, 0, 30, 30], vertex: *vertex, pixel: *pixel, attributes: *attributes, topology: lines}
  - {viewport: [160, 0, 30, 30], vertex: *vertex, pixel: *pixel, attributes: *attributes, topology: line_strip}
  - {viewport: [192, 0, 30, 30], vertex: *vertex, pixel: *pixel, attributes: *attributes, topology: lines_adjacency}
  - {viewport: [224, 0, 30, 30], vertex: *vertex, pixel: *pixel, attributes: *attributes, topology: line_strip_adjacency}
  - {viewport: [0, 32, 30, 30], vertex: *vertex, pixel: *pixel, attributes: *attributes, topology: triangles_adjacency}
  - {viewport: [32, 32, 30, 30], vertex: *vertex, pixel: *pixel, attributes: *attributes, topology: triangle_strip_adjacency}
  - {viewport: [64, 32, 30, 30], vertex: *vertex, pixel: *pixel, attributes: *attributes, cull: none, fill: solid}
  - {viewport: [96, 32, 30, 30], vertex: *vertex, pixel: *pixel, attributes: *attributes, cull: back, front: ccw}
  - {viewport: [128, 32, 30, 30], vertex: *vertex, pixel: *pixel, attributes: *attributes, cull: front}
  - {viewport: [160, 32, 30, 30], vertex: *vertex, pixel: *pixel, attributes: *attributes, cull: back, front: cw}
  - {viewport: [192, 32, 30, 30], vertex: *vertex, pixel: *pixel, attributes: *attributes, fill: lines, line_width: 3}
  - {viewport: [224, 32, 30, 30], vertex: *vertex, pixel: *pixel, attributes: *attributes, fill: points}
  - {viewport: [0, 64, 30, 30], vertex: *vertex, pixel: *pixel, attributes: *attributes, vertices: 3, instances: 2}
  - {viewport: [32, 64, 30, 30], vertex: *vertex, pixel: *pixel, attributes: *attributes, indices: order, topology: line_strip, restart: true}
  - {viewport: [64, 64, 30, 30], vertex: *vertex, pixel: *pixel, attributes: *attributes, indices: {buffer: wide_order, type: uint}}
  - {viewport: [96, 64, 30, 30], vertex: *vertex, pixel: *pixel, attributes: *attributes, indirect: arguments}
  - {viewport: [128, 64, 30, 30], vertex: *vertex, pixel: *pixel, attributes: *attributes, geometry: ../shaders/shapes.hlsl:shrink}
  - {viewport: [160, 64, 30, 30], vertex: *vertex, pixel: *pixel, attributes: *attributes, topology: patches, patch_points: 6, fill: lines,
     hull: ../shaders/shapes.hlsl:hull, domain: ../shaders/shapes.hlsl:domain}
expect: ../golden/primitives.png
