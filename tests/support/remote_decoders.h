#pragma once

#include "core/io/image/sent_image.h"
#include "core/net/runtime/crossing.h"
#include "core/remote/compression.h"
#include "core/remote/message.h"
#include "core/remote/numbers.h"
#include "core/session/wave/hosted/messages.h"
#include "core/session/wave/hosted/packed_model.h"

namespace lamina::test {

/// One layer of 8 × 8 cells, and one gauge.
inline WaveModel smallWaveModel() {
    WaveModel model{.scenario = {.layers = {{}}, .gauges = {{}}},
                    .observed = {{}},
                    .groundRises = {{}},
                    .recordReadings = {""},
                    .steps = 10};
    const Grid grid{8, 8, 0, 0, 1, 1};
    const std::vector<float> depths(grid.size(), 100);
    model.layers.push_back(
        {std::make_shared<wave::Relief>(wave::Relief{grid, depths}), std::make_shared<std::vector<float>>(depths)});
    model.setup.layers.push_back(
        {"ocean", std::make_shared<wave::InitialState>(wave::InitialState{grid, Equations::Linear, depths, depths})});
    model.setup.gauges.push_back({.shares = {{{2, 3}, 1}}});
    model.setup.stepSeconds = 1;
    return model;
}

/// What another machine's bytes go through. Each may throw InputError or RunError, and nothing else.
inline const std::vector<std::function<void(const Bytes&)>>& remoteDecoders() {
    static const WaveModel model = smallWaveModel();
    static const std::vector<std::function<void(const Bytes&)>> all{
        [](const Bytes& bytes) {
            std::vector<float> numbers(300);
            remote::decodeNumbers(bytes, numbers);
        },
        [](const Bytes& bytes) { remote::expand(bytes, 1 << 20); },
        [](const Bytes& bytes) { static_cast<void>(Unpacker(bytes).next<net::CrossingMaps>().restored(1 << 20)); },
        [](const Bytes& bytes) { io::ImageReceiver().receive(bytes, std::size_t{3} * 8 * 8, false)->onHost(); },
        [](const Bytes& bytes) { unpackFrame(bytes, model); },
        [](const Bytes& bytes) { requireNewsOf(model, Unpacker(bytes).next<RunNews>()); },
        [](const Bytes& bytes) { Unpacker(bytes).next<net::Model>(); },
        [](const Bytes& bytes) {
            Unpacker packed(bytes);
            readWaveModel(packed);
        }};
    return all;
}

/// A message with a sound part for each of those, as it travels.
inline Bytes soundRemoteMessage() {
    const WaveModel model = smallWaveModel();
    const std::vector<float> numbers(300, 0.5F);
    const auto weights = std::make_shared<Tensor>(Tensor{{2}, {1, 2}});
    std::ostringstream packedModel;
    cereal::BinaryOutputArchive archive(packedModel);
    writeWaveModel(archive, model);
    const std::string text = packedModel.str();
    remote::Message message{
        .parts = {
            remote::encodeNumbers(numbers, LinkFormat::Int8), remote::compress(std::as_bytes(std::span(numbers))),
            pack(net::CrossingMaps::of({{1, 3, 10, 10}, numbers}, 100)),
            pack(io::SentImage{.layout = {.height = 8, .width = 8},
                               .size = {5, 4},
                               .pixels = {5, 4, 1, std::vector<std::uint8_t>(20)}}),
            packFrame({1, {{{WaveField::Surface, model.grid().whole(), 4}, {1, 2, 3, 4}}}}),
            pack(RunNews{
                .costs = {{"cpu"}}, .gauges = {0, 2, {1, 2}}, .warnings = {"Mind"}, .spans = {{"cpu", "Layer"}}}),
            pack(net::Model{.initialisers = {{"w", {.tensor = weights}}},
                            .nodes = {{"a", "If", {}, {}, {{"g", net::Stored{"", std::make_shared<net::Model>()}}}}}}),
            Bytes(std::as_bytes(std::span(text)).begin(), std::as_bytes(std::span(text)).end())}};
    message.answer().add_runs()->add_files()->set_name("gauges.csv");
    Bytes stream;
    remote::writeMessage(
        message, [&](std::span<const std::byte> bytes) { stream.insert(stream.end(), bytes.begin(), bytes.end()); });
    return stream;
}

/// Gives how many of its parts were taken for sound.
inline std::size_t decodeRemoteMessage(std::span<const std::byte> stream) try {
    const remote::Message message = remote::readMessage([&](std::span<std::byte> bytes) {
        if (bytes.size() > stream.size())
            throw remote::LinkLost("It has ended.");
        std::ranges::copy(stream.first(bytes.size()), bytes.begin());
        stream = stream.subspan(bytes.size());
    });
    std::size_t sound = 0;
    for (std::size_t part = 0; part < std::min(message.parts.size(), remoteDecoders().size()); ++part) {
        try {
            remoteDecoders()[part](message.parts[part]);
            ++sound;
        } catch (const InputError&) { // It is not counted.
        } catch (const RunError&) {   // Nor is this.
        }
    }
    return sound;
} catch (const RunError&) {
    return 0;
}

} // namespace lamina::test
