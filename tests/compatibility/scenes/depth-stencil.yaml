# A tile for each depth test, and then for each stencil operation.
size: [256, 96]
images:
  both: {format: d32fs8}
uniforms: {tint: [0.2, 0.8, 1, 1], depths: [0, 1]}
passes:
  - {clear: [0.1, 0.1, 0.1, 1], depth: {image: both, clear: 0.5}, stencil: {clear: 0}}
  - {viewport: [0, 0, 30, 30], vertex: &square ../shaders/tile.hlsl:square, pixel: &plain ../shaders/tile.hlsl:plain, vertices: 4, topology: triangle_strip,
     depth: {image: both, test: never, write: false}}
  - {viewport: [0, 0, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip,
     depth: {image: both, test: never, write: false}, scissor: [0, 0, 256, 12], uniforms: {depths: [0.5, 0.5], tint: [1, 1, 0, 1]}}
  - {viewport: [32, 0, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip,
     depth: {image: both, test: less, write: false}}
  - {viewport: [32, 0, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip,
     depth: {image: both, test: less, write: false}, scissor: [0, 0, 256, 12], uniforms: {depths: [0.5, 0.5], tint: [1, 1, 0, 1]}}
  - {viewport: [64, 0, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip,
     depth: {image: both, test: equal, write: false}}
  - {viewport: [64, 0, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip,
     depth: {image: both, test: equal, write: false}, scissor: [0, 0, 256, 12], uniforms: {depths: [0.5, 0.5], tint: [1, 1, 0, 1]}}
  - {viewport: [96, 0, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip,
     depth: {image: both, test: less_equal, write: false}}
  - {viewport: [96, 0, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip,
     depth: {image: both, test: less_equal, write: false}, scissor: [0, 0, 256, 12], uniforms: {depths: [0.5, 0.5], tint: [1, 1, 0, 1]}}
  - {viewport: [128, 0, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip,
     depth: {image: both, test: greater, write: false}}
  - {viewport: [128, 0, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip,
     depth: {image: both, test: greater, write: false}, scissor: [0, 0, 256, 12], uniforms: {depths: [0.5, 0.5], tint: [1, 1, 0, 1]}}
  - {viewport: [160, 0, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip,
     depth: {image: both, test: not_equal, write: false}}
  - {viewport: [160, 0, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip,
     depth: {image: both, test: not_equal, write: false}, scissor: [0, 0, 256, 12], uniforms: {depths: [0.5, 0.5], tint: [1, 1, 0, 1]}}
  - {viewport: [192, 0, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip,
     depth: {image: both, test: greater_equal, write: false}}
  - {viewport: [192, 0, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip,
     depth: {image: both, test: greater_equal, write: false}, scissor: [0, 0, 256, 12], uniforms: {depths: [0.5, 0.5], tint: [1, 1, 0, 1]}}
  - {viewport: [224, 0, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip,
     depth: {image: both, test: always, write: false}}
  - {viewport: [224, 0, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip,
     depth: {image: both, test: always, write: false}, scissor: [0, 0, 256, 12], uniforms: {depths: [0.5, 0.5], tint: [1, 1, 0, 1]}}
  - {viewport: [0, 32, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip,
     depth: {image: both, bias: 2000000}}
  - {viewport: [32, 32, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip,
     depth: {image: both, slope_bias: 4}}
  - {viewport: [64, 32, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip,
     depth: {image: both, clamp: false}, uniforms: {depths: [-1, 0.4]}}
  - {viewport: [96, 32, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip,
     depth: {image: both, clamp: true}, uniforms: {depths: [-1, 0.4]}}
  - {viewport: [128, 32, 30, 30], pixel: *plain, color: [], depth: {image: both, test: always, write: false}, stencil: {pass: replace, reference: 1}}
  - {viewport: [128, 32, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip, color: [],
     depth: {image: both, test: always, write: false}, stencil: {pass: keep, reference: 4}}
  - {viewport: [160, 32, 30, 30], pixel: *plain, color: [], depth: {image: both, test: always, write: false}, stencil: {pass: replace, reference: 1}}
  - {viewport: [160, 32, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip, color: [],
     depth: {image: both, test: always, write: false}, stencil: {pass: zero, reference: 4}}
  - {viewport: [192, 32, 30, 30], pixel: *plain, color: [], depth: {image: both, test: always, write: false}, stencil: {pass: replace, reference: 1}}
  - {viewport: [192, 32, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip, color: [],
     depth: {image: both, test: always, write: false}, stencil: {pass: replace, reference: 4}}
  - {viewport: [224, 32, 30, 30], pixel: *plain, color: [], depth: {image: both, test: always, write: false}, stencil: {pass: replace, reference: 255}}
  - {viewport: [224, 32, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip, color: [],
     depth: {image: both, test: always, write: false}, stencil: {pass: increment, reference: 4}}
  - {viewport: [0, 64, 30, 30], pixel: *plain, color: [], depth: {image: both, test: always, write: false}, stencil: {pass: replace, reference: 0}}
  - {viewport: [0, 64, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip, color: [],
     depth: {image: both, test: always, write: false}, stencil: {pass: decrement, reference: 4}}
  - {viewport: [32, 64, 30, 30], pixel: *plain, color: [], depth: {image: both, test: always, write: false}, stencil: {pass: replace, reference: 1}}
  - {viewport: [32, 64, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip, color: [],
     depth: {image: both, test: always, write: false}, stencil: {pass: invert, reference: 4}}
  - {viewport: [64, 64, 30, 30], pixel: *plain, color: [], depth: {image: both, test: always, write: false}, stencil: {pass: replace, reference: 255}}
  - {viewport: [64, 64, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip, color: [],
     depth: {image: both, test: always, write: false}, stencil: {pass: increment_wrap, reference: 4}}
  - {viewport: [96, 64, 30, 30], pixel: *plain, color: [], depth: {image: both, test: always, write: false}, stencil: {pass: replace, reference: 0}}
  - {viewport: [96, 64, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip, color: [],
     depth: {image: both, test: always, write: false}, stencil: {pass: decrement_wrap, reference: 4}}
  - {viewport: [128, 64, 30, 30], pixel: *plain, color: [], depth: {image: both, test: always, write: false}, stencil: {pass: replace, reference: 1}}
  - {viewport: [128, 64, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip, color: [],
     depth: {image: both, test: always, write: false}, stencil: {test: never, fail: increment, reference: 4}}
  - {viewport: [160, 64, 30, 30], pixel: *plain, color: [], depth: {image: both, test: always, write: false}, stencil: {pass: replace, reference: 1}}
  - {viewport: [160, 64, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip, color: [],
     depth: {image: both, test: less, write: false}, stencil: {depth_fail: increment, reference: 4}}
  - {viewport: [192, 64, 30, 30], pixel: *plain, color: [], depth: {image: both, test: always, write: false}, stencil: {pass: replace, reference: 1}}
  - {viewport: [192, 64, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip, color: [],
     depth: {image: both, test: always, write: false}, stencil: {pass: invert, write_mask: 2, reference: 4}}
  - {viewport: [224, 64, 30, 30], pixel: *plain, color: [], depth: {image: both, test: always, write: false}, stencil: {pass: replace, reference: 1}}
  - {viewport: [224, 64, 30, 30], vertex: *square, pixel: *plain, vertices: 4, topology: triangle_strip, color: [], front: cw,
     depth: {image: both, test: always, write: false}, stencil: {pass: zero, back: {pass: increment}, reference: 4}}
  # The stencil's low bits, as red, green and blue.
  - {pixel: *plain, blend: add, uniforms: {tint: [0.8, 0, 0, 0]}, depth: {image: both, test: always, write: false},
     stencil: {test: equal, reference: 1, read_mask: 1}}
  - {pixel: *plain, blend: add, uniforms: {tint: [0, 0.8, 0, 0]}, depth: {image: both, test: always, write: false},
     stencil: {test: equal, reference: 2, read_mask: 2}}
  - {pixel: *plain, blend: add, uniforms: {tint: [0, 0, 0.8, 0]}, depth: {image: both, test: always, write: false},
     stencil: {test: equal, reference: 4, read_mask: 4}}
expect: ../golden/depth-stencil.png
