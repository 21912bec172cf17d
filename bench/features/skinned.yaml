# Vertices that read a table.
uniforms: {bones: [[0.1, 0, 0, 0]]}
passes:
  - vertex: meshes.hlsl:vs_skinned
    pixel: meshes.hlsl:ps_main
    mesh: ../assets/rock.obj
    instances: 400
    clear: [0, 0, 0, 1]
    depth: {clear: 1}
    cull: back
