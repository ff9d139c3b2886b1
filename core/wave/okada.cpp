// Equations 25 to 30 of Okada (1985), BSSA 75, 1135-1154, in his symbols, with his rules for the singular lines.

#include "core/wave/okada.h"

#include <cmath>
#include <numbers>

namespace lamina::wave {
namespace {

constexpr double elastic = 0.5; // mu / (lambda + mu).
/// Nearer to vertical than this, the general terms lose more to rounding than the vertical ones are wrong.
constexpr double verticalCosine = 1e-5;

/// The terms of one corner of the rectangle.
class Corner {
public:
    Corner(double xi, double eta, double q, double sinDip, double cosDip)
        : m_xi(xi), m_eta(eta), m_q(q), m_sin(sinDip), m_cos(cosDip), m_r(std::sqrt(xi * xi + eta * eta + q * q)),
          m_yTilde(eta * cosDip + q * sinDip), m_dTilde(eta * sinDip - q * cosDip), m_rd(m_r + m_dTilde) {
        // R + xi and R + eta, in forms that do not cancel.
        const double rXi = xi >= 0 ? m_r + xi : (eta * eta + q * q) / (m_r - xi);
        const double rEta = eta >= 0 ? m_r + eta : (xi * xi + q * q) / (m_r - eta);
        m_qOverRXi = rXi > 0 ? q / (m_r * rXi) : 0;
        m_qOverREta = rEta > 0 ? q / (m_r * rEta) : 0;
        m_logREta = rEta > 0 ? std::log(rEta) : -std::log(m_r - eta);
        m_theta = q != 0 ? std::atan(xi * eta / (q * m_r)) : 0;
        if (cosDip == 0) {
            m_i4 = -elastic * q / m_rd;
            m_i5 = -elastic * xi * sinDip / m_rd;
            return;
        }
        const double x = std::sqrt(xi * xi + q * q);
        m_i4 = elastic / cosDip * (std::log(m_rd) - sinDip * m_logREta);
        if (xi != 0)
            m_i5 = elastic * 2 / cosDip *
                   std::atan((eta * (x + q * cosDip) + x * (m_r + x) * sinDip) / (xi * (m_r + x) * cosDip));
    }

    [[nodiscard]] double z(const OkadaPlane& slip) const {
        return -slip.strikeSlip * ((m_dTilde + m_r * m_sin) * m_qOverREta + m_i4 * m_sin) -
               slip.dipSlip * (m_dTilde * m_qOverRXi + m_sin * m_theta - m_i5 * m_sin * m_cos) +
               slip.opening * (m_yTilde * m_qOverRXi + m_cos * (m_xi * m_qOverREta - m_theta) - m_i5 * m_sin * m_sin);
    }

    [[nodiscard]] double x(const OkadaPlane& slip) const {
        return -slip.strikeSlip * (m_xi * m_qOverREta + m_theta + i1() * m_sin) -
               slip.dipSlip * (m_q / m_r - i3() * m_sin * m_cos) +
               slip.opening * (m_q * m_qOverREta - i3() * m_sin * m_sin);
    }

    [[nodiscard]] double y(const OkadaPlane& slip) const {
        const double i2 = -elastic * m_logREta - i3();
        return -slip.strikeSlip * ((m_yTilde + m_r * m_cos) * m_qOverREta + i2 * m_sin) -
               slip.dipSlip * (m_yTilde * m_qOverRXi + m_cos * m_theta - i1() * m_sin * m_cos) +
               slip.opening * (-m_dTilde * m_qOverRXi - m_sin * (m_xi * m_qOverREta - m_theta) - i1() * m_sin * m_sin);
    }

private:
    [[nodiscard]] double i1() const {
        if (m_cos == 0)
            return -elastic / 2 * m_xi * m_q / (m_rd * m_rd);
        return -elastic * m_xi / (m_cos * m_rd) - m_sin / m_cos * m_i5;
    }

    [[nodiscard]] double i3() const {
        if (m_cos == 0)
            return elastic / 2 * (m_eta / m_rd + m_yTilde * m_q / (m_rd * m_rd) - m_logREta);
        return elastic * (m_yTilde / (m_cos * m_rd) - m_logREta) + m_sin / m_cos * m_i4;
    }

    double m_xi, m_eta, m_q, m_sin, m_cos, m_r, m_yTilde, m_dTilde, m_rd;
    double m_qOverRXi = 0, m_qOverREta = 0, m_logREta = 0, m_theta = 0, m_i4 = 0, m_i5 = 0;
};

/// Calls `add` with each corner and its weight in Chinnery's sum.
template <class Add> void forEachCorner(const OkadaPlane& plane, double x, double y, Add add) {
    const bool vertical = std::abs(plane.cosDip) < verticalCosine;
    const double cosDip = vertical ? 0 : plane.cosDip;
    const double sinDip = vertical ? std::copysign(1.0, plane.sinDip) : plane.sinDip;
    // A plane that breaks the surface is sunk by a hair: its corners would be singular, and its trace two-valued.
    const double depth = std::fmax(plane.depth, plane.width * (sinDip + 1e-6));
    const double p = y * cosDip + depth * sinDip;
    const double q = y * sinDip - depth * cosDip;
    constexpr double weight = 0.5 * std::numbers::inv_pi;
    add(Corner(x, p, q, sinDip, cosDip), weight);
    add(Corner(x, p - plane.width, q, sinDip, cosDip), -weight);
    add(Corner(x - plane.length, p, q, sinDip, cosDip), -weight);
    add(Corner(x - plane.length, p - plane.width, q, sinDip, cosDip), weight);
}

} // namespace

Displacement okadaDisplacement(const OkadaPlane& plane, double x, double y) {
    Displacement sum;
    forEachCorner(plane, x, y, [&](const Corner& corner, double weight) {
        sum.x += weight * corner.x(plane);
        sum.y += weight * corner.y(plane);
        sum.z += weight * corner.z(plane);
    });
    return sum;
}

double okadaUplift(const OkadaPlane& plane, double x, double y) {
    double sum = 0;
    forEachCorner(plane, x, y, [&](const Corner& corner, double weight) { sum += weight * corner.z(plane); });
    return sum;
}

} // namespace lamina::wave
