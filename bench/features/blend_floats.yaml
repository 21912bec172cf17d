# Blending into rgba32f.
images: {output: {format: rgba32f}}
passes:
  - {pixel: "textures.hlsl:wash", blend: alpha, repeat: 4}
