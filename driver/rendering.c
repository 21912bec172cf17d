// Dynamic rendering, to which render pass objects translate: beginning, clearing and resolving.
#include "driver/commands.h"
#include "driver/undefined.h"

// Depth and stencil resolve apart.
enum { MOST_RESOLVES = SHALE_MAX_COLOR_TARGETS + 2 };

typedef struct attachment_resolve {
    VkImageView from, to;
    shale_aspect aspect;
    resolve_mode mode;
} attachment_resolve;

typedef struct rendering {
    raster_pass_desc desc;
    bool has_attachments;
    uint32_t channels[PASS_ATTACHMENTS]; // that are attached: depth may be without its stencil
    uint32_t unloaded, unstored;         // a bit for each attachment whose operation does not care
    uint32_t resolve_count;
    attachment_resolve resolves[MOST_RESOLVES];
} rendering;

static rectangle rectangle_of(VkRect2D area) {
    return (rectangle){{area.offset.x, area.offset.y},
                       {area.offset.x + (int32_t)area.extent.width - 1,
                        area.offset.y + (int32_t)area.extent.height - 1}};
}

static void clear_words(VkClearValue value, bool is_color, uint32_t words[TEXEL_CHANNELS]) {
    _Static_assert(SHALE_DEPTH_CHANNEL == 0 && SHALE_STENCIL_CHANNEL == 1, "as in a VkClearValue");
    memcpy(words, &value, TEXEL_CHANNELS * sizeof *words);
    if (!is_color)
        words[SHALE_STENCIL_CHANNEL] &= UINT8_MAX;
}

static resolve_mode resolve_mode_of(VkResolveModeFlagBits mode) {
    return (resolve_mode)(RESOLVE_SAMPLE_ZERO + __builtin_ctz(mode));
}

static void add_attachment(rendering *pass, uint32_t index, shale_aspect aspect,
                           const VkRenderingAttachmentInfo *info, VkRenderingFlags flags) {
    if (!info || !info->imageView)
        return;
    raster_attachment *attachment = &pass->desc.attachments[index];
    attachment->view = &info->imageView->view;
    pass->desc.samples = attachment->view->samples;
    pass->has_attachments = true;
    pass->channels[index] |= aspect_channels(aspect);
    if (info->loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR && !(flags & VK_RENDERING_RESUMING_BIT)) {
        uint32_t words[TEXEL_CHANNELS];
        clear_words(info->clearValue, aspect == SHALE_ASPECT_DEFAULT, words);
        attachment_add_clear(attachment, aspect_channels(aspect), words);
    }
    if (aspect != SHALE_ASPECT_STENCIL) {
        pass->unloaded |= (uint32_t)(info->loadOp == VK_ATTACHMENT_LOAD_OP_DONT_CARE &&
                                     !(flags & VK_RENDERING_RESUMING_BIT))
                          << index;
        pass->unstored |= (uint32_t)(info->storeOp == VK_ATTACHMENT_STORE_OP_DONT_CARE &&
                                     !(flags & VK_RENDERING_SUSPENDING_BIT))
                          << index;
    }
    if (info->resolveMode && info->resolveImageView && !(flags & VK_RENDERING_SUSPENDING_BIT))
        pass->resolves[pass->resolve_count++] =
            (attachment_resolve){info->imageView, info->resolveImageView, aspect,
                                 aspect ? resolve_mode_of(info->resolveMode) : RESOLVE_USUAL};
}

static void forget_attachments(const raster_pass_desc *desc, uint64_t attachments) {
    while (attachments)
        mark_attachment(desc, desc->attachments[take_lowest(&attachments)].view, MARK_UNWRITTEN);
}

static void run_forget(executor *run, const void *payload) {
    forget_attachments(payload, 1);
}

static uint32_t layers_of(uint32_t layers, uint32_t view_mask) {
    return view_mask ? 32 - (uint32_t)__builtin_clz(view_mask) : layers;
}

void forget_attachment(VkCommandBuffer commands, VkImageView view, VkRect2D area, uint32_t layers,
                       uint32_t view_mask) {
    RECORD(commands, run_forget, raster_pass_desc, .attachments = {{&view->view}},
           .area = rectangle_of(area), .layers = layers_of(layers, view_mask),
           .view_mask = view_mask);
}

static void run_begin(executor *run, const void *payload) {
    run->pass = payload;
    run->samples = run->pass->desc.samples;
    forget_attachments(&run->pass->desc, run->pass->unloaded);
    engine_begin_pass(run->gpu, &run->pass->desc);
}

void vkCmdBeginRendering(VkCommandBuffer commands, const VkRenderingInfo *info) {
    const VkDeviceGroupRenderPassBeginInfo *group = FIND(VkDeviceGroupRenderPassBeginInfo, info);
    rendering pass = {{
        .area = rectangle_of(group && group->deviceRenderAreaCount ? *group->pDeviceRenderAreas
                                                                   : info->renderArea),
        .layers = layers_of(info->layerCount, info->viewMask),
        .samples = 1,
        .view_mask = info->viewMask,
    }};
    for (uint32_t i = 0; i < info->colorAttachmentCount; i++)
        add_attachment(&pass, i, SHALE_ASPECT_DEFAULT, &info->pColorAttachments[i], info->flags);
    add_attachment(&pass, DEPTH_ATTACHMENT, SHALE_ASPECT_DEPTH, info->pDepthAttachment,
                   info->flags);
    add_attachment(&pass, DEPTH_ATTACHMENT, SHALE_ASPECT_STENCIL, info->pStencilAttachment,
                   info->flags);
    const VkRenderingFragmentShadingRateAttachmentInfoKHR *rates =
        FIND(VkRenderingFragmentShadingRateAttachmentInfoKHR, info);
    if (rates && rates->imageView)
        pass.desc.rates = (rate_attachment){&rates->imageView->view,
                                            {rates->shadingRateAttachmentTexelSize.width,
                                             rates->shadingRateAttachmentTexelSize.height}};
    record(commands, run_begin, &pass, sizeof pass);
}

void rendering_use_samples(executor *run, uint32_t samples) {
    if (run->pass->has_attachments)
        return;
    raster_pass_desc desc = run->pass->desc;
    desc.samples = run->samples = samples;
    require(run, engine_end_pass(run->gpu, &run->error));
    engine_begin_pass(run->gpu, &desc);
}

uint32_t rendering_view_count(const executor *run) {
    return run->pass ? MAX(__builtin_popcount(run->pass->desc.view_mask), 1) : 1;
}

static transfer_end layer_of_view(VkImageView view, rectangle area, uint32_t layer) {
    return (transfer_end){
        &view->texels,
        {view->level,
         {(uint32_t)area.low[0], (uint32_t)area.low[1], view->first_layer + layer},
         {(uint32_t)(area.high[0] - area.low[0] + 1), (uint32_t)(area.high[1] - area.low[1] + 1),
          1}}};
}

static uint32_t list_resolves(const rendering *pass, uint32_t layer,
                              transfer_desc resolves[MOST_RESOLVES]) {
    const raster_pass_desc *desc = &pass->desc;
    bool is_drawn = desc->view_mask ? desc->view_mask >> layer & 1 : layer < desc->layers;
    if (!is_drawn || rectangle_is_empty(desc->area))
        return 0;
    for (uint32_t i = 0; i < pass->resolve_count; i++) {
        const attachment_resolve *each = &pass->resolves[i];
        resolves[i] = (transfer_desc){TRANSFER_RESOLVE,
                                      layer_of_view(each->from, desc->area, layer),
                                      layer_of_view(each->to, desc->area, layer),
                                      {each->aspect},
                                      .resolve = each->mode};
    }
    return pass->resolve_count;
}

static void run_end(executor *run, const void *payload) {
    const rendering *pass = run->pass;
    const raster_pass_desc *desc = &pass->desc;
    transfer_desc resolves[MOST_RESOLVES];
    uint32_t count = list_resolves(pass, 0, resolves);
    require(run, engine_end_and_resolve(run->gpu, resolves, count, &run->error));
    run->pass = NULL;
    for (uint32_t layer = 1; layer < desc->layers; layer++) {
        count = list_resolves(pass, layer, resolves);
        for (uint32_t i = 0; i < count; i++)
            engine_transfer(run->gpu, &resolves[i]);
    }
    forget_attachments(desc, pass->unstored);
    queries_publish(run);
}

void vkCmdEndRendering(VkCommandBuffer commands) {
    record(commands, run_end, NULL, 0);
}

static void run_clear(executor *run, const void *payload) {
    attachment_clear clear = *(const attachment_clear *)payload;
    clear.channels &= run->pass->channels[clear.attachment];
    require(run, engine_clear_attachment(run->gpu, &clear, &run->error));
}

void vkCmdClearAttachments(VkCommandBuffer commands, uint32_t count,
                           const VkClearAttachment *attachments, uint32_t rectangle_count,
                           const VkClearRect *rectangles) {
    for (const VkClearAttachment *each = attachments; each < attachments + count; each++) {
        bool is_color = each->aspectMask & VK_IMAGE_ASPECT_COLOR_BIT;
        attachment_clear clear = {is_color ? each->colorAttachment : DEPTH_ATTACHMENT,
                                  aspect_channels(aspect_of(each->aspectMask))};
        clear_words(each->clearValue, is_color, clear.value);
        for (uint32_t i = 0; clear.attachment != VK_ATTACHMENT_UNUSED && i < rectangle_count; i++) {
            clear.area = rectangle_of(rectangles[i].rect);
            clear.first_layer = rectangles[i].baseArrayLayer;
            clear.layers = rectangles[i].layerCount;
            record(commands, run_clear, &clear, sizeof clear);
        }
    }
}
