#pragma once

// The maps that a run can make. Scenario files, the form, result files, legends and reports all read this table.

#include "kernels/api/wave/fields.h"

#include <algorithm>
#include <string_view>

namespace lamina::wave {

/// Ensembles' checkpoints hold maps in this order, so a new one goes at the end.
enum class Product { MaxHeight, Arrival, Drawdown, FlowDepth, Speed, MomentumFlux, FloodDuration, Inundation };

struct ProductInfo {
    enum Cover { Everywhere, Sea, Land };

    Product product;
    WaveField field;
    std::string_view key;         ///< In a scenario's `products`.
    const char* title;            ///< In menus and legends.
    std::string_view file;        ///< Without ".tif". Empty if it is no raster.
    const char* description = ""; ///< In its file.
    const char* fileUnit = "m";
    std::string_view unit = "m"; ///< As people write it. Seconds are shown as durations.
    const char* reading;         ///< The format of its value under the pointer.
    Cover cover = Everywhere;
    bool alwaysMade = false;
    bool negated = false; ///< It is how far the field lies below zero.
};

/// In the order of menus.
// clang-format off
inline constexpr ProductInfo allProducts[]{
    {.product = Product::MaxHeight, .field = WaveField::MaxHeight, .key = "max_height", .title = "Maximum height",
     .file = "max_height", .description = "Maximum height above still water", .reading = "highest {:.3f} m",
     .alwaysMade = true},
    {.product = Product::Arrival, .field = WaveField::Arrival, .key = "arrival", .title = "Arrival time",
     .file = "arrival_s", .description = "Arrival time", .fileUnit = "s", .unit = "s", .reading = "arrives at {}",
     .alwaysMade = true},
    {.product = Product::FlowDepth, .field = WaveField::MaxDepth, .key = "flow_depth", .title = "Flow depth",
     .file = "flow_depth", .description = "Maximum depth of water on land", .reading = "flooded {:.3g} m deep",
     .cover = ProductInfo::Land},
    {.product = Product::Inundation, .field = WaveField::MaxHeight, .key = "inundation", .title = "Inundation",
     .reading = "flooded to a level of {:.3g} m", .cover = ProductInfo::Land},
    {.product = Product::FloodDuration, .field = WaveField::FloodDuration, .key = "flood_duration",
     .title = "Flood duration", .file = "flood_duration_s", .description = "Time under water", .fileUnit = "s",
     .unit = "s", .reading = "under water for {}", .cover = ProductInfo::Land},
    {.product = Product::Speed, .field = WaveField::MaxSpeed, .key = "speed", .title = "Speed", .file = "speed",
     .description = "Maximum speed", .fileUnit = "m s-1", .unit = "m/s", .reading = "fastest {:.3g} m/s"},
    {.product = Product::MomentumFlux, .field = WaveField::MaxMomentumFlux, .key = "momentum_flux",
     .title = "Momentum flux", .file = "momentum_flux", .description = "Maximum momentum flux", .fileUnit = "m3 s-2",
     .unit = "m³/s²", .reading = "momentum flux {:.4g} m³/s²"},
    {.product = Product::Drawdown, .field = WaveField::MinHeight, .key = "drawdown", .title = "Drawdown",
     .file = "drawdown", .description = "Greatest fall below still water", .reading = "falls by {:.3f} m",
     .cover = ProductInfo::Sea, .negated = true},
};
// clang-format on

inline const ProductInfo& infoOf(Product product) {
    return *std::ranges::find(allProducts, product, &ProductInfo::product);
}

} // namespace lamina::wave
