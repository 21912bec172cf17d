# Long lines, with depth.
passes:
  - vertex: meshes.hlsl:vs_line
    pixel: meshes.hlsl:ps_main
    vertices: 10000
    topology: lines
    clear: [0, 0, 0, 1]
    depth: {clear: 1}
