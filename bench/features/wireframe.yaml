# Triangles drawn as lines.
passes:
  - vertex: meshes.hlsl:vs_main
    pixel: meshes.hlsl:ps_main
    mesh: ../assets/rock.obj
    instances: 30
    clear: [0, 0, 0, 1]
    depth: {clear: 1}
    cull: back
    fill: lines
