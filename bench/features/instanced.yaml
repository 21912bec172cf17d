# Instances of one quad.
passes:
  - vertex: meshes.hlsl:vs_sprite
    pixel: meshes.hlsl:ps_main
    vertices: 4
    instances: 50000
    topology: triangle_strip
    clear: [0, 0, 0, 1]
