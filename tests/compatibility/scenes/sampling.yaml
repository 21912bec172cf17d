# A tile for each setting of a sampler, each kind of picture file, and each shape of image.
size: [256, 128]
samplers:
  smooth: {filter: linear, mip: linear, address: repeat}
  mirrored: {address: mirror}
  clamped: {address: clamp}
  once: {address: mirror_once}
  mixed: {address: [repeat, border], border: white}
  dark: {address: border, border: black}
  clear: {address: border, border: transparent}
  crisp: {filter: nearest}
  coarse: {min_filter: nearest, mip: nearest}
  unmipped: {mip: none}
  stretched: {anisotropy: 8}
  biased: {lod_bias: 3}
  blurred: {min_lod: 2}
  sharp: {max_lod: 0.5}
  comparer: {compare: greater}
images:
  flag: &flag ../assets/flag.png
  dim: {file: *flag, type: 2d, srgb: true, mips: false}
  flipped: {file: *flag, flip: true, mips: 2}
  jpeg: ../assets/ramp.jpg
  floats: ../assets/floats.exr
  blocks: ../assets/blocks.dds
  grey: ../assets/grey16.png
  row: {file: ../assets/grey16.png, type: 1d}
  stack: {file: [*flag, &sky ../assets/sky.png], type: array}
  volume: {file: [*flag, *sky], type: 3d}
  cube: ../assets/cube.dds
  six_files: {file: [*sky, *sky, *sky, *sky, *flag, *flag], type: cube}
  depths: {size: [4, 4], format: d32f}
passes:
  - clear: [0.1, 0.1, 0.1, 1]
  - {viewport: [0, 0, 30, 30], pixel: &flat ../shaders/sample.hlsl:flat, uniforms: {span: [3, 3]}, bind: {picture: flag, reader: smooth}}
  - {viewport: [32, 0, 30, 30], pixel: *flat, uniforms: {span: [3, 3]}, bind: {picture: flag, reader: mirrored}}
  - {viewport: [64, 0, 30, 30], pixel: *flat, uniforms: {span: [3, 3]}, bind: {picture: flag, reader: clamped}}
  - {viewport: [96, 0, 30, 30], pixel: *flat, uniforms: {span: [3, 3]}, bind: {picture: flag, reader: once}}
  - {viewport: [128, 0, 30, 30], pixel: *flat, uniforms: {span: [3, 3]}, bind: {picture: flag, reader: mixed}}
  - {viewport: [160, 0, 30, 30], pixel: *flat, uniforms: {span: [3, 3]}, bind: {picture: flag, reader: dark}}
  - {viewport: [192, 0, 30, 30], pixel: *flat, uniforms: {span: [3, 3]}, bind: {picture: flag, reader: clear}}
  - {viewport: [224, 0, 30, 30], pixel: *flat, uniforms: {span: [1, 1]}, bind: {picture: flag, reader: crisp}}
  - {viewport: [0, 32, 30, 30], pixel: *flat, uniforms: {span: [7, 7]}, bind: {picture: flag, reader: coarse}}
  - {viewport: [32, 32, 30, 30], pixel: *flat, uniforms: {span: [7, 7]}, bind: {picture: flag, reader: unmipped}}
  - {viewport: [64, 32, 30, 30], pixel: *flat, uniforms: {span: [1, 12]}, bind: {picture: flag, reader: stretched}}
  - {viewport: [96, 32, 30, 30], pixel: *flat, uniforms: {span: [1, 1]}, bind: {picture: flag, reader: biased}}
  - {viewport: [128, 32, 30, 30], pixel: *flat, uniforms: {span: [1, 1]}, bind: {picture: flag, reader: blurred}}
  - {viewport: [160, 32, 30, 30], pixel: *flat, uniforms: {span: [15, 15]}, bind: {picture: flag, reader: sharp}}
  - {viewport: [192, 32, 30, 30], pixel: *flat, uniforms: {span: [1, 1]}, bind: {picture: dim, reader: crisp}}
  - {viewport: [224, 32, 30, 30], pixel: *flat, uniforms: {span: [1, 1]}, bind: {picture: flipped, reader: crisp}}
  - {viewport: [0, 64, 30, 30], pixel: *flat, uniforms: {span: [1, 1]}, bind: {picture: jpeg, reader: crisp}}
  - {viewport: [32, 64, 30, 30], pixel: *flat, uniforms: {span: [1, 1]}, bind: {picture: floats, reader: crisp}}
  - {viewport: [64, 64, 30, 30], pixel: *flat, uniforms: {span: [1, 1]}, bind: {picture: blocks, reader: crisp}}
  - {viewport: [96, 64, 30, 30], pixel: *flat, uniforms: {span: [1, 1]}, bind: {picture: grey, reader: crisp}}
  - {viewport: [128, 64, 30, 30], pixel: *flat, uniforms: {span: [1, 1]}, bind: {picture: {image: flag, mip: 1}, reader: crisp}}
  - {viewport: [160, 64, 30, 30], pixel: ../shaders/sample.hlsl:one, bind: {row: row, reader: clamped}}
  - {viewport: [192, 64, 30, 30], pixel: ../shaders/sample.hlsl:two, bind: {pair: [flag, jpeg], reader: clamped}}
  - {viewport: [224, 64, 30, 30], pixel: ../shaders/sample.hlsl:layers, bind: {stack: stack, reader: clamped}}
  - {viewport: [0, 96, 30, 30], pixel: ../shaders/sample.hlsl:slices, bind: {volume: volume, reader: clamped}}
  - {viewport: [32, 96, 30, 30], pixel: ../shaders/sample.hlsl:faces, bind: {cube: cube, reader: clamped}}
  - {viewport: [64, 96, 30, 30], pixel: ../shaders/sample.hlsl:faces, bind: {cube: six_files, reader: clamped}}
  - {color: [], depth: {image: depths, clear: 0.4}}
  - {viewport: [96, 96, 30, 30], pixel: ../shaders/sample.hlsl:compared}
expect: ../golden/sampling.png
