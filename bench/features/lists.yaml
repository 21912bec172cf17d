# A linked list of fragments for each pixel.
images: {counts: {format: r32u}}
buffers: {totals: {bytes: 4194308}}
passes:
  - vertex: meshes.hlsl:vs_main
    pixel: meshes.hlsl:ps_lists
    mesh: ../assets/rock.obj
    instances: 30
    clear: [0, 0, 0, 1]
    depth: {clear: 1}
    cull: back
