// Render pass objects and framebuffers. Each subpass becomes a pass of dynamic rendering, so all
// that an earlier one drew is in memory, and layouts and dependencies need nothing.
#include "driver/commands.h"
#include "driver/undefined.h"

typedef struct pass_attachment {
    VkImageAspectFlags aspects, cleared;   // by its load operations
    bool starts_undefined, ends_undefined; // but for its stencil
} pass_attachment;

// Attachments are by their index, or VK_ATTACHMENT_UNUSED.
typedef struct subpass {
    uint32_t view_mask, color_count;
    uint32_t colors[SHALE_MAX_COLOR_TARGETS], resolves[SHALE_MAX_COLOR_TARGETS];
    uint32_t depth, depth_resolve;
    VkResolveModeFlagBits depth_mode, stencil_mode;
    uint32_t input_count, *inputs;
    uint32_t rates;
    VkExtent2D rate_texel_size;
} subpass;

struct VkRenderPass_T {
    object base;
    uint32_t attachment_count, subpass_count;
    subpass *subpasses;
    pass_attachment *attachments;
    uint32_t *next_input; // while it is being made
};

struct VkFramebuffer_T {
    object base;
    uint32_t layers;
    VkImageView views[]; // none if it is imageless
};

static VkRenderPass allocate_pass(VkDevice device, const VkAllocationCallbacks *allocator,
                                  uint32_t attachments, uint32_t subpasses, uint32_t inputs) {
    VkRenderPass pass =
        object_create(device, allocator,
                      sizeof *pass + subpasses * sizeof(subpass) +
                          attachments * sizeof(pass_attachment) + inputs * sizeof(uint32_t));
    if (!pass)
        return NULL;
    pass->attachment_count = attachments;
    pass->subpass_count = subpasses;
    pass->subpasses = (subpass *)(pass + 1);
    pass->attachments = (pass_attachment *)(pass->subpasses + subpasses);
    pass->next_input = (uint32_t *)(pass->attachments + attachments);
    return pass;
}

static pass_attachment describe_attachment(VkFormat number, VkAttachmentLoadOp load,
                                           VkAttachmentLoadOp stencil_load,
                                           VkAttachmentStoreOp store, VkImageLayout first_layout) {
    const shale_format_info *format = shale_format_describe(format_from_vulkan(number));
    VkImageAspectFlags stencil = format && format->has_stencil ? VK_IMAGE_ASPECT_STENCIL_BIT : 0;
    VkImageAspectFlags other = format && format->has_depth ? VK_IMAGE_ASPECT_DEPTH_BIT
                               : stencil                   ? 0
                                                           : VK_IMAGE_ASPECT_COLOR_BIT;
    return (pass_attachment){other | stencil,
                             (load == VK_ATTACHMENT_LOAD_OP_CLEAR ? other : 0) |
                                 (stencil_load == VK_ATTACHMENT_LOAD_OP_CLEAR ? stencil : 0),
                             load == VK_ATTACHMENT_LOAD_OP_DONT_CARE ||
                                 first_layout == VK_IMAGE_LAYOUT_UNDEFINED,
                             store == VK_ATTACHMENT_STORE_OP_DONT_CARE};
}

// Both versions of the create info have these members, under the same names but of other types.
#define READ_RENDER_PASS(device, info, allocator, pass)                                 \
    do {                                                                                \
        uint32_t inputs = 0;                                                            \
        for (uint32_t i = 0; i < (info)->subpassCount; i++)                             \
            inputs += (info)->pSubpasses[i].inputAttachmentCount;                       \
        if (!((pass) = allocate_pass(device, allocator, (info)->attachmentCount,        \
                                     (info)->subpassCount, inputs)))                    \
            return VK_ERROR_OUT_OF_HOST_MEMORY;                                         \
        for (uint32_t i = 0; i < (info)->attachmentCount; i++)                          \
            (pass)->attachments[i] = describe_attachment(                               \
                (info)->pAttachments[i].format, (info)->pAttachments[i].loadOp,         \
                (info)->pAttachments[i].stencilLoadOp, (info)->pAttachments[i].storeOp, \
                (info)->pAttachments[i].initialLayout);                                 \
        for (uint32_t i = 0; i < (info)->subpassCount; i++)                             \
            READ_SUBPASS(pass, &(pass)->subpasses[i], &(info)->pSubpasses[i]);          \
    } while (0)
#define INDEX_OF(references, k) ((references) ? (references)[k].attachment : VK_ATTACHMENT_UNUSED)
#define READ_SUBPASS(pass, to, from)                                             \
    do {                                                                         \
        *(to) = (subpass){.color_count = (from)->colorAttachmentCount,           \
                          .depth = INDEX_OF((from)->pDepthStencilAttachment, 0), \
                          .depth_resolve = VK_ATTACHMENT_UNUSED,                 \
                          .rates = VK_ATTACHMENT_UNUSED,                         \
                          .input_count = (from)->inputAttachmentCount,           \
                          .inputs = (pass)->next_input};                         \
        for (uint32_t k = 0; k < (from)->colorAttachmentCount; k++) {            \
            (to)->colors[k] = (from)->pColorAttachments[k].attachment;           \
            (to)->resolves[k] = INDEX_OF((from)->pResolveAttachments, k);        \
        }                                                                        \
        for (uint32_t k = 0; k < (from)->inputAttachmentCount; k++)              \
            *(pass)->next_input++ = (from)->pInputAttachments[k].attachment;     \
    } while (0)

VkResult vkCreateRenderPass2(VkDevice device, const VkRenderPassCreateInfo2 *info,
                             const VkAllocationCallbacks *allocator, VkRenderPass *pass) {
    READ_RENDER_PASS(device, info, allocator, *pass);
    for (uint32_t i = 0; i < info->subpassCount; i++) {
        const VkSubpassDescriptionDepthStencilResolve *resolve =
            FIND(VkSubpassDescriptionDepthStencilResolve, &info->pSubpasses[i]);
        const VkFragmentShadingRateAttachmentInfoKHR *rates =
            FIND(VkFragmentShadingRateAttachmentInfoKHR, &info->pSubpasses[i]);
        subpass *made = &(*pass)->subpasses[i];
        made->view_mask = info->pSubpasses[i].viewMask;
        if (rates) {
            made->rates = INDEX_OF(rates->pFragmentShadingRateAttachment, 0);
            made->rate_texel_size = rates->shadingRateAttachmentTexelSize;
        }
        if (resolve) {
            made->depth_resolve = INDEX_OF(resolve->pDepthStencilResolveAttachment, 0);
            made->depth_mode = resolve->depthResolveMode;
            made->stencil_mode = resolve->stencilResolveMode;
        }
    }
    return VK_SUCCESS;
}

VkResult vkCreateRenderPass(VkDevice device, const VkRenderPassCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkRenderPass *pass) {
    const VkRenderPassMultiviewCreateInfo *multiview = FIND(VkRenderPassMultiviewCreateInfo, info);
    READ_RENDER_PASS(device, info, allocator, *pass);
    for (uint32_t i = 0; multiview && i < multiview->subpassCount; i++)
        (*pass)->subpasses[i].view_mask = multiview->pViewMasks[i];
    return VK_SUCCESS;
}

void vkDestroyRenderPass(VkDevice device, VkRenderPass pass,
                         const VkAllocationCallbacks *allocator) {
    object_destroy(device, allocator, pass);
}

void vkGetRenderAreaGranularity(VkDevice device, VkRenderPass pass, VkExtent2D *granularity) {
    *granularity = (VkExtent2D){1, 1};
}

static VkImageAspectFlags aspects_at(VkRenderPass pass, uint32_t index) {
    return index == VK_ATTACHMENT_UNUSED ? 0 : pass->attachments[index].aspects;
}

attachment_kinds subpass_attachments(VkRenderPass pass, uint32_t index) {
    const subpass *step = &pass->subpasses[index];
    attachment_kinds kinds = {
        .has_depth = aspects_at(pass, step->depth) & VK_IMAGE_ASPECT_DEPTH_BIT,
        .has_stencil = aspects_at(pass, step->depth) & VK_IMAGE_ASPECT_STENCIL_BIT};
    for (uint32_t i = 0; i < step->color_count; i++)
        kinds.has_colors |= step->colors[i] != VK_ATTACHMENT_UNUSED;
    return kinds;
}

VkResult vkCreateFramebuffer(VkDevice device, const VkFramebufferCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkFramebuffer *framebuffer) {
    size_t size = info->flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT
                      ? 0
                      : info->attachmentCount * sizeof(VkImageView);
    if (!(*framebuffer = object_create(device, allocator, sizeof **framebuffer + size)))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    (*framebuffer)->layers = info->layers;
    if (size)
        memcpy((*framebuffer)->views, info->pAttachments, size);
    return VK_SUCCESS;
}

void vkDestroyFramebuffer(VkDevice device, VkFramebuffer framebuffer,
                          const VkAllocationCallbacks *allocator) {
    object_destroy(device, allocator, framebuffer);
}

// Recording

typedef struct bound_attachment {
    VkImageView view;
    VkClearValue clear;
    uint32_t loaded_views; // each view is cleared by the first subpass that uses it
} bound_attachment;

typedef struct render_pass_instance {
    VkRenderPass pass;
    const subpass *step;
    VkRect2D area;
    uint32_t layers;
    bound_attachment attachments[];
} render_pass_instance;

static VkRenderingAttachmentInfo attachment_info(const render_pass_instance *now, uint32_t index,
                                                 VkImageAspectFlags aspect, bool loads) {
    if (!(aspects_at(now->pass, index) & aspect))
        return TYPED(VkRenderingAttachmentInfo, NULL);
    bool clears = loads && now->pass->attachments[index].cleared & aspect;
    return TYPED(VkRenderingAttachmentInfo, now->attachments[index].view,
                 .loadOp = clears ? VK_ATTACHMENT_LOAD_OP_CLEAR : VK_ATTACHMENT_LOAD_OP_LOAD,
                 .clearValue = now->attachments[index].clear);
}

// Clears the views that no subpass has used yet, in a pass of their own. If `may_wait` is set and
// they are all of this subpass's, it leaves them to that, and returns true.
static bool load_attachment(VkCommandBuffer commands, render_pass_instance *now, uint32_t index,
                            bool may_wait) {
    if (index == VK_ATTACHMENT_UNUSED || !now->pass->attachments[index].cleared)
        return false;
    uint32_t views = MAX(now->step->view_mask, 1),
             fresh = views & ~now->attachments[index].loaded_views;
    now->attachments[index].loaded_views |= views;
    if (!fresh || (may_wait && fresh == views))
        return fresh;
    const VkRenderingAttachmentInfo parts[] = {
        attachment_info(now, index, VK_IMAGE_ASPECT_COLOR_BIT, true),
        attachment_info(now, index, VK_IMAGE_ASPECT_DEPTH_BIT, true),
        attachment_info(now, index, VK_IMAGE_ASPECT_STENCIL_BIT, true)};
    vkCmdBeginRendering(commands, &TYPED(VkRenderingInfo, 0, now->area, now->layers,
                                         now->step->view_mask ? fresh : 0, 1, &parts[0], &parts[1],
                                         &parts[2]));
    vkCmdEndRendering(commands);
    return false;
}

static VkRenderingAttachmentInfo resolving(const render_pass_instance *now,
                                           VkRenderingAttachmentInfo info, uint32_t index,
                                           VkImageAspectFlags aspect, VkResolveModeFlagBits mode) {
    if (aspects_at(now->pass, index) & aspect) {
        info.resolveImageView = now->attachments[index].view;
        info.resolveMode = mode;
    }
    return info;
}

static void begin_subpass(VkCommandBuffer commands, render_pass_instance *now) {
    const subpass *step = now->step;
    const VkImageAspectFlags color = VK_IMAGE_ASPECT_COLOR_BIT, depth = VK_IMAGE_ASPECT_DEPTH_BIT,
                             stencil = VK_IMAGE_ASPECT_STENCIL_BIT;
    for (uint32_t i = 0; i < step->input_count; i++)
        load_attachment(commands, now, step->inputs[i], false);
    VkRenderingAttachmentInfo colors[SHALE_MAX_COLOR_TARGETS];
    for (uint32_t i = 0; i < step->color_count; i++) {
        bool loads = load_attachment(commands, now, step->colors[i], true);
        // A resolve overwrites all that a clear would.
        load_attachment(commands, now, step->resolves[i], step->colors[i] != VK_ATTACHMENT_UNUSED);
        colors[i] = resolving(now, attachment_info(now, step->colors[i], color, loads),
                              step->resolves[i], color, VK_RESOLVE_MODE_AVERAGE_BIT);
    }
    bool loads = load_attachment(commands, now, step->depth, true);
    load_attachment(commands, now, step->depth_resolve, false);
    const VkRenderingAttachmentInfo parts[] = {
        resolving(now, attachment_info(now, step->depth, depth, loads), step->depth_resolve, depth,
                  step->depth_mode),
        resolving(now, attachment_info(now, step->depth, stencil, loads), step->depth_resolve,
                  stencil, step->stencil_mode)};
    load_attachment(commands, now, step->rates, false);
    VkRenderingInfo info = TYPED(VkRenderingInfo, 0, now->area, now->layers, step->view_mask,
                                 step->color_count, colors, &parts[0], &parts[1]);
    info.pNext = &TYPED(VkRenderingFragmentShadingRateAttachmentInfoKHR,
                        attachment_info(now, step->rates, color, false).imageView,
                        .shadingRateAttachmentTexelSize = step->rate_texel_size);
    vkCmdBeginRendering(commands, &info);
}

static bool subpass_uses(const subpass *step, uint32_t index) {
    bool uses = step->depth == index || step->depth_resolve == index;
    for (uint32_t i = 0; i < step->color_count; i++)
        uses |= step->colors[i] == index || step->resolves[i] == index;
    for (uint32_t i = 0; i < step->input_count; i++)
        uses |= step->inputs[i] == index;
    return uses;
}

// Load and store operations touch only the attachments and the views that some subpass uses.
static void forget_attachments(VkCommandBuffer commands, const render_pass_instance *now,
                               bool at_end) {
    VkRenderPass pass = now->pass;
    for (uint32_t i = 0; device_words(commands->device) && i < pass->attachment_count; i++) {
        if (!(at_end ? pass->attachments[i].ends_undefined : pass->attachments[i].starts_undefined))
            continue;
        for (const subpass *step = pass->subpasses; step < pass->subpasses + pass->subpass_count;
             step++)
            if (subpass_uses(step, i))
                forget_attachment(commands, now->attachments[i].view, now->area, now->layers,
                                  step->view_mask);
    }
}

void vkCmdBeginRenderPass2(VkCommandBuffer commands, const VkRenderPassBeginInfo *info,
                           const VkSubpassBeginInfo *begin) {
    const VkRenderPassAttachmentBeginInfo *imageless = FIND(VkRenderPassAttachmentBeginInfo, info);
    const VkDeviceGroupRenderPassBeginInfo *group = FIND(VkDeviceGroupRenderPassBeginInfo, info);
    VkRenderPass pass = info->renderPass;
    render_pass_instance *now = commands->now.render_pass =
        command_allocate(commands, sizeof *now + pass->attachment_count * sizeof *now->attachments);
    if (!now)
        return;
    *now = (render_pass_instance){pass, pass->subpasses,
                                  group && group->deviceRenderAreaCount ? *group->pDeviceRenderAreas
                                                                        : info->renderArea,
                                  info->framebuffer->layers};
    for (uint32_t i = 0; i < pass->attachment_count; i++) {
        now->attachments[i].view = imageless && imageless->attachmentCount
                                       ? imageless->pAttachments[i]
                                       : info->framebuffer->views[i];
        if (pass->attachments[i].cleared && i < info->clearValueCount)
            now->attachments[i].clear = info->pClearValues[i];
    }
    forget_attachments(commands, now, false);
    begin_subpass(commands, now);
}

void vkCmdNextSubpass2(VkCommandBuffer commands, const VkSubpassBeginInfo *begin,
                       const VkSubpassEndInfo *end) {
    render_pass_instance *now = commands->now.render_pass;
    vkCmdEndRendering(commands);
    if (!now)
        return;
    now->step++;
    begin_subpass(commands, now);
}

void vkCmdEndRenderPass2(VkCommandBuffer commands, const VkSubpassEndInfo *end) {
    const render_pass_instance *now = commands->now.render_pass;
    vkCmdEndRendering(commands);
    if (now)
        forget_attachments(commands, now, true);
}

void vkCmdBeginRenderPass(VkCommandBuffer commands, const VkRenderPassBeginInfo *info,
                          VkSubpassContents contents) {
    vkCmdBeginRenderPass2(commands, info, NULL);
}

void vkCmdNextSubpass(VkCommandBuffer commands, VkSubpassContents contents) {
    vkCmdNextSubpass2(commands, NULL, NULL);
}

void vkCmdEndRenderPass(VkCommandBuffer commands) {
    vkCmdEndRenderPass2(commands, NULL);
}
