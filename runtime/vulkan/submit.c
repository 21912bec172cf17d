// Runs a command list on a Vulkan driver. The next submission reuses the recording, if it can.
#include "runtime/vulkan/adapter.h"

// ---- Passes

static VkRenderingAttachmentInfo attach(call_context *context, const shale_pass_desc *pass,
                                        shale_view view, VkImageUsageFlags usage) {
    VkRenderingAttachmentInfo target = {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                        .imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    if (!view.image)
        return target;
    view.layer_count = pass->layers;
    target.imageView =
        vulkan_view(context, &view,
                    view.image->desc.type == SHALE_IMAGE_1D ? VK_IMAGE_VIEW_TYPE_1D_ARRAY
                                                            : VK_IMAGE_VIEW_TYPE_2D_ARRAY,
                    usage);
    return target;
}

static VkAttachmentLoadOp load_op(bool clears) {
    return clears ? VK_ATTACHMENT_LOAD_OP_CLEAR : VK_ATTACHMENT_LOAD_OP_LOAD;
}

static void need_depth_in_range(call_context *context, float depth) {
    call_need_feature(context, !(depth >= 0 && depth <= 1), "VK_EXT_depth_range_unrestricted");
}

static void begin_pass(call_context *context, const shale_pass_desc *pass, bool may_clear) {
    VkRenderingAttachmentInfo colors[SHALE_MAX_COLOR_TARGETS];
    VkRenderingInfo info = {
        VK_STRUCTURE_TYPE_RENDERING_INFO, .renderArea.extent = {pass->size[0], pass->size[1]},
        .layerCount = pass->layers, .viewMask = pass_view_mask(pass), .pColorAttachments = colors};
    if (!(context->gpu->properties.limits.framebufferColorSampleCounts & pass->samples))
        LACKS(context, "passes with %u samples", pass->samples);
    if (pass->views > context->gpu->properties11.maxMultiviewViewCount)
        LACKS(context, "passes with %u views", pass->layers);
    for (uint32_t i = 0; i < SHALE_MAX_COLOR_TARGETS; i++) {
        const shale_color_target *color = &pass->colors[i];
        colors[i] = attach(context, pass, color->view, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
        colors[i].loadOp = load_op(may_clear && color->clear);
        memcpy(&colors[i].clearValue, &color->clear_color, sizeof color->clear_color);
        info.colorAttachmentCount = color->view.image ? i + 1 : info.colorAttachmentCount;
    }
    const shale_depth_target *target = &pass->depth;
    VkRenderingAttachmentInfo depth =
        attach(context, pass, target->view, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT);
    depth.clearValue.depthStencil =
        (VkClearDepthStencilValue){target->clear_depth ? target->depth : 0, target->stencil};
    need_depth_in_range(context, depth.clearValue.depthStencil.depth);
    VkRenderingAttachmentInfo stencil = depth;
    depth.loadOp = load_op(may_clear && target->clear_depth);
    stencil.loadOp = load_op(may_clear && target->clear_stencil);
    VkImageAspectFlags aspects =
        target->view.image ? vulkan_aspects(target->view.format, SHALE_ASPECT_DEFAULT) : 0;
    info.pDepthAttachment = aspects & VK_IMAGE_ASPECT_DEPTH_BIT ? &depth : NULL;
    info.pStencilAttachment = aspects & VK_IMAGE_ASPECT_STENCIL_BIT ? &stencil : NULL;
    context->vk->CmdBeginRendering(call_commands(context), &info);
}

// ---- Draws and dispatches

static VkRect2D scissor_within(const shale_scissor *scissor, const uint32_t size[2]) {
    const int64_t start[2] = {scissor->x, scissor->y},
                  extent[2] = {scissor->width, scissor->height};
    int64_t low[2] = {0}, high[2] = {size[0], size[1]};
    for (int axis = 0; scissor->enable && axis < 2; axis++) {
        low[axis] = MIN(MAX(start[axis], 0), high[axis]);
        high[axis] = MIN(MAX(start[axis] + extent[axis], low[axis]), high[axis]);
    }
    return (VkRect2D){{(int32_t)low[0], (int32_t)low[1]},
                      {(uint32_t)(high[0] - low[0]), (uint32_t)(high[1] - low[1])}};
}

static void set_viewports(call_context *context, const recorded_draw *desc,
                          const shale_pass_desc *pass) {
    _Static_assert(sizeof(VkViewport) == sizeof(shale_viewport), "viewports are Vulkan's");
    VkRect2D scissors[SHALE_MAX_VIEWPORTS];
    uint32_t count = vulkan_viewports(context);
    for (uint32_t i = 0; i < count; i++) {
        need_depth_in_range(context, desc->regions->viewports[i].min_depth);
        need_depth_in_range(context, desc->regions->viewports[i].max_depth);
        scissors[i] = scissor_within(&desc->regions->scissors[i], pass->size);
    }
    context->vk->CmdSetViewport(call_commands(context), 0, count,
                                (const VkViewport *)desc->regions->viewports);
    context->vk->CmdSetScissor(call_commands(context), 0, count, scissors);
}

static void bind_vertices(call_context *context, const recorded_draw *desc) {
    const shale_input_state *input = &desc->pipeline->graphics.input;
    for (uint32_t i = 0; i < input->attribute_count; i++) {
        const shale_buffer_range *range = &desc->vertex_buffers[input->attributes[i].buffer];
        uint32_t skipped = input->attributes[i].offset;
        bool is_empty = skipped >= range->size;
        call_need_feature(context, is_empty, "nullDescriptor");
        VkBuffer buffer = is_empty ? VK_NULL_HANDLE : mapping_of(range).handle;
        VkDeviceSize offset = is_empty ? 0 : range->offset + skipped,
                     size = is_empty ? 0 : range->size - skipped;
        context->vk->CmdBindVertexBuffers2(call_commands(context), i, 1, &buffer, &offset, &size,
                                           NULL);
    }
}

static void check_mesh_groups(call_context *context, const recorded_draw *desc) {
    VkPhysicalDeviceMeshShaderPropertiesEXT limits = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_PROPERTIES_EXT};
    context->vk->GetPhysicalDeviceProperties2(
        context->gpu->adapter,
        &(VkPhysicalDeviceProperties2){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &limits});
    bool has_task = desc->pipeline->stages[SHALE_STAGE_TASK].entry;
    const uint32_t *groups = desc->groups;
    const uint32_t *most = has_task ? limits.maxTaskWorkGroupCount : limits.maxMeshWorkGroupCount;
    if (groups[0] > most[0] || groups[1] > most[1] || groups[2] > most[2] ||
        groups[0] * groups[1] * groups[2] >
            (has_task ? limits.maxTaskWorkGroupTotalCount : limits.maxMeshWorkGroupTotalCount))
        LACKS(context, "draws of %u x %u x %u workgroups", groups[0], groups[1], groups[2]);
}

static void draw_meshes(call_context *context, const recorded_draw *desc) {
    const shale_buffer_range *indirect = &desc->indirect;
    if (!indirect->buffer)
        check_mesh_groups(context, desc);
    if (indirect->buffer)
        context->vk->CmdDrawMeshTasksIndirectEXT(call_commands(context),
                                                 mapping_of(indirect).handle, indirect->offset,
                                                 desc->indirect_count, desc->indirect_stride);
    else
        context->vk->CmdDrawMeshTasksEXT(call_commands(context), desc->groups[0], desc->groups[1],
                                         desc->groups[2]);
}

static void draw(call_context *context, const recorded_draw *desc, const bound_slot *slots,
                 const shale_pass_desc *pass) {
    static const VkIndexType index_types[] = {VK_INDEX_TYPE_UINT32, VK_INDEX_TYPE_UINT16,
                                              VK_INDEX_TYPE_UINT8_EXT};
    const shale_buffer_range *indices = &desc->index_buffer, *indirect = &desc->indirect;
    const shale_indirect_indexed_draw *direct = &desc->direct;
    if (indices->buffer && !indices->size)
        return;
    vulkan_bind(context, desc->pipeline, vulkan_variant(context, desc->pipeline, slots, pass),
                &desc->arguments, slots);
    set_viewports(context, desc, pass);
    bind_vertices(context, desc);
    VkCommandBuffer commands = call_commands(context);
    call_need_feature(context, indices->buffer && desc->index_type == SHALE_INDEX_UINT8,
                      "indexTypeUint8");
    call_need_feature(context, indirect->buffer && desc->indirect_count > 1, "multiDrawIndirect");
    if (indices->buffer)
        context->vk->CmdBindIndexBuffer(commands, mapping_of(indices).handle, indices->offset,
                                        index_types[desc->index_type]);
    if (desc->pipeline->stages[SHALE_STAGE_MESH].entry)
        draw_meshes(context, desc);
    else if (indirect->buffer)
        (indices->buffer ? context->vk->CmdDrawIndexedIndirect : context->vk->CmdDrawIndirect)(
            commands, mapping_of(indirect).handle, indirect->offset, desc->indirect_count,
            desc->indirect_stride);
    else if (indices->buffer)
        context->vk->CmdDrawIndexed(commands, direct->count, direct->instances, direct->first,
                                    direct->base_vertex, direct->first_instance);
    else
        context->vk->CmdDraw(commands, direct->count, direct->instances, direct->first,
                             direct->first_instance);
}

static void dispatch(call_context *context, const shale_dispatch_desc *desc,
                     const bound_slot *slots) {
    vulkan_bind(context, desc->pipeline, vulkan_variant(context, desc->pipeline, slots, NULL),
                &desc->arguments, slots);
    if (desc->indirect.buffer)
        context->vk->CmdDispatchIndirect(call_commands(context), mapping_of(&desc->indirect).handle,
                                         desc->indirect.offset);
    else
        context->vk->CmdDispatch(call_commands(context), desc->groups[0], desc->groups[1],
                                 desc->groups[2]);
}

static bool writes_resources(const shale_pipeline *pipeline) {
    for (shale_stage stage = 0; stage < SHALE_STAGE_END; stage++) {
        const shale_entry_point *entry = pipeline->stages[stage].entry;
        if (entry && entry->writes_addresses)
            return true;
        for (uint32_t i = 0; entry && i < entry->resource_count; i++)
            if (entry->resources[i].written)
                return true;
    }
    return false;
}

// ---- The list

// A barrier cannot be inside a pass, so one between draws means starting the pass again.
static void order_draws(call_context *context, const list_command *command,
                        const shale_pass_desc *pass) {
    if (command[-1].kind != COMMAND_DRAW || !(writes_resources(command[-1].draw->pipeline) ||
                                              writes_resources(command->draw->pipeline)))
        return;
    context->vk->CmdEndRendering(call_commands(context));
    call_barrier(context);
    begin_pass(context, pass, false);
}

static void exchange_buffer(shale_buffer *buffer, bool to_driver) {
    if (!buffer || !buffer->wrapped)
        return;
    void *mapped = mapping_of(&(shale_buffer_range){buffer}).bytes;
    memcpy(to_driver ? mapped : buffer->wrapped, to_driver ? buffer->wrapped : mapped,
           buffer->size);
}

static void exchange_wrapped(call_context *context, const shale_commands *commands,
                             bool to_driver) {
    FOR_EACH (used, commands->used) {
        shale_image *picture = (*used)->kind == OBJECT_IMAGE ? (shale_image *)*used : NULL;
        if ((*used)->kind == OBJECT_BUFFER)
            exchange_buffer((shale_buffer *)*used, to_driver);
        if (picture && picture->desc.memory)
            (to_driver ? vulkan_push_wrapped : vulkan_pull_wrapped)(context, picture);
    }
    for (uint32_t i = 0; i < context->device->addressed_count; i++)
        exchange_buffer(context->device->addressed[i], to_driver);
}

static void record_list(call_context *context, const shale_commands *commands) {
    const shale_pass_desc *pass = NULL;
    FOR_EACH (command, commands->list) {
        switch (command->kind) {
        case COMMAND_DISPATCH: dispatch(context, command->dispatch, command->slots); break;
        case COMMAND_BEGIN_PASS: begin_pass(context, pass = command->pass, true); break;
        case COMMAND_DRAW:
            order_draws(context, command, pass);
            draw(context, command->draw, command->slots, pass);
            break;
        case COMMAND_END_PASS:
            context->vk->CmdEndRendering(call_commands(context));
            pass = NULL;
            break;
        case COMMAND_BUILD_STRUCTURE:
        case COMMAND_UPDATE_STRUCTURE:
            vulkan_build_structure(context, command->structure,
                                   command->kind == COMMAND_UPDATE_STRUCTURE);
            break;
        default: vulkan_transfer(context, command->kind, command->transfer);
        }
        if (!pass)
            call_barrier(context);
    }
}

// The `state` of a command list.
typedef struct kept_recording {
    holdings owned;
    VkCommandBuffer commands;
    bool writes_buffers; // or else nothing need come back to those that wrap memory
} kept_recording;

// Compacting gives a structure another handle.
static bool uses_structures(const shale_commands *commands) {
    FOR_EACH (used, commands->used)
        if ((*used)->kind == OBJECT_STRUCTURE)
            return true;
    return false;
}

static bool writes_buffers(const shale_commands *commands) {
    FOR_EACH (command, commands->list) {
        bool is_pass = command->kind == COMMAND_BEGIN_PASS || command->kind == COMMAND_END_PASS;
        if (command->kind == COMMAND_DRAW ? writes_resources(command->draw->pipeline) : !is_pass)
            return true;
    }
    return false;
}

void vulkan_submit(call_context *context, const void *argument) {
    shale_commands *commands = (shale_commands *)argument;
    kept_recording *kept = commands->base.state;
    exchange_wrapped(context, commands, true);
    if (kept)
        call_submit(context, kept->commands);
    else
        record_list(context, commands);
    VkCommandBuffer recorded = context->recorded;
    call_flush(context);
    if (!kept || kept->writes_buffers)
        exchange_wrapped(context, commands, false);
    // With any other flush, the host had a part in the work.
    if (!recorded || context->flushes > 1 || uses_structures(commands))
        return;
    kept = call_new_state(context, &commands->base, sizeof *kept);
    *kept = (kept_recording){context->scratch, recorded, writes_buffers(commands)};
    context->scratch = (holdings){0};
}
