#pragma once

// What files call the values of a scenario's enumerations, in their order.

#include "core/wave/scenario/products.h"

#include <vector>

namespace lamina::wave::words {

using Names = std::vector<std::string_view>;

inline const Names coordinates{"spherical", "cartesian"};
inline const Names equations{"linear", "nonlinear"};
inline const Names sides{"west", "east", "south", "north"};
inline const Names boundaries{"open", "wall", "sponge", "periodic"};
inline const Names references{"centroid", "top_centre"};
inline const Names positives{"up", "down"};
inline const Names units{"m", "km", "ft", "cm", "fathoms"};
inline const Names dateOrders{"ymd", "dmy", "mdy"};
inline const Names numerics{"usual", "comcot"};
inline const Names physics{"auto", "long-wave"};
inline const Names samplings{"usual", "comcot"};
inline const Names wetness{"wet", "dry"};
inline const Names comcotSnapshots{"surface", "surface_and_fluxes", "none"};
inline const Names products = [] {
    Names keys(std::size(allProducts));
    for (const ProductInfo& info : allProducts)
        keys[static_cast<std::size_t>(info.product)] = info.key;
    return keys;
}();

} // namespace lamina::wave::words
