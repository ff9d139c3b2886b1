#include "core/net/lowering/operator.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>

namespace lamina::net {
namespace {

/// An operand with a letter for each axis. Those of an ellipsis are the digits, counted from the last.
struct Labelled {
    ValueId value;
    std::string labels;

    [[nodiscard]] bool has(char label) const { return labels.find(label) != std::string::npos; }
};

std::string spellEllipsis(std::string term, std::size_t axes) {
    std::string digits;
    for (std::size_t axis = axes; axis-- > 0;)
        digits += char('0' + axis);
    const std::size_t dots = term.find("...");
    return dots == std::string::npos ? term : term.replace(dots, 3, digits);
}

class Contraction {
public:
    explicit Contraction(Builder& builder) : m_b(builder) {}

    void admit(const Labelled& operand) {
        const Shape shape = m_b.shape(operand.value);
        require(operand.labels.size() == shape.size() && !operand.has('.'), "its equation does not suit its inputs");
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            std::int64_t& extent = m_extents.try_emplace(operand.labels[axis], 1).first->second;
            extent = broadcastShapes({extent}, {shape[axis]})[0];
        }
    }

    /// With every axis at its full extent, and the diagonal of those that share a label.
    [[nodiscard]] Labelled simplified(Labelled x) const {
        x.value = m_b.expand(x.value, shapeOf(x.labels));
        for (std::size_t axis = 0; axis < x.labels.size();) {
            const char label = x.labels[axis];
            const std::size_t twin = x.labels.find(label, axis + 1);
            if (twin == std::string::npos) {
                ++axis;
                continue;
            }
            std::vector<std::size_t> order;
            std::string rest;
            for (std::size_t other = 0; other < x.labels.size(); ++other) {
                if (other != axis && other != twin) {
                    order.push_back(other);
                    rest += x.labels[other];
                }
            }
            order.insert(order.end(), {axis, twin});
            const std::int64_t side = m_extents.at(label);
            const ValueId squares = m_b.reshape(m_b.transpose(x.value, order), {count(rest), side * side});
            x = {m_b.reshape(m_b.gather(squares, {{1, indexRange(0, side, side + 1)}}), shapeOf(rest + label)),
                 rest + label};
        }
        return x;
    }

    /// In the order of `labels`, summed over the others.
    [[nodiscard]] ValueId arranged(const Labelled& x, const std::string& labels) const {
        std::string all = labels;
        std::ranges::copy_if(x.labels, std::back_inserter(all),
                             [&](char label) { return labels.find(label) == std::string::npos; });
        require(std::ranges::is_permutation(all, x.labels), "its equation's result does not suit its inputs");
        std::vector<std::size_t> order;
        for (const char label : all)
            order.push_back(x.labels.find(label));
        const ValueId moved = m_b.transpose(x.value, order);
        if (all == labels)
            return moved;
        return m_b.reshape(m_b.reduce(FoldSum, moved, labels.size(), all.size()), shapeOf(labels));
    }

    /// A stack of matrix products, which keeps the labels that are `wanted` later.
    [[nodiscard]] Labelled product(const Labelled& left, const Labelled& right, const std::string& wanted) const {
        std::string stack;
        std::string rows;
        std::string depth;
        std::string columns;
        const auto isWanted = [&](char label) { return wanted.find(label) != std::string::npos; };
        for (const char label : left.labels)
            if (right.has(label) || isWanted(label))
                (!right.has(label) ? rows : isWanted(label) ? stack : depth) += label;
        for (const char label : right.labels)
            if (!left.has(label) && isWanted(label))
                columns += label;
        const auto matrices = [&](const Labelled& x, const std::string& down, const std::string& across) {
            Shape shape{count(down), count(across)};
            if (!stack.empty())
                shape.insert(shape.begin(), count(stack));
            return m_b.reshape(arranged(x, stack + down + across), shape);
        };
        const ValueId a = matrices(left, rows, depth);
        const ValueId b = matrices(right, depth, columns);
        const std::string labels = stack + rows + columns;
        return {m_b.reshape(depth.empty() ? m_b.combine(CombineMul, {a, b}) : lowerMatMul(m_b, a, b), shapeOf(labels)),
                labels};
    }

private:
    [[nodiscard]] Shape shapeOf(const std::string& labels) const {
        Shape shape;
        for (const char label : labels)
            shape.push_back(m_extents.at(label));
        checkShape(shape);
        return shape;
    }
    [[nodiscard]] std::int64_t count(const std::string& labels) const { return elementCount(shapeOf(labels)); }

    Builder& m_b;
    std::map<char, std::int64_t> m_extents;
};

/// Without an arrow, the result has the ellipsis and then the letters that stand once, in order.
std::string impliedResult(const std::string& terms) {
    std::string letters;
    for (const char label : terms)
        if (std::isalpha(static_cast<unsigned char>(label)) && std::ranges::count(terms, label) == 1)
            letters += label;
    std::ranges::sort(letters);
    return "..." + letters;
}

} // namespace

Outputs lowerEinsum(Call& call) {
    Builder& b = call.b;
    std::string equation = call.text("equation", "");
    std::erase(equation, ' ');
    const std::size_t arrow = equation.find("->");
    const std::string terms = equation.substr(0, arrow);
    require(std::cmp_equal(std::ranges::count(terms, ',') + 1, call.inputCount()) &&
                equation.find_first_of("0123456789") == std::string::npos,
            "its equation does not suit its inputs");

    Contraction contraction(b);
    std::vector<Labelled> operands;
    std::size_t ellipsis = 0;
    for (std::size_t start = 0; operands.size() < call.inputCount();) {
        const std::string term = terms.substr(start, terms.find(',', start) - start);
        const ValueId x = b.widened(call.input(operands.size()));
        const std::size_t dotted = std::max(b.rank(x) + 3, term.size()) - term.size();
        ellipsis = std::max(ellipsis, term.find("...") == std::string::npos ? 0 : dotted);
        contraction.admit(operands.emplace_back(Labelled{x, spellEllipsis(term, dotted)}));
        start += term.size() + 1;
    }
    const std::string result =
        spellEllipsis(arrow == std::string::npos ? impliedResult(terms) : equation.substr(arrow + 2), ellipsis);

    Labelled total = contraction.simplified(operands[0]);
    for (std::size_t next = 1; next < operands.size(); ++next) {
        std::string wanted = result;
        for (std::size_t later = next + 1; later < operands.size(); ++later)
            wanted += operands[later].labels;
        total = contraction.product(total, contraction.simplified(operands[next]), wanted);
    }
    return {b.cast(contraction.arranged(total, result), b.type(call.input(0)))};
}

} // namespace lamina::net
