# Nine filtered comparisons.
images: {albedo: {size: [1024, 1024], format: d16}}
samplers: {shadow: {compare: less_equal, address: border}}
passes:
  - {color: [], depth: {image: albedo, clear: 0.5}}
  - pixel: textures.hlsl:compared
