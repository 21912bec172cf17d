# A compressed texture that is minified without mips.
images: {albedo: {size: [1024, 1024], format: bc5}}
samplers: {smooth: {}}
passes:
  - pixel: textures.hlsl:plain
