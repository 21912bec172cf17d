// The queue: one thread that runs batches in order. It is also the first worker of the engine's
// pool.
#include "base/float_mode.h"
#include "base/signals.h"
#include "driver/checks.h"
#include "driver/following.h"
#include "driver/present/frames.h"
#include "driver/sync.h"

#include <stdlib.h>

typedef struct semaphore_value {
    VkSemaphore semaphore;
    uint64_t value;
    int file;       // that it had when it was submitted, or NO_FILE
    bool owns_file; // a wait takes a temporary one from its semaphore
} semaphore_value;

typedef struct batch {
    struct batch *next;
    uint32_t wait_count, signal_count, buffer_count;
    semaphore_value *waits, *signals;
    VkCommandBuffer *buffers;
    VkFence fence;
    uint32_t frame;
} batch;

// The queue's thread frees it, so it is not from the program's callbacks.
static batch *batch_create(uint32_t wait_count, uint32_t buffer_count, uint32_t signal_count) {
    batch *made = calloc(1, sizeof *made + (wait_count + signal_count) * sizeof(semaphore_value) +
                                buffer_count * sizeof(VkCommandBuffer));
    if (!made)
        return NULL;
    *made = (batch){NULL, wait_count, signal_count, buffer_count, (semaphore_value *)(made + 1)};
    made->frame = frame_now();
    made->signals = made->waits + wait_count;
    made->buffers = (VkCommandBuffer *)(made->signals + signal_count);
    return made;
}

static semaphore_value value_of(VkSemaphore semaphore, uint64_t value) {
    return (semaphore_value){semaphore, semaphore->is_timeline ? value : 1};
}

// A temporary import lasts until a wait is submitted.
static void choose_files(batch *work) {
    for (semaphore_value *each = work->waits; each < work->signals + work->signal_count; each++) {
        each->file = semaphore_file(each->semaphore);
        each->owns_file = each < work->signals && each->semaphore->temporary_file != NO_FILE;
        if (each->owns_file)
            each->semaphore->temporary_file = NO_FILE;
    }
}

// On the queue's thread

typedef struct batch_run {
    executor run;
    const batch *work;
} batch_run;

static void run_buffers(void *context) {
    batch_run *running = context;
    for (uint32_t i = 0; i < running->work->buffer_count; i++)
        execute(&running->run, running->work->buffers[i]);
}

static bool run_batch(VkDevice device, const batch *work) {
    batch_run running = {{device, device->gpu, {&running.run.on_failure}}, work};
    shale_error error;
    checks_begin_batch(device, work->frame);
    shale_status status = attempt(&running.run.on_failure, &error, run_buffers, &running);
    status = engine_finish(device->gpu, status, &error);
    checks_end_batch(device);
    following_end_batch(device);
    arena_free(&running.run.memory);
    if (status != SHALE_OK)
        report_fault(device->instance, "the device is lost", &error);
    return status == SHALE_OK;
}

static bool is_ready(VkQueue queue) {
    const batch *work = queue->first;
    for (uint32_t i = 0; work && !queue->device->is_lost && i < work->wait_count; i++)
        if (work->waits[i].file == NO_FILE &&
            work->waits[i].semaphore->value < work->waits[i].value)
            return false;
    return work;
}

// Shared semaphores are signalled from elsewhere, so they are waited for here, without the lock.
static void consume(VkDevice device, const semaphore_value *wait) {
    if (wait->file == NO_FILE) {
        if (!wait->semaphore->is_timeline)
            wait->semaphore->value = 0;
    } else if (!device->is_lost) {
        pthread_mutex_unlock(&device->lock);
        bool has_come = shared_semaphore_wait(wait->file);
        pthread_mutex_lock(&device->lock);
        device->is_lost |= !has_come;
    }
    if (wait->owns_file)
        shared_semaphore_close(wait->file);
}

static void retire(VkQueue queue, batch *work) {
    for (const semaphore_value *each = work->signals; each < work->signals + work->signal_count;
         each++) {
        if (each->file != NO_FILE)
            shared_semaphore_signal(each->file);
        else
            each->semaphore->value = MAX(each->semaphore->value, each->value);
    }
    if (work->fence)
        work->fence->is_signalled = true;
    if (!(queue->first = work->next))
        queue->last = &queue->first;
    pthread_cond_broadcast(&queue->device->changed);
    free(work);
}

static void *serve(void *argument) {
    VkQueue queue = argument;
    VkDevice device = queue->device;
    float_mode_swap(FLOAT_MODE_FLUSH);
    pthread_mutex_lock(&device->lock);
    while (queue->first || !queue->is_closing) {
        if (!is_ready(queue)) {
            pthread_cond_wait(&device->changed, &device->lock);
            continue;
        }
        batch *work = queue->first;
        for (uint32_t i = 0; i < work->wait_count; i++)
            consume(device, &work->waits[i]);
        // A program that hears of the loss may destroy what the later batches name, so the lock is
        // kept until they are all retired.
        if (work->buffer_count && !device->is_lost) {
            pthread_mutex_unlock(&device->lock);
            bool has_run = run_batch(device, work);
            pthread_mutex_lock(&device->lock);
            device->is_lost |= !has_run;
        }
        retire(queue, work);
    }
    pthread_mutex_unlock(&device->lock);
    return NULL;
}

bool queue_start(VkQueue queue) {
    sigset_t callers_mask = signals_hold();
    bool has_started = pthread_create(&queue->thread, NULL, serve, queue) == 0;
    signals_release(&callers_mask);
    return has_started;
}

void queue_stop(VkQueue queue) {
    pthread_mutex_lock(&queue->device->lock);
    queue->is_closing = true;
    device_announce(queue->device);
    pthread_join(queue->thread, NULL);
}

// On the program's threads

// Takes a list of batches. If it is not whole, because memory ran out, nothing is submitted.
static VkResult enqueue(VkQueue queue, batch *first, bool is_whole) {
    pthread_mutex_lock(&queue->device->lock);
    VkResult result = queue->device->is_lost ? VK_ERROR_DEVICE_LOST
                      : is_whole             ? VK_SUCCESS
                                             : VK_ERROR_OUT_OF_HOST_MEMORY;
    for (batch *each = first, *next; each; each = next) {
        next = each->next;
        if (result == VK_SUCCESS) {
            choose_files(each);
            *queue->last = each;
            queue->last = &each->next;
        } else {
            free(each);
        }
    }
    device_announce(queue->device);
    return result;
}

typedef batch *batch_reader(const void *info);

static VkResult submit(VkQueue queue, batch_reader *read, uint32_t count, const void *infos,
                       size_t stride, VkFence fence) {
    batch *first = NULL, **link = &first, *last = NULL;
    for (uint32_t i = 0; i < MAX(count, 1); i++, link = &last->next)
        if (!(last = *link =
                  count ? read((const char *)infos + i * stride) : batch_create(0, 0, 0)))
            return enqueue(queue, first, false);
    last->fence = fence;
    if (fence)
        fence->is_submitted = true;
    return enqueue(queue, first, true);
}

static batch *read_submit2(const void *given) {
    const VkSubmitInfo2 *info = given;
    batch *made = batch_create(info->waitSemaphoreInfoCount, info->commandBufferInfoCount,
                               info->signalSemaphoreInfoCount);
    for (uint32_t i = 0; made && i < made->wait_count; i++)
        made->waits[i] =
            value_of(info->pWaitSemaphoreInfos[i].semaphore, info->pWaitSemaphoreInfos[i].value);
    for (uint32_t i = 0; made && i < made->buffer_count; i++)
        made->buffers[i] = info->pCommandBufferInfos[i].commandBuffer;
    for (uint32_t i = 0; made && i < made->signal_count; i++)
        made->signals[i] = value_of(info->pSignalSemaphoreInfos[i].semaphore,
                                    info->pSignalSemaphoreInfos[i].value);
    return made;
}

// `values` is read only for timeline semaphores.
static void read_semaphores(semaphore_value *to, uint32_t count, const VkSemaphore *semaphores,
                            const uint64_t *values) {
    for (uint32_t i = 0; i < count; i++)
        to[i] = value_of(semaphores[i], semaphores[i]->is_timeline ? values[i] : 0);
}

static batch *read_submit(const void *given) {
    const VkSubmitInfo *info = given;
    const VkTimelineSemaphoreSubmitInfo *values = FIND(VkTimelineSemaphoreSubmitInfo, info);
    batch *made = batch_create(info->waitSemaphoreCount, info->commandBufferCount,
                               info->signalSemaphoreCount);
    if (!made)
        return NULL;
    read_semaphores(made->waits, made->wait_count, info->pWaitSemaphores,
                    values ? values->pWaitSemaphoreValues : NULL);
    read_semaphores(made->signals, made->signal_count, info->pSignalSemaphores,
                    values ? values->pSignalSemaphoreValues : NULL);
    for (uint32_t i = 0; i < made->buffer_count; i++)
        made->buffers[i] = info->pCommandBuffers[i];
    return made;
}

VkResult vkQueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *infos, VkFence fence) {
    return submit(queue, read_submit2, count, infos, sizeof *infos, fence);
}

VkResult vkQueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos, VkFence fence) {
    return submit(queue, read_submit, count, infos, sizeof *infos, fence);
}

static bool is_idle(const void *queue) {
    return !((const struct VkQueue_T *)queue)->first;
}

VkResult vkQueueWaitIdle(VkQueue queue) {
    return device_wait(queue->device, is_idle, queue, UINT64_MAX);
}

static bool waits_for_host(const batch *work) {
    for (const semaphore_value *wait = work->waits; wait < work->waits + work->wait_count; wait++)
        if (wait->semaphore->is_timeline && wait->semaphore->value < wait->value)
            return true;
    return false;
}

static bool is_to_be_signalled(VkQueue queue, VkSemaphore semaphore) {
    for (const batch *work = queue->first; work; work = work->next)
        for (uint32_t i = 0; i < work->signal_count; i++)
            if (work->signals[i].semaphore == semaphore)
                return true;
    return false;
}

typedef struct frame_wait {
    VkQueue queue;
    uint32_t count;
    const VkSemaphore *semaphores;
} frame_wait;

// The thread that presents may be the one that a later frame's batch is waiting for.
static bool is_frame_drawn(const void *context) {
    const frame_wait *wait = context;
    if (is_idle(wait->queue))
        return true;
    for (uint32_t i = 0; i < wait->count; i++)
        if (is_to_be_signalled(wait->queue, wait->semaphores[i]))
            return false;
    return wait->count && waits_for_host(wait->queue->first);
}

VkResult queue_wait_for_frame(VkQueue queue, uint32_t count, const VkSemaphore *semaphores) {
    VkResult result = vkQueueSubmit(queue, 1, &TYPED(VkSubmitInfo, count, semaphores), NULL);
    return result == VK_SUCCESS ? device_wait(queue->device, is_frame_drawn,
                                              &(frame_wait){queue, count, semaphores}, UINT64_MAX)
                                : result;
}
