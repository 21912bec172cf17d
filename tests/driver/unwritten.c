// Under SHALE_CHECK, what Vulkan leaves undefined in attachments and memory is found when it is
// read.
#include "expect.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define GENERAL VK_IMAGE_LAYOUT_GENERAL

static const VkFormat BYTES = VK_FORMAT_R8G8B8A8_UNORM, DEPTH = VK_FORMAT_D16_UNORM;
static const VkAttachmentLoadOp LOAD = VK_ATTACHMENT_LOAD_OP_LOAD,
                                CLEAR = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                DROP = VK_ATTACHMENT_LOAD_OP_DONT_CARE;

typedef struct stage {
    client *app;
    picture color, depth;
    char *said;
    size_t said_size;
    FILE *standard_error;
} stage;

static void open_stage(stage *self) {
    setenv("SHALE_CHECK", "1", true);
    self->standard_error = stderr;
    stderr = open_memstream(&self->said, &self->said_size);
    self->app = client_open((client_desc){.is_unvalidated = true, .is_not_robust = true});
    self->color = client_image(self->app,
                               (VkImageCreateInfo){.format = BYTES,
                                                   .extent = {4, 4},
                                                   .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT},
                               VK_IMAGE_ASPECT_COLOR_BIT);
    self->depth =
        client_image(self->app,
                     (VkImageCreateInfo){.format = DEPTH,
                                         .extent = {4, 4},
                                         .usage = VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT},
                     VK_IMAGE_ASPECT_DEPTH_BIT);
}

// `wanted` is a part of what the driver says, or NULL for silence.
static void close_stage(stage *self, const char *why, const char *wanted) {
    client_run(self->app);
    client_close(self->app);
    fclose(stderr);
    stderr = self->standard_error;
    cr_expect(wanted ? strstr(self->said, wanted) != NULL : !*self->said, "%s: got '%s'", why,
              self->said);
    free(self->said);
}

typedef struct pass {
    VkAttachmentLoadOp load;
    VkAttachmentStoreOp store;
    const char *body; // of the pixel shader, which is blended over the target; NULL for no draw
    bool tests_depth;
} pass;

static void run_pass(const stage *self, pass what) {
    client *app = self->app;
    const VkRenderingAttachmentInfo color = {OF(RENDERING_ATTACHMENT_INFO),
                                             NULL,
                                             self->color.view,
                                             GENERAL,
                                             .loadOp = what.tests_depth ? CLEAR : what.load,
                                             what.store},
                                    depth = {OF(RENDERING_ATTACHMENT_INFO),
                                             NULL,
                                             self->depth.view,
                                             GENERAL,
                                             .loadOp = what.load,
                                             what.store};
    vkCmdBeginRendering(
        app->commands,
        &(VkRenderingInfo){OF(RENDERING_INFO), NULL, 0, {{0, 0}, {4, 4}}, 1, 0, 1, &color, &depth});
    if (what.body) {
        char source[200];
        snprintf(source, sizeof source, "float4 main(float4 p : SV_Position) : SV_Target { %s }",
                 what.body);
        const VkPipelineRenderingCreateInfo formats = {
            OF(PIPELINE_RENDERING_CREATE_INFO), NULL, 0, 1, &BYTES, DEPTH};
        const VkPipelineColorBlendAttachmentState over = {true, VK_BLEND_FACTOR_SRC_ALPHA,
                                                          VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
                                                          .colorWriteMask = 0xF};
        const VkPipelineColorBlendStateCreateInfo blend = {
            OF(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = 1, &over};
        const VkPipelineDepthStencilStateCreateInfo test = {
            OF(PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO), .depthTestEnable = what.tests_depth, true,
            VK_COMPARE_OP_GREATER};
        vkCmdBindPipeline(
            app->commands, VK_PIPELINE_BIND_POINT_GRAPHICS,
            client_graphics(app,
                            (VkGraphicsPipelineCreateInfo){.pNext = &formats,
                                                           .pDepthStencilState = &test,
                                                           &blend,
                                                           .layout = client_layout(app, NULL)},
                            source));
        vkCmdDraw(app->commands, 3, 1, 0, 0);
    }
    vkCmdEndRendering(app->commands);
}

Test(unwritten, attachments_are_followed_through_their_operations) {
    const VkAttachmentStoreOp store = VK_ATTACHMENT_STORE_OP_STORE,
                              lose = VK_ATTACHMENT_STORE_OP_DONT_CARE;
    const char *blend = "return 0.5;", *blending = "blending reads a pixel of target 0";
    const struct {
        const char *why;
        pass first, second;
        const char *wanted;
        bool is_transitioned; // from the undefined layout, between them
    } cases[] = {
        {"cleared", {CLEAR}, {LOAD, store, blend}},
        {"covered", {DROP, store, "return 1;"}, {LOAD, store, blend}},
        {"covered in part",
         {DROP, store, "clip(p.x - 1); return 1;"},
         {LOAD, store, blend},
         "4 times, first at pixel 0,0"},
        {"not loaded", {CLEAR}, {DROP, store, blend}, blending},
        {"not stored", {CLEAR, lose}, {LOAD, store, blend}, blending},
        {"transitioned", {CLEAR}, {LOAD, store, blend}, blending, true},
        {"depth that is cleared", {CLEAR}, {LOAD, store, blend, true}},
        {"depth that is not",
         {DROP},
         {LOAD, store, blend, true},
         "the depth test reads an attachment"},
    };
    for (uint32_t i = 0; i < LENGTH(cases); i++) {
        stage self;
        open_stage(&self);
        run_pass(&self, cases[i].first);
        if (cases[i].is_transitioned)
            client_make_general(self.app, self.color.handle, VK_IMAGE_ASPECT_COLOR_BIT);
        run_pass(&self, cases[i].second);
        close_stage(&self, cases[i].why, cases[i].wanted);
    }
}

static VkBuffer unmapped_buffer(client *app) {
    VkBuffer buffer = MAKE(app, Buffer, BUFFER, .size = 16, .usage = app->buffer_usage);
    VK(vkBindBufferMemory(app->device, buffer, client_memory(app, 256, NULL), 0));
    return buffer;
}

static void dispatch_over(client *app, VkBuffer buffer, VkDescriptorType type, const char *source) {
    const VkDescriptorSetLayoutBinding binding = {0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayout shape =
        MAKE(app, DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, NULL,
             VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR, 1, &binding);
    VkPipelineLayout layout = client_layout(app, shape);
    const VkWriteDescriptorSet write = {OF(WRITE_DESCRIPTOR_SET), .descriptorCount = 1, type,
                                        .pBufferInfo =
                                            &(VkDescriptorBufferInfo){buffer, 0, VK_WHOLE_SIZE}};
    vkCmdBindPipeline(app->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                      client_compute(app, layout, source));
    EXTENDED(app, vkCmdPushDescriptorSetKHR)
    (app->commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &write);
    vkCmdDispatch(app->commands, 1, 1, 1);
}

Test(unwritten, words_are_followed_through_fills_and_copies) {
    static const char doubling[] = "RWStructuredBuffer<uint> data; [numthreads(4, 1, 1)] void "
                                   "main(uint i : SV_DispatchThreadID) { data[i] *= 2; }";
    for (uint32_t filled = 12; filled <= 16; filled += 4) {
        stage self;
        open_stage(&self);
        VkBuffer first = unmapped_buffer(self.app), second = unmapped_buffer(self.app);
        vkCmdFillBuffer(self.app->commands, first, 0, filled, 1);
        vkCmdCopyBuffer(self.app->commands, first, second, 1, &(VkBufferCopy){0, 0, 16});
        dispatch_over(self.app, second, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, doubling);
        close_stage(&self, "a copy",
                    filled < 16 ? "is read at byte 12, which nothing wrote" : NULL);
    }
}

Test(unwritten, uniforms_and_indirect_parameters_are_found) {
    static const char reading[] =
        "cbuffer C { uint n; }; groupshared uint s; [numthreads(1, 1, 1)] void main() { s = n; }";
    for (int is_mapped = 0; is_mapped < 2; is_mapped++) {
        for (int is_indirect = 0; is_indirect < 2; is_indirect++) {
            stage self;
            open_stage(&self);
            VkBuffer buffer = is_mapped ? client_buffer(self.app, (uint32_t[4]){0}, 16).handle
                                        : unmapped_buffer(self.app);
            dispatch_over(self.app, buffer, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, reading);
            if (is_indirect)
                vkCmdDispatchIndirect(self.app->commands, buffer, 0);
            close_stage(&self, "a whole buffer",
                        is_mapped     ? NULL
                        : is_indirect ? "the indirect parameters"
                                      : "nothing wrote any of its buffer");
        }
    }
}

// The shader reads the first word of each of four parts, which are no smaller than any page.
Test(unwritten, mapped_pages_are_unwritten_until_the_host_touches_them) {
    enum { PART = 1 << 14 }; // words
    static const char doubling[] = "RWStructuredBuffer<uint> data; [numthreads(4, 1, 1)] void "
                                   "main(uint i : SV_DispatchThreadID) { data[i << 14] *= 2; }";
    enum { NEVER, BEFORE, BY_THE_SYSTEM, BY_THE_DEVICE, BEFORE_AN_EVENT, WAYS };
    for (int way = 0; way < WAYS; way++) {
        stage self;
        open_stage(&self);
        client *app = self.app;
        mapped data = client_buffer(app, NULL, sizeof(uint32_t[4][PART]));
        client_run(app);
        data.words[0] = 21;
        data.words[PART] = data.words[3 * PART] = 0;
        VkEvent event = MAKE(app, Event, EVENT, NULL), begun = MAKE(app, Event, EVENT, NULL);
        vkCmdSetEvent(app->commands, begun, VK_PIPELINE_STAGE_TRANSFER_BIT);
        if (way == BEFORE)
            data.words[2 * PART] = 0;
        else if (way == BY_THE_SYSTEM)
            cr_assert_eq(getentropy(&data.words[2 * PART], sizeof(uint32_t)), 0);
        else if (way == BY_THE_DEVICE)
            vkCmdFillBuffer(app->commands, data.handle, sizeof(uint32_t[2][PART]), 4, 0);
        else if (way == BEFORE_AN_EVENT)
            vkCmdWaitEvents(app->commands, 1, &event, VK_PIPELINE_STAGE_HOST_BIT,
                            VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, NULL, 0, NULL, 0, NULL);
        dispatch_over(app, data.handle, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, doubling);
        VK(client_submit(app, (VkSubmitInfo){0}, NULL));
        if (way == BEFORE_AN_EVENT) {
            while (vkGetEventStatus(app->device, begun) != VK_EVENT_SET)
                sched_yield();
            data.words[2 * PART] = 0;
            VK(vkSetEvent(app->device, event));
        }
        VK(vkQueueWaitIdle(app->queue));
        cr_expect_eq(data.words[0], 42);
        close_stage(&self, "mapped", way == NEVER ? "at byte 131072, which nothing wrote" : NULL);
    }
}

Test(unwritten, a_null_descriptor_is_no_finding) {
    stage self;
    open_stage(&self);
    dispatch_over(
        self.app, NULL, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        "RWStructuredBuffer<uint> data; [numthreads(1, 1, 1)] void main() { data[1] = data[0]; }");
    close_stage(&self, "null", NULL);
}
