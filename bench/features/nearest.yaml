# An atomic maximum for each pixel, whose result is read.
buffers: {totals: {bytes: 4194304}}
passes:
  - vertex: meshes.hlsl:vs_main
    pixel: meshes.hlsl:ps_nearest
    mesh: ../assets/rock.obj
    instances: 30
    clear: [0, 0, 0, 1]
    depth: {clear: 1}
    cull: back
