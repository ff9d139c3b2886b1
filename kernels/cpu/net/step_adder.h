#pragma once

#include "kernels/cpu/net/bands.h"
#include "kernels/cpu/net/methods.h"
#include "kernels/cpu/net/sequence.h"

#include <set>

namespace lamina::cpu {

/// Puts a program's steps into a sequence, in their order.
class StepAdder {
public:
    explicit StepAdder(Sequence& sequence, bool mayUseBf16 = false);

    [[nodiscard]] std::vector<Method> methodsOf(const net::Step& step) const {
        return methodsFor(m_program, step, m_mayUseBf16);
    }
    [[nodiscard]] bool mayUseBf16() const { return m_mayUseBf16; }

    /// False, with nothing added, if the library has no fast kernel. Plain takes every step that is not in integers.
    bool add(std::size_t step, const Method& method);

    /// The step that only copies this one's result into a concatenation. Our own kernels save it its work.
    [[nodiscard]] std::optional<std::size_t> copierOf(std::size_t step) const;
    [[nodiscard]] const net::Program& program() const { return m_program; }

    /// How many steps from `first` on can run as Bands: none, two or three.
    [[nodiscard]] std::size_t bandLength(std::size_t first) const;
    std::shared_ptr<const Bands> addBands(std::size_t first, std::size_t count);

private:
    /// A Destination whose addresses are not yet known.
    struct Target {
        Destination to;
        Sequence::BlockId out;
        int offset = 0;
        std::optional<Sequence::BlockId> residual;
    };

    [[nodiscard]] bool feedsOnly(std::size_t step, std::size_t reader) const;
    [[nodiscard]] std::span<const float> filtersOf(const net::Step& step) const;
    Destination ending(const net::Step& step);
    Target targetOf(std::size_t step, bool mayOverwrite);
    void addOwn(const net::Step& first, const Target& target, const auto& kernel);
    void addPlain(std::size_t step);

    Sequence& m_sequence;
    const net::Program& m_program;
    bool m_mayUseBf16;
    std::vector<std::vector<std::size_t>> m_readers; ///< By buffer. An output has one more, past the last step.
    std::set<std::size_t> m_copiesSaved;
};

} // namespace lamina::cpu
