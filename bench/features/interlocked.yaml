# Blending by hand, in a rasterizer-ordered view.
images: {ordered_colors: {format: rgba16f}}
passes:
  - vertex: meshes.hlsl:vs_main
    pixel: meshes.hlsl:ps_interlocked
    mesh: ../assets/rock.obj
    instances: 30
    clear: [0, 0, 0, 1]
    depth: {clear: 1}
    cull: back
