# Shading each sample.
images: {samples: {samples: 4, format: rgba8}, z: {format: d32f, samples: 4}, output: {format: rgba8}}
passes:
  - vertex: meshes.hlsl:vs_main
    pixel: meshes.hlsl:ps_main
    mesh: ../assets/rock.obj
    instances: 50
    cull: back
    clear: [0, 0, 0, 1]
    color: {image: samples, resolve: output}
    depth: {image: z, clear: 1}
    sample_shading: true
