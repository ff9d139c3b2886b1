#pragma once

#include "core/map/field_patch.h"
#include "core/map/field_scale.h"

#include <QVector2D>
#include <QVector3D>

namespace lamina::ui {

/// A block of the Earth for the 3-D view: a sheet of ground and one of water, each with walls down its sides. Its
/// longer side is 1, with x east, y north, and z up from still water.
class ReliefMesh {
public:
    struct Vertex {
        QVector3D position;
        QVector3D normal; ///< Zero on the foot of a wall.
        float present = 1;
    };

    /// The level that is given a good height in the view; zero for a map that is not of levels.
    static double typicalMetres(const FieldScale& scale);

    /// `window` has a pixel for each vertex. `stretch` multiplies the heights that are chosen to suit the view.
    ReliefMesh(const WaveModel& model, const MapWindow& window, const FieldScale& scale, double stretch);

    [[nodiscard]] const MapWindow& window() const { return m_window; }
    [[nodiscard]] QVector2D halfSize() const { return m_halfSize; }
    /// Triangles, for either sheet.
    [[nodiscard]] std::vector<std::uint32_t> indices() const;
    [[nodiscard]] std::vector<Vertex> ground() const;
    /// At the levels of the patches; at rest, if `levels` is false.
    [[nodiscard]] std::vector<Vertex> water(std::span<const FieldPatch> patches, bool levels) const;
    /// On the ground or the still sea; nothing outside the block.
    [[nodiscard]] std::optional<QVector3D> place(wave::LonLat point) const;

    /// How many times higher than true they stand. At a coast, that is near still water, and less away from it.
    [[nodiscard]] double groundExaggeration() const { return m_groundScale * m_sideMetres; }
    [[nodiscard]] double waveExaggeration() const { return m_waveScale * m_sideMetres; }
    [[nodiscard]] bool showsCoast() const { return m_coastMetres > 0; }

private:
    [[nodiscard]] float squeezed(float metres) const;
    [[nodiscard]] QVector3D position(double x, double y, float z) const;
    [[nodiscard]] std::vector<Vertex> sheet(const std::vector<float>& heights, const std::vector<float>& feet) const;

    MapWindow m_window;
    QVector2D m_halfSize;
    double m_sideMetres = 0;
    float m_groundScale = 0;
    float m_waveScale = 0;
    float m_coastMetres = 0;     ///< The heights that matter, at a coast; otherwise zero.
    std::vector<float> m_ground; ///< z.
};

} // namespace lamina::ui
