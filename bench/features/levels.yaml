# Levels of an sRGB texture that differ from lane to lane.
images: {albedo: {file: ../assets/floor_albedo.png, srgb: true}}
samplers: {smooth: {}}
passes:
  - pixel: textures.hlsl:levels
