#include "core/net/lowering/operator.h"

#include <limits>

namespace lamina::net {
namespace {

constexpr float largest = std::numeric_limits<float>::max();

struct UnaryRule {
    const char* op;
    Activation defaults;
    const char* alphaName = "";
    const char* betaName = "";
};

const UnaryRule unaryRules[] = {
    {"Abs", {FnAbs}},
    {"Atan", {FnAtan}},
    {"Ceil", {FnCeil}},
    {"Celu", {FnCelu, 1}, "alpha"},
    {"Cos", {FnCos}},
    {"Elu", {FnElu, 1}, "alpha"},
    {"Erf", {FnErf}},
    {"Exp", {FnExp}},
    {"Expm1", {FnExpm1}},
    {"Floor", {FnFloor}},
    {"HardSigmoid", {FnHardSigmoid, 0.2f, 0.5f}, "alpha", "beta"},
    {"HardSwish", {FnHardSwish}},
    {"LeakyRelu", {FnLeakyRelu, 0.01f}, "alpha"},
    {"Log", {FnLog}},
    {"Log1p", {FnLog1p}},
    {"Mish", {FnMish}},
    {"Neg", {FnLinear, -1}},
    {"Not", {FnIsZero}},
    {"Reciprocal", {FnReciprocal}},
    {"Relu", {FnRelu}},
    {"Round", {FnRound}},
    {"Selu", {FnSelu, 1.67326319f, 1.05070102f}, "alpha", "gamma"},
    {"Shrink", {FnShrink, 0.5f, 0}, "lambd", "bias"},
    {"Sigmoid", {FnSigmoid}},
    {"Sign", {FnSign}},
    {"Sin", {FnSin}},
    {"Softplus", {FnSoftplus}},
    {"Softsign", {FnSoftsign}},
    {"Sqrt", {FnSqrt}},
    {"Tanh", {FnTanh}},
    {"ThresholdedRelu", {FnThreshold, 1}, "alpha"},
};

/// Before opset 7, the second operand is aligned at `axis` instead of at the end.
ValueId secondOperand(Call& call) {
    if (call.opset >= 7 || !call.has("axis"))
        return call.input(1);
    Shape shape = call.shape(1);
    const std::size_t rank = call.shape(0).size();
    shape.resize(rank - resolveAxis(call.integer("axis", 0), rank), 1);
    return call.b.reshape(call.input(1), shape);
}

ValueId arithmetic(Call& call, Combine how) {
    Builder& b = call.b;
    const ValueId x = call.input(0);
    const ValueId y = secondOperand(call);
    if (!isFloat(b.type(x)) && isFloat(b.type(y))) // A power.
        return b.cast(b.combine(how, {x, y}, {}, ElementType::Int64), b.type(x));
    return b.combine(how, {x, y});
}

ValueId accumulate(Call& call, Combine how) {
    ValueId result = call.input(0);
    for (std::size_t i = 1; i < call.inputCount(); ++i)
        result = call.b.combine(how, {result, call.input(i)});
    return result;
}

Outputs power(Call& call) {
    Builder& b = call.b;
    if (b.isConstant(call.input(1)) && b.floatsOf(call.input(1)) == std::vector{2.f} &&
        b.rank(call.input(1)) <= b.rank(call.input(0)))
        return {b.apply({FnSquare}, call.input(0))};
    return {arithmetic(call, CombinePow)};
}

Outputs clip(Call& call) {
    Builder& b = call.b;
    ValueId x = call.input(0);
    const auto isKnown = [&](std::size_t bound) { return !call.hasInput(bound) || b.isConstant(call.input(bound)); };
    if (!isWide(b.type(x)) && isKnown(1) && isKnown(2))
        return {
            b.combine(TakeFirst, {x},
                      {FnClip, call.scalar(1, call.real("min", -largest)), call.scalar(2, call.real("max", largest))})};
    if (call.has("min") || call.has("max"))
        throw Unsupported("of integers by its attributes");
    for (const std::size_t bound : {1, 2})
        if (call.hasInput(bound))
            x = b.combine(bound == 1 ? CombineMax : CombineMin, {x, b.reshape(call.input(bound), {})});
    return {x};
}

Outputs isInfinite(Call& call) {
    Builder& b = call.b;
    const auto is = [&](const char* attribute, float infinity) {
        const ValueId sought = b.scalar(call.integer(attribute, 1) ? infinity : NAN);
        return b.combine(CombineEqual, {call.input(0), sought}, {}, ElementType::Bool);
    };
    return {b.combine(CombineMax, {is("detect_positive", INFINITY), is("detect_negative", -INFINITY)})};
}

Outputs swish(Call& call, float alpha) {
    if (alpha == 1)
        return {call.b.apply({FnSilu}, call.input(0))};
    const ValueId gate = call.b.combine(CombineMul, {call.input(0), call.b.scalar(alpha)}, {FnSigmoid});
    return {call.b.combine(CombineMul, {call.input(0), gate})};
}

/// What ONNX Runtime's optimiser writes for transformers.
void addFusedActivations(Operators& table) {
    for (const auto& [op, function] : {std::pair{"Gelu", FnGelu}, {"BiasGelu", FnGelu}, {"FastGelu", FnGeluTanh}})
        table[std::string("com.microsoft.") + op] = [function = function](Call& call) {
            const ValueId x =
                call.hasInput(1) ? call.b.combine(CombineAdd, {call.input(0), call.input(1)}) : call.input(0);
            return Outputs{call.b.apply({function}, x)};
        };
    table["com.microsoft.QuickGelu"] = [](Call& call) { return swish(call, call.real("alpha", 1.702f)); };
    table["com.microsoft.BiasAdd"] = [](Call& call) { return Outputs{accumulate(call, CombineAdd)}; };
}

Outputs prelu(Call& call) {
    ValueId slope = call.input(1);
    if (call.opset < 7 && call.b.rank(slope) == 1 && call.shape(0).size() > 1)
        slope = call.b.alongAxis(slope, 1, call.shape(0).size());
    return {call.b.combine(CombinePRelu, {call.input(0), slope})};
}

/// A cast that changes nothing is still a layer with an output of its own.
Outputs cast(Builder& b, ValueId x, ElementType to) {
    return {b.type(x) == to ? b.reshape(x, b.shape(x)) : b.cast(x, to)};
}

Outputs dropout(Call& call) {
    if (call.scalar(2, 0) != 0 && call.scalar(1, 0.5f) != 0)
        throw Unsupported("in training mode");
    if (call.node.outputs.size() == 1)
        return {call.input(0)};
    return {call.input(0), call.b.combine(CombineUnequal, {call.input(0), call.b.scalar(NAN)}, {}, ElementType::Bool)};
}

void addArithmetic(Operators& table) {
    for (const auto& [op, how] :
         {std::pair{"Add", CombineAdd}, {"Sub", CombineSub}, {"Mul", CombineMul}, {"Div", CombineDiv}})
        table[op] = [how = how](Call& call) { return Outputs{arithmetic(call, how)}; };
    for (const auto& [op, how] : {std::pair{"Sum", CombineAdd}, {"Min", CombineMin}, {"Max", CombineMax}})
        table[op] = [how = how](Call& call) { return Outputs{accumulate(call, how)}; };
    table["Mean"] = [](Call& call) {
        return Outputs{call.b.apply({FnLinear, 1.f / float(call.inputCount())}, accumulate(call, CombineAdd))};
    };
    table["Mod"] = [](Call& call) {
        return Outputs{arithmetic(call, call.integer("fmod", 0) ? CombineFmod : CombineMod)};
    };
    table["Pow"] = power;
    table["PRelu"] = prelu;
}

void addLogic(Operators& table) {
    const std::tuple<const char*, Combine, bool> rules[] = {
        {"And", CombineMin, false},     {"Or", CombineMax, false},
        {"Xor", CombineUnequal, false}, {"Equal", CombineEqual, false},
        {"Less", CombineLess, false},   {"LessOrEqual", CombineLessOrEqual, false},
        {"Greater", CombineLess, true}, {"GreaterOrEqual", CombineLessOrEqual, true}};
    for (const auto& [op, how, swapped] : rules) {
        table[op] = [how = how, swapped = swapped](Call& call) {
            std::vector operands{call.input(0), secondOperand(call)};
            if (swapped)
                std::swap(operands[0], operands[1]);
            return Outputs{call.b.combine(how, operands, {}, ElementType::Bool)};
        };
    }
    table["Where"] = [](Call& call) {
        return Outputs{call.b.combine(CombineSelect, {call.input(0), call.input(1), call.input(2)}, {},
                                      call.b.type(call.input(1)))};
    };
}

} // namespace

void addElementwiseOperators(Operators& table) {
    for (const UnaryRule& rule : unaryRules) {
        table[rule.op] = [&rule](Call& call) {
            const auto [function, alpha, beta] = rule.defaults;
            // These two are there for the very digits that single precision would drop.
            if ((function == FnLog1p || function == FnExpm1) && call.b.type(call.input(0)) == ElementType::Float64)
                throw Unsupported("in double precision");
            return Outputs{call.b.apply({function, call.real(rule.alphaName, alpha), call.real(rule.betaName, beta)},
                                        call.input(0))};
        };
    }
    table["Gelu"] = [](Call& call) {
        return Outputs{call.b.apply({call.text("approximate", "none") == "tanh" ? FnGeluTanh : FnGelu}, call.input(0))};
    };
    table["Swish"] = [](Call& call) { return swish(call, call.real("alpha", 1)); };
    table["IsNaN"] = [](Call& call) {
        return Outputs{call.b.combine(CombineUnequal, {call.input(0), call.input(0)}, {}, ElementType::Bool)};
    };
    table["IsInf"] = isInfinite;
    table["Clip"] = clip;
    table["Cast"] = [](Call& call) { return cast(call.b, call.input(0), ElementType(call.integer("to", 0))); };
    table["CastLike"] = [](Call& call) { return cast(call.b, call.input(0), call.b.type(call.input(1))); };
    table["Dropout"] = dropout;
    table["Identity"] = [](Call& call) { return Outputs{call.input(0)}; };
    addArithmetic(table);
    addLogic(table);
    addFusedActivations(table);
}

} // namespace lamina::net
