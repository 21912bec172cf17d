// Work waits for what has not been signalled yet, and the host waits for work.
#include "expect.h"

#include <sys/resource.h>
#include <unistd.h>

enum { A_MILLISECOND = 1000000 };

Test(synchronisation, a_batch_may_wait_before_its_timeline_is_signalled) {
    client *app = client_open((client_desc){0});
    const VkSemaphoreTypeCreateInfo timeline = {OF(SEMAPHORE_TYPE_CREATE_INFO), NULL,
                                                VK_SEMAPHORE_TYPE_TIMELINE, 1};
    VkSemaphore clock = MAKE(app, Semaphore, SEMAPHORE, &timeline);
    VkFence fence = MAKE(app, Fence, FENCE, NULL);
    mapped from = client_buffer(app, NULL, 4), to = client_buffer(app, NULL, 4);
    vkCmdCopyBuffer(app->commands, from.handle, to.handle, 1, &(VkBufferCopy){.size = 4});
    const VkTimelineSemaphoreSubmitInfo values = {
        OF(TIMELINE_SEMAPHORE_SUBMIT_INFO), NULL, 1, &(uint64_t){5}, 1, &(uint64_t){9}};
    VK(client_submit(app,
                     (VkSubmitInfo){.pNext = &values,
                                    1,
                                    &clock,
                                    &(VkPipelineStageFlags){VK_PIPELINE_STAGE_TRANSFER_BIT},
                                    .signalSemaphoreCount = 1,
                                    &clock},
                     fence));
    VK(vkSignalSemaphore(app->device,
                         &(VkSemaphoreSignalInfo){OF(SEMAPHORE_SIGNAL_INFO), NULL, clock, 4}));
    cr_expect_eq(vkWaitForFences(app->device, 1, &fence, true, A_MILLISECOND), VK_TIMEOUT);
    cr_expect_eq(vkGetFenceStatus(app->device, fence), VK_NOT_READY);

    from.words[0] = 42;
    VK(vkSignalSemaphore(app->device,
                         &(VkSemaphoreSignalInfo){OF(SEMAPHORE_SIGNAL_INFO), NULL, clock, 6}));
    VK(vkWaitSemaphores(
        app->device,
        &(VkSemaphoreWaitInfo){OF(SEMAPHORE_WAIT_INFO), NULL, 0, 1, &clock, &(uint64_t){9}},
        UINT64_MAX));
    expect_words(to.words, 42);
    VK(vkWaitForFences(app->device, 1, &fence, true, UINT64_MAX));
    client_close(app);
}

static long sleeps_so_far(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

// How many of the polls gave up the core. `pause` is the microseconds between them.
static int count_naps(const client *app, VkFence fence, int polls, useconds_t pause) {
    int naps = 0;
    for (int i = 0; i < polls; i++) {
        const long before = sleeps_so_far();
        const VkResult result = vkGetFenceStatus(app->device, fence);
        naps += sleeps_so_far() > before;
        if (result != VK_NOT_READY)
            cr_assert_fail("the fence gave %d", result);
        if (pause)
            usleep(pause);
    }
    return naps;
}

Test(synchronisation, only_a_thread_that_spins_on_submitted_work_naps) {
    enum { POLLS = 100, STRAY_SLEEPS = 20 };
    client *app = client_open((client_desc){0});
    const VkSemaphoreTypeCreateInfo timeline = {OF(SEMAPHORE_TYPE_CREATE_INFO), NULL,
                                                VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphore clock = MAKE(app, Semaphore, SEMAPHORE, &timeline);
    VkFence fence = MAKE(app, Fence, FENCE, NULL);
    cr_expect_leq(count_naps(app, fence, POLLS, 0), STRAY_SLEEPS);

    const VkTimelineSemaphoreSubmitInfo values = {OF(TIMELINE_SEMAPHORE_SUBMIT_INFO), NULL, 1,
                                                  &(uint64_t){1}};
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_TRANSFER_BIT;
    VK(client_submit(app, (VkSubmitInfo){.pNext = &values, 1, &clock, &stage}, fence));
    cr_expect_leq(count_naps(app, fence, POLLS, 300), STRAY_SLEEPS);
    cr_expect_gt(count_naps(app, fence, 3 * POLLS, 0), STRAY_SLEEPS);
    VK(vkSignalSemaphore(app->device,
                         &(VkSemaphoreSignalInfo){OF(SEMAPHORE_SIGNAL_INFO), NULL, clock, 1}));
    VK(vkWaitForFences(app->device, 1, &fence, true, UINT64_MAX));
    client_close(app);
}

Test(synchronisation, events_pass_both_ways) {
    client *app = client_open((client_desc){0});
    VkEvent from_host = MAKE(app, Event, EVENT, NULL), from_device = MAKE(app, Event, EVENT, NULL);
    vkCmdWaitEvents(app->commands, 1, &from_host, VK_PIPELINE_STAGE_HOST_BIT,
                    VK_PIPELINE_STAGE_TRANSFER_BIT, 0, NULL, 0, NULL, 0, NULL);
    vkCmdSetEvent(app->commands, from_device, VK_PIPELINE_STAGE_TRANSFER_BIT);
    VkFence fence = MAKE(app, Fence, FENCE, NULL);
    VK(client_submit(app, (VkSubmitInfo){0}, fence));
    cr_expect_eq(vkWaitForFences(app->device, 1, &fence, true, A_MILLISECOND), VK_TIMEOUT);
    cr_expect_eq(vkGetEventStatus(app->device, from_device), VK_EVENT_RESET);
    VK(vkSetEvent(app->device, from_host));
    VK(vkWaitForFences(app->device, 1, &fence, true, UINT64_MAX));
    cr_expect_eq(vkGetEventStatus(app->device, from_device), VK_EVENT_SET);
    client_close(app);
}

static VkSwapchainKHR two_images(client *app, VkSurfaceKHR *surface) {
    VK(vkCreateHeadlessSurfaceEXT(
        app->instance, &(VkHeadlessSurfaceCreateInfoEXT){OF(HEADLESS_SURFACE_CREATE_INFO_EXT)},
        NULL, surface));
    const VkSwapchainCreateInfoKHR shape = {OF(SWAPCHAIN_CREATE_INFO_KHR),
                                            NULL,
                                            0,
                                            *surface,
                                            2,
                                            VK_FORMAT_B8G8R8A8_UNORM,
                                            .imageExtent = {4, 4},
                                            1,
                                            VK_IMAGE_USAGE_TRANSFER_DST_BIT,
                                            .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
                                            VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR};
    VkSwapchainKHR swapchain;
    VK(vkCreateSwapchainKHR(app->device, &shape, NULL, &swapchain));
    return swapchain;
}

Test(synchronisation, presenting_does_not_wait_for_a_later_batch_that_waits_for_the_host,
     .timeout = 60) {
    client *app = client_open((client_desc){.is_unvalidated = true});
    VkSurfaceKHR surface;
    VkSwapchainKHR swapchain = two_images(app, &surface);
    VkSemaphore drawn = MAKE(app, Semaphore, SEMAPHORE, NULL);
    VkSemaphore clock = MAKE(app, Semaphore, SEMAPHORE,
                             &(VkSemaphoreTypeCreateInfo){OF(SEMAPHORE_TYPE_CREATE_INFO), NULL,
                                                          VK_SEMAPHORE_TYPE_TIMELINE});
    uint32_t index;
    VK(vkAcquireNextImageKHR(app->device, swapchain, 0, NULL, MAKE(app, Fence, FENCE, NULL),
                             &index));

    mapped frames = client_buffer(app, NULL, 8);
    vkCmdFillBuffer(app->commands, frames.handle, 0, 4, 1);
    VK(client_submit(app, (VkSubmitInfo){.signalSemaphoreCount = 1, &drawn}, NULL));
    vkCmdFillBuffer(app->commands, frames.handle, 4, 4, 2);
    const VkTimelineSemaphoreSubmitInfo values = {OF(TIMELINE_SEMAPHORE_SUBMIT_INFO), NULL, 1,
                                                  &(uint64_t){1}};
    VK(client_submit(
        app,
        (VkSubmitInfo){
            .pNext = &values, 1, &clock, &(VkPipelineStageFlags){VK_PIPELINE_STAGE_TRANSFER_BIT}},
        NULL));
    VK(vkQueuePresentKHR(app->queue, &(VkPresentInfoKHR){OF(PRESENT_INFO_KHR), NULL, 1, &drawn, 1,
                                                         &swapchain, &index}));
    expect_words(frames.words, 1, 0);
    VK(vkSignalSemaphore(app->device,
                         &(VkSemaphoreSignalInfo){OF(SEMAPHORE_SIGNAL_INFO), NULL, clock, 1}));
    VK(vkQueueWaitIdle(app->queue));
    expect_words(frames.words, 1, 2);
    vkDestroySwapchainKHR(app->device, swapchain, NULL);
    vkDestroySurfaceKHR(app->instance, surface, NULL);
    client_close(app);
}

Test(synchronisation, an_image_can_be_released_and_a_presentation_waited_for) {
    client *app = client_open((client_desc){.is_unvalidated = true});
    VkSurfaceKHR surface;
    VkSwapchainKHR swapchain = two_images(app, &surface);
    VkFence acquired = MAKE(app, Fence, FENCE, NULL), presented = MAKE(app, Fence, FENCE, NULL);
    uint32_t index;
    for (int i = 0; i < 3; i++) {
        VK(vkResetFences(app->device, 1, &acquired));
        VK(vkAcquireNextImageKHR(app->device, swapchain, 0, NULL, acquired, &index));
        if (i < 2)
            VK(EXTENDED(app, vkReleaseSwapchainImagesEXT)(
                app->device,
                &(VkReleaseSwapchainImagesInfoEXT){OF(RELEASE_SWAPCHAIN_IMAGES_INFO_EXT), NULL,
                                                   swapchain, 1, &index}));
    }
    VkSwapchainPresentFenceInfoEXT fences = {OF(SWAPCHAIN_PRESENT_FENCE_INFO_EXT), NULL, 1,
                                             &presented};
    const VkPresentIdKHR ids = {OF(PRESENT_ID_KHR), &fences, 1, &(uint64_t){7}};
    VK(vkQueuePresentKHR(app->queue, &(VkPresentInfoKHR){OF(PRESENT_INFO_KHR), &ids, 0, NULL, 1,
                                                         &swapchain, &index}));
    cr_expect_eq(vkGetFenceStatus(app->device, presented), VK_SUCCESS);
    PFN_vkWaitForPresentKHR wait = EXTENDED(app, vkWaitForPresentKHR);
    cr_expect_eq(wait(app->device, swapchain, 7, UINT64_MAX), VK_SUCCESS);
    cr_expect_eq(wait(app->device, swapchain, 8, 1000), VK_TIMEOUT);
    vkDestroySwapchainKHR(app->device, swapchain, NULL);
    vkDestroySurfaceKHR(app->instance, surface, NULL);
    client_close(app);
}

Test(synchronisation, a_timestamp_lies_between_calibrated_times) {
    client *app = client_open((client_desc){0});
    VkQueryPool pool = MAKE(app, QueryPool, QUERY_POOL, NULL, 0, VK_QUERY_TYPE_TIMESTAMP, 1);
    vkResetQueryPool(app->device, pool, 0, 1);
    vkCmdWriteTimestamp(app->commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, pool, 0);
    PFN_vkGetCalibratedTimestampsEXT calibrate = EXTENDED(app, vkGetCalibratedTimestampsEXT);
    VkCalibratedTimestampInfoEXT clock = {OF(CALIBRATED_TIMESTAMP_INFO_EXT), NULL,
                                          VK_TIME_DOMAIN_DEVICE_EXT};
    uint64_t before, during, after, deviation;
    VK(calibrate(app->device, 1, &clock, &before, &deviation));
    client_run(app);
    VK(calibrate(app->device, 1, &clock, &after, &deviation));
    VK(vkGetQueryPoolResults(app->device, pool, 0, 1, sizeof during, &during, 0,
                             VK_QUERY_RESULT_64_BIT));
    cr_expect(before <= during && during <= after);
    client_close(app);
}
