#pragma once

// Which sizes a model can take, found by lowering it for shapes alone.

#include "core/net/lowering/describe.h"
#include "core/net/model/preprocessing.h"

#include <functional>
#include <mutex>

namespace lamina {

/// Remembers what lowering a model has shown, since that takes long. Any thread.
class ShapeTrials {
public:
    explicit ShapeTrials(std::shared_ptr<const net::Model> model) : m_model(std::move(model)) {}

    /// False if a node cannot take what inputs of these shapes give it.
    [[nodiscard]] bool fit(const std::vector<Shape>& inputs);
    /// Throws InputError.
    [[nodiscard]] net::Description describe(const std::vector<Shape>& inputs);
    [[nodiscard]] const net::Model& model() const { return *m_model; }

private:
    std::shared_ptr<const net::Model> m_model;
    std::recursive_mutex m_mutex;
    std::map<std::vector<Shape>, bool> m_fits;
    std::optional<std::pair<std::vector<Shape>, net::Description>> m_latest;
};

/// Brings the size of an image to one that a model can take. The answer does not depend on earlier ones. Any thread.
class SizeSearch {
public:
    using ShapesAt = std::function<std::vector<Shape>(ImageSize)>;

    struct Choice {
        ImageSize size;
        bool followsImage = true; ///< False if the model takes no other.
    };

    /// `fixed` has the extents that are not to change.
    SizeSearch(ShapeTrials& trials, ImageSize fixed, ShapesAt shapesAt)
        : m_trials(trials), m_fixed(fixed), m_shapesAt(std::move(shapesAt)) {}

    /// `wanted` itself if none is found, so that the error is about that.
    [[nodiscard]] Choice choose(ImageSize wanted) const;

private:
    /// A size that works, and the axes on which it may grow.
    struct Known {
        ImageSize size;
        bool freeWidth = false;
        bool freeHeight = false;
    };

    [[nodiscard]] bool takes(ImageSize size) const;
    [[nodiscard]] ImageSize withFixed(ImageSize size) const;
    [[nodiscard]] std::optional<Known> findKnown() const;
    [[nodiscard]] const std::optional<Known>& known() const;
    /// The smallest by which the free axes can change.
    [[nodiscard]] int step() const;

    ShapeTrials& m_trials;
    ImageSize m_fixed;
    ShapesAt m_shapesAt;
    mutable std::once_flag m_knownOnce;
    mutable std::optional<Known> m_known;
};

} // namespace lamina
