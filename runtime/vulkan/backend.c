// Loads Vulkan, chooses a driver, and fills in the back end's table.
#include "runtime/structure.h"
#include "runtime/vulkan/adapter.h"

#include <dlfcn.h>
#include <stdlib.h>

#define NO_VULKAN(context, ...) fail(&(context)->on_failure, SHALE_UNSUPPORTED, __VA_ARGS__)

static void create_instance(call_context *context) {
    vulkan_device *gpu = context->gpu;
    gpu->library = dlopen("libvulkan.so.1", RTLD_NOW);
    if (!gpu->library)
        NO_VULKAN(context, "the Vulkan loader is missing; install libvulkan1 (%s)", dlerror());
    PFN_vkGetInstanceProcAddr find =
        (PFN_vkGetInstanceProcAddr)dlsym(gpu->library, "vkGetInstanceProcAddr");
    const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .pEngineName = "shale",
                                           .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .pApplicationInfo = &application};
    VkResult result =
        ((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(&info, NULL, &gpu->instance);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        NO_VULKAN(context,
                  "no Vulkan driver is installed; mesa-vulkan-drivers has one in software");
    call_check(context, result, "vkCreateInstance");
#define FIND_CALL(name) gpu->vk.name = (PFN_vk##name)find(gpu->instance, "vk" #name);
    VULKAN_FUNCTIONS(FIND_CALL)
#undef FIND_CALL
}

static void choose_adapter(call_context *context, const char *wanted) {
    vulkan_device *gpu = context->gpu;
    uint32_t count = 0;
    // The loader reports a failure if no driver finds a device.
    if (context->vk->EnumeratePhysicalDevices(gpu->instance, &count, NULL) != VK_SUCCESS || !count)
        NO_VULKAN(context, "no Vulkan device was found; mesa-vulkan-drivers has one in software");
    VkPhysicalDevice *adapters = NEW_ARRAY(&context->scratch.memory, VkPhysicalDevice, count);
    CALL(context, EnumeratePhysicalDevices, gpu->instance, &count, adapters);
    text_buffer offered = {0};
    for (uint32_t i = 0; i < count; i++) {
        context->vk->GetPhysicalDeviceProperties(adapters[i], &gpu->properties);
        const char *name = gpu->properties.deviceName;
        bool is_recent = gpu->properties.apiVersion >= VK_API_VERSION_1_3;
        // Mesa's software driver is known as lavapipe, and calls itself llvmpipe.
        bool matches = strcasestr(name, wanted) ||
                       (!strcasecmp(wanted, "lavapipe") && strstr(name, "llvmpipe"));
        if (is_recent && matches) {
            gpu->adapter = adapters[i];
            return;
        }
        text_format(&context->scratch.memory, &offered, "%s'%s'%s", i ? ", " : "", name,
                    is_recent ? "" : " (too old)");
    }
    NO_VULKAN(context, "no Vulkan 1.3 device has '%s' in its name; there is %s", wanted,
              offered.items);
}

static void choose_queue_family(call_context *context) {
    const VkQueueFlags needed = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    vulkan_device *gpu = context->gpu;
    uint32_t count = 0;
    context->vk->GetPhysicalDeviceQueueFamilyProperties(gpu->adapter, &count, NULL);
    VkQueueFamilyProperties *families =
        NEW_ARRAY(&context->scratch.memory, VkQueueFamilyProperties, count);
    context->vk->GetPhysicalDeviceQueueFamilyProperties(gpu->adapter, &count, families);
    while (gpu->queue_family < count && (families[gpu->queue_family].queueFlags & needed) != needed)
        gpu->queue_family++;
    if (gpu->queue_family == count)
        LACKS(context, "%s", "a queue for both graphics and compute");
}

static void describe_adapter(call_context *context) {
    static const char *const no_isas[] = {NULL};
    vulkan_device *gpu = context->gpu;
    gpu->properties13.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES;
    gpu->properties11.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES;
    gpu->properties12.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES;
    gpu->properties11.pNext = &gpu->properties12;
    gpu->properties12.pNext = &gpu->properties13;
    VkPhysicalDeviceProperties2 chain = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                         &gpu->properties11};
    context->vk->GetPhysicalDeviceProperties2(gpu->adapter, &chain);
    context->vk->GetPhysicalDeviceMemoryProperties(gpu->adapter, &gpu->memory_types);

    const VkPhysicalDeviceLimits *limits = &gpu->properties.limits;
    const uint32_t *groups = limits->maxComputeWorkGroupCount;
    shale_device_info *info = &context->device->info;
    info->name = gpu->properties.deviceName;
    info->isa = "";
    info->isas = no_isas;
    info->wave_size = gpu->wave_size ? gpu->wave_size : gpu->properties11.subgroupSize;
    info->limits = (shale_limits){
        .image_size = MIN(limits->maxImageDimension2D, IMAGE_MAX_EXTENT),
        .image_size_3d = MIN(limits->maxImageDimension3D, IMAGE_MAX_DEPTH),
        .image_layers = MIN(limits->maxImageArrayLayers, IMAGE_MAX_LAYERS),
        .samples = MIN(1u << (31 - __builtin_clz(limits->framebufferColorSampleCounts)),
                       IMAGE_MAX_SAMPLES),
        .buffer_bytes = MIN(gpu->properties11.maxMemoryAllocationSize, INT32_MAX),
        .push_constant_bytes = limits->maxPushConstantsSize,
        .descriptors = MIN(limits->maxPerStageResources, 1u << 20),
        .workgroups = MIN(groups[0], MIN(groups[1], groups[2])),
    };
}

static void open_driver(call_context *context, const void *adapter) {
    create_instance(context);
    choose_adapter(context, adapter);
    choose_queue_family(context);
    describe_adapter(context);
    vulkan_create_device(context);
}

static shale_status open_device(shale_device *device, const shale_device_desc *desc,
                                const char *adapter, shale_error *error) {
    vulkan_device *gpu = device->state = calloc(1, sizeof *gpu);
    if (!gpu)
        return report_no_memory(error);
    gpu->wave_size = desc->wave_size;
    return call_run(device, open_driver, adapter, error);
}

static void close_device(shale_device *device) {
    vulkan_device *gpu = device->state;
    holdings_free(gpu, &gpu->owned);
    if (gpu->device)
        gpu->vk.DestroyDevice(gpu->device, NULL);
    if (gpu->vk.DestroyInstance)
        gpu->vk.DestroyInstance(gpu->instance, NULL);
    if (gpu->library)
        dlclose(gpu->library);
    free(gpu);
}

static shale_status create_buffer(shale_buffer *buffer, shale_error *error) {
    return call_run(buffer->base.device, vulkan_create_buffer, buffer, error);
}

static shale_status call_on_queue(shale_device *device, call_body *body, const void *argument,
                                  shale_error *error) {
    pthread_mutex_lock(&device->work_lock);
    shale_status status = call_run(device, body, argument, error);
    pthread_mutex_unlock(&device->work_lock);
    return status;
}

// The image is cleared on the queue.
static shale_status create_image(shale_image *picture, shale_error *error) {
    return call_on_queue(picture->base.device, vulkan_create_image, picture, error);
}

static shale_status create_pipeline(shale_pipeline *pipeline, shale_error *error) {
    return call_run(pipeline->base.device, vulkan_create_pipeline, pipeline, error);
}

static shale_status create_structure(shale_structure *structure, shale_error *error) {
    return call_run(structure->base.device, vulkan_create_structure, structure, error);
}

static shale_status compact_structure(shale_structure *structure, shale_error *error) {
    return call_on_queue(structure->base.device, vulkan_compact_structure, structure, error);
}

static void destroy(object *self) {
    holdings_free(self->device->state, self->state);
    free(self->state);
}

static uint64_t address_of(const shale_buffer *buffer) {
    const vulkan_device *gpu = buffer->base.device->state;
    const VkBufferDeviceAddressInfo info = {
        VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
        .buffer = ((const vulkan_buffer *)buffer->base.state)->mapped.handle};
    return gpu->vk.GetBufferDeviceAddress(gpu->device, &info);
}

// Between submissions, a resource that wraps memory is that memory.
static uint8_t *host_bytes(const shale_buffer_range *range) {
    return (range->buffer->wrapped ? (uint8_t *)range->buffer->wrapped : mapping_of(range).bytes) +
           range->offset;
}

static shale_status write_buffer(const shale_buffer_range *to, const void *data,
                                 shale_error *error) {
    (void)error;
    memmove(host_bytes(to), data, to->size);
    return SHALE_OK;
}

static shale_status read_buffer(const shale_buffer_range *from, void *data, shale_error *error) {
    (void)error;
    memmove(data, host_bytes(from), from->size);
    return SHALE_OK;
}

// One of the two pointers is set.
typedef struct exchange {
    const shale_region *region;
    const void *from;
    void *to;
} exchange;

static void exchange_texels(call_context *context, const void *argument) {
    const exchange *work = argument;
    const image *wrapped = &work->region->image->layout;
    image_region box = region_box(work->region);
    if (wrapped->memory && work->from)
        image_upload(wrapped, &box, work->from, (texel_rows){work->region->aspect});
    else if (wrapped->memory)
        image_download(wrapped, &box, work->to, (texel_rows){work->region->aspect});
    else if (work->from)
        vulkan_write_image(context, work->region, work->from);
    else
        vulkan_read_image(context, work->region, work->to);
}

static shale_status write_image(const shale_region *to, const void *data, shale_error *error) {
    return call_run(to->image->base.device, exchange_texels, &(exchange){to, .from = data}, error);
}

static shale_status read_image(const shale_region *from, void *data, shale_error *error) {
    return call_run(from->image->base.device, exchange_texels, &(exchange){from, .to = data},
                    error);
}

static shale_status submit(shale_commands *commands, shale_error *error) {
    return call_run(commands->base.device, vulkan_submit, commands, error);
}

const backend vulkan_backend = {
    .name = "vulkan",
    .open = open_device,
    .close = close_device,
    .create_buffer = create_buffer,
    .create_image = create_image,
    .create_pipeline = create_pipeline,
    .create_structure = create_structure,
    .compact_structure = compact_structure,
    .destroy = destroy,
    .address_of = address_of,
    .write_buffer = write_buffer,
    .read_buffer = read_buffer,
    .write_image = write_image,
    .read_image = read_image,
    .submit = submit,
};
