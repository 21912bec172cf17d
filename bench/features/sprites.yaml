# A geometry shader that makes quads from points.
passes:
  - vertex: meshes.hlsl:vs_line
    pixel: meshes.hlsl:ps_main
    vertices: 50000
    topology: points
    geometry: meshes.hlsl:gs_sprite
    clear: [0, 0, 0, 1]
