Shaders:
  - {Stage: Vertex, Entry: main, SpecializationConstants: [{ConstantID: 4, Type: Float32, Value: 0.5}]}
  - {Stage: Pixel, Entry: main}
PushConstants: [{Stage: Vertex, Values: [{Format: Float32, Offset: 4, Data: [100]}]}]
Buffers:
  - {Name: Corners, Format: Float32, Stride: 8, Data: [0, 0, 1e3, -nan,, 0x1.8p-1, Inf]}
  - {Name: Picture, Format: Float32, Channels: 4, FillSize: 64, OutputProps: {Width: 2, Height: 2, Depth: 1}}
  - {Name: Levels, Format: Float16, Data: [0x3c00, 2, 6], OutputProps: {Width: 2, Height: 1, Depth: 1, MipLevels: 2}}
  - {Name: Pair, Format: Int16, ArraySize: 2, Data: [[-1, 0b101], [010, 3]]}
  - {Name: Filled, Format: Hex32, FillSize: 8, FillValue: 0xff}
Samplers: [{Name: Levels, Kind: Sampler, Address: Border, MinFilter: Nearest, MaxLOD: 2}]
Bindings:
  RenderTarget: Picture
  VertexBuffer: Corners
  VertexAttributes: [{Name: A, Format: Float32, Channels: 2, Offset: 0}]
  Topology: TriangleList
DispatchParameters: {VertexCount: 3}
DescriptorSets:
  - Resources:
      - {Name: Levels, Kind: SampledTexture2D, VulkanBinding: {Binding: 0}}
      - {Name: Pair, Kind: RWStructuredBuffer, HasCounter: true, VulkanBinding: {Binding: 1, CounterBinding: 2}}
      - {Name: Filled, Kind: RWBuffer, DirectXBinding: {Register: 0, Space: 0}, VulkanBinding: {Binding: 3}}
Results:
  - {Result: Same, Rule: BufferExact, Actual: Pair, Expected: Filled}
  - {Result: Near, Rule: BufferFloatULP, ULPT: 2, DenormMode: Any, Actual: Corners, Expected: Corners}
  - {Result: Close, Rule: BufferFloatEpsilon, Epsilon: 0.5, Actual: Levels, Expected: Levels}
