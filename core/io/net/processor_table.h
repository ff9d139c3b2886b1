#pragma once

#include <array>
#include <string_view>

namespace lamina::io {

/// An image processor of transformers, by its defaults. Like the class, Lamina reads only the keys that it has.
///
/// `int_size` says what a bare number means as a size, and `quirks` what the class does in its own way:
/// - `enlarge`: a shortest edge grows by so much.
/// - `crops_below`: it crops to the shortest edge if that is less than this, and else stretches to it.
/// - `divisor_step`, `multiple`: how `size_divisor` is reached, and one that cannot be set.
/// - `pads`: `corner` for the right and below, or `centre`.
/// - `rounds`: margins and limited sides are rounded to the nearest, and not down.
/// - `interpolation`: in place of `resample`.
struct ProcessorClass {
    std::string_view names;      ///< Without `ImageProcessor`, with spaces between.
    std::string_view modelTypes; ///< Those that have it if their file names none.
    std::string_view base;       ///< The class whose defaults these add to; a null takes one away.
    std::string_view defaults;
};

inline constexpr auto processorClasses = std::to_array<ProcessorClass>({
    {"ViT LayoutLMv3", "vit vit_mae vit_msn swin swinv2 swiftformer dinat nat ijepa clipseg mgp-str layoutlmv3", "",
     R"({"do_resize": true, "size": 224, "int_size": "square", "resample": 2, "do_rescale": true,
         "rescale_factor": 0.00392156862745098, "do_normalize": true, "image_mean": 0.5, "image_std": 0.5})"},
    {"Siglip", "siglip siglip_vision_model", "ViT", R"({"resample": 3})"},
    {"DepthPro", "depth_pro", "ViT", R"({"size": 1536, "quirks": {"interpolation": "opencv"}})"},
    {"Pvt DINOv3ViT", "pvt pvt_v2 dinov3_vit", "ViT",
     R"({"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]})"},
    {"Segformer", "segformer upernet", "Pvt", R"({"size": 512})"},
    {"Blip", "blip blip-2", "Siglip",
     R"({"size": 384, "image_mean": [0.48145466, 0.4578275, 0.40821073],
         "image_std": [0.26862954, 0.26130258, 0.27577711]})"},
    {"Flava", "flava", "Blip", R"({"size": 224, "do_center_crop": true, "crop_size": 224})"},
    {"OwlViT", "owlvit", "Flava", R"({"size": 768, "do_center_crop": false, "crop_size": 768})"},
    {"CLIP ChineseCLIP Bit ViTHybrid",
     "clip clip_vision_model chinese_clip bit dinov2 dinov2_with_registers focalnet hiera groupvit aimv2 vit_hybrid",
     "Flava", R"({"int_size": "shortest_edge"})"},
    {"DeiT Beit", "deit beit data2vec-vision", "Siglip", R"({"size": 256, "do_center_crop": true, "crop_size": 224})"},
    {"BeitFast", "", "Beit", R"({"size": 224, "do_center_crop": false})"},
    {"MobileNetV1 MobileNetV2", "mobilenet_v1 mobilenet_v2", "DeiT", R"({"int_size": "shortest_edge", "resample": 2})"},
    {"MobileViT", "mobilevit mobilevitv2", "MobileNetV2",
     R"({"size": 224, "crop_size": 256, "do_flip_channel_order": true, "do_normalize": null})"},
    {"ConvNext", "convnext convnextv2 resnet regnet cvt van", "ViT",
     R"({"size": 384, "int_size": "shortest_edge", "crop_pct": 0.875, "quirks": {"crops_below": 384}})"},
    {"ConvNextFast", "", "ConvNext", R"({"quirks": {"rounds": true}})"},
    {"TextNet", "textnet", "Pvt",
     R"({"size": 640, "int_size": "shortest_edge", "do_center_crop": false, "crop_size": 224, "size_divisor": 32,
         "quirks": {"divisor_step": "up"}})"},
    {"PoolFormer", "poolformer", "Pvt",
     R"({"int_size": "shortest_edge", "resample": 3, "do_center_crop": true, "crop_size": 224, "crop_pct": 0.9})"},
    {"Levit", "levit", "PoolFormer", R"({"crop_pct": null, "quirks": {"enlarge": 1.1428571428571428}})"},
    {"EfficientNet", "efficientnet align", "ViT",
     R"({"size": 346, "resample": 0, "do_center_crop": false, "crop_size": 289, "rescale_offset": false,
         "include_top": true})"},
    {"DPT", "dpt depth_anything", "Siglip",
     R"({"size": 384, "keep_aspect_ratio": false, "ensure_multiple_of": 1, "do_pad": false, "size_divisor": 1,
         "quirks": {"pads": "centre", "divisor_step": "pad"}})"},
    {"GLPN", "glpn", "ViT",
     R"({"size": null, "do_normalize": null, "size_divisor": 32, "quirks": {"divisor_step": "down"}})"},
    {"Detr ConditionalDetr DeformableDetr GroundingDino Deta",
     "detr table-transformer conditional_detr dab-detr deformable_detr grounding-dino deta", "Pvt",
     R"({"size": 800, "int_size": "shortest_edge", "max_size": 1333, "do_pad": true, "pad_size": 0,
         "quirks": {"pads": "corner", "rounds": true}})"},
    {"Yolos", "yolos", "Detr", R"({"quirks": {"divisor_step": "down", "multiple": 16}})"},
    {"RTDetr", "rt_detr rt_detr_v2 d_fine", "Detr",
     R"({"size": {"height": 640, "width": 640}, "do_normalize": false, "do_pad": false})"},
    {"Mask2Former MaskFormer", "mask2former maskformer", "Detr",
     R"({"size_divisor": 32, "quirks": {"divisor_step": "up", "rounds": false}})"},
    {"Mask2FormerFast MaskFormerFast", "", "Mask2Former", R"({"quirks": {"rounds": true}})"},
    {"OneFormer", "oneformer", "Detr", R"({"quirks": {"rounds": false}})"},
    {"Sam", "sam sam_hq sam_vision_model", "Detr",
     R"({"size": {"longest_edge": 1024}, "int_size": "longest_edge", "pad_size": 1024})"},
    {"Sam2", "sam2", "Pvt", R"({"size": 1024})"},
    // For a class that is not listed: the keys that most have, doing nothing that the file does not ask for.
    {"Unknown", "", "ViT",
     R"({"size": 0, "image_mean": 0, "image_std": 1, "do_center_crop": false, "crop_size": 0,
         "do_flip_channel_order": false})"},
});

} // namespace lamina::io
