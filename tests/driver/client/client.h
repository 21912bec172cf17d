// A Vulkan program's usual first steps, through the loader, with shale as its only driver.
//
// A call that fails, or a word from the validation layer, aborts. Objects that are made here go
// with the client. Images stay in the general layout, and shaders are HLSL.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

#define OF(name) .sType = VK_STRUCTURE_TYPE_##name
#define LENGTH(array) ((uint32_t)(sizeof(array) / sizeof(*(array))))

#define VK(call) client_require((call) == VK_SUCCESS, #call)
void client_require(bool holds, const char *what);

typedef struct client_desc {
    bool is_unvalidated;
    const VkAllocationCallbacks *allocator; // for the device
    bool is_not_robust;
    bool has_descriptor_buffers; // which compute pipelines then use
    bool takes_any_driver;       // the loader's choice, with X windows and no other extension
} client_desc;

typedef void destroyer(VkDevice device, void *handle, const VkAllocationCallbacks *allocator);

typedef struct client {
    VkInstance instance;
    VkDebugUtilsMessengerEXT messenger;
    VkPhysicalDevice physical;
    VkDevice device; // with every core feature
    const VkAllocationCallbacks *allocator;
    VkQueue queue;
    VkBufferUsageFlags buffer_usage;
    VkPipelineCreateFlags compute_flags;
    const void *compute_chain;
    VkCommandPool pool;
    VkCommandBuffer commands; // always recording
    char last_message[2048];
    struct {
        destroyer *destroy;
        void *handle;
    } owned[256];
    _Atomic uint32_t owned_count;
} client;

VkResult client_create_instance(client *app, client_desc desc);
client *client_open(client_desc desc);
void client_close(client *app);

// A command of an extension.
#define EXTENDED(app, name) ((PFN_##name)vkGetDeviceProcAddr((app)->device, #name))

typedef VkResult creator(VkDevice device, const void *info, const VkAllocationCallbacks *allocator,
                         void **handle);
void *client_make(client *app, creator *create, destroyer *destroy, const void *info);
#define MAKE(app, type, kind, ...)                                                       \
    ((Vk##type)client_make(app, (creator *)vkCreate##type, (destroyer *)vkDestroy##type, \
                           &(Vk##type##CreateInfo){OF(kind##_CREATE_INFO), __VA_ARGS__}))

void client_name(client *app, VkObjectType type, void *handle, const char *text);

// Before the client closes.
void client_destroy(client *app, void *handle);

VkDeviceMemory client_memory(client *app, VkDeviceSize size, const void *chain);

typedef struct mapped {
    VkBuffer handle;
    uint32_t *words;
} mapped;

// `data` may be NULL.
mapped client_buffer(client *app, const void *data, size_t size);
VkDeviceAddress client_address(client *app, mapped buffer);

typedef struct picture {
    VkImage handle;
    VkImageView view; // of all of it; NULL if it is only for transfers
} picture;

// Counts and extents that are 0 become 1. A depth above 1 makes it 3D. With no aspects, it is a
// colour image without a view.
picture client_image(client *app, VkImageCreateInfo info, VkImageAspectFlags aspects);
void client_make_general(client *app, VkImage texels, VkImageAspectFlags aspects);

VkPipelineShaderStageCreateInfo client_shader(client *app, VkShaderStageFlagBits stage,
                                              const char *source);

// With one set, if that is not NULL, and 16 bytes of push constants for all stages.
VkPipelineLayout client_layout(client *app, VkDescriptorSetLayout set);
VkDescriptorSet client_set(client *app, VkDescriptorSetLayout layout, const void *allocation_chain);

VkPipeline client_compute(client *app, VkPipelineLayout layout, const char *source);

// The state that `info` leaves out is the plainest. It draws one triangle over all of a 4 x 4 area.
// Any stages that it gives are those before the pixel shader, whose source may be NULL.
VkPipeline client_graphics(client *app, VkGraphicsPipelineCreateInfo info,
                           const char *pixel_source);

VkCommandBuffer client_begin(client *app, VkCommandPool pool,
                             const VkCommandBufferInheritanceInfo *inherited);
void full_barrier(VkCommandBuffer commands);

// Both submit app->commands, and begin another. The second waits.
VkResult client_submit(client *app, VkSubmitInfo info, VkFence fence);
void client_run(client *app);

// Runs the commands, and gives the texels of the first 4 x 4 pixels of an image of 32-bit texels.
const uint32_t *client_read(client *app, picture from, VkImageAspectFlags aspect);
