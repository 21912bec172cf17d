# Blending into rgba16f.
images: {output: {format: rgba16f}}
passes:
  - {pixel: "textures.hlsl:wash", blend: alpha, repeat: 4}
