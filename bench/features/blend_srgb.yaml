# Blending into rgba8_srgb.
images: {output: {format: rgba8_srgb}}
passes:
  - {pixel: "textures.hlsl:wash", blend: alpha, repeat: 4}
