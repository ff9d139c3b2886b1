#include "core/session/scenario/setup_checksum.h"

#include "core/io/file/files.h"
#include "core/session/checksum.h"
#include "core/session/scenario/format_1.h"

#include <fmt/format.h>

#include <map>
#include <ranges>

namespace lamina {

using namespace wave;

std::string givenKeys(Scenario scenario, const KeyCounter& count) {
    std::set<std::string> lines;
    forEachTable(scenario, [&](const std::string& table, const Keys& keys) {
        for (const Key& key : keys)
            if (key.applies && key.changesResults && !key.isDefault)
                if (const std::optional<std::string> value = count(table, key))
                    lines.insert(fmt::format("{}.{} = {}\n", table, key.name, *value));
    });
    return fmt::format("{}", fmt::join(lines, ""));
}

std::uint64_t setupChecksum(const WaveModel& model) {
    if (model.knownChecksum)
        return *model.knownChecksum;
    if (model.isFormat1)
        return format1::setupChecksum(model);
    const Source& source = model.scenario.source;
    Crc crc;
    crc.add(givenKeys(model.scenario, [](const std::string&, const Key& key) {
        const auto* file = std::get_if<std::filesystem::path>(&key.value);
        return !file ? plainText(key.value) : key.isCountedAsRead ? "" : checksum(io::readFile(*file));
    }));
    for (Fault fault : std::span(model.faults).subspan(source.faults.size())) {
        std::map<std::string_view, float> numbers; // As floats, since another machine's sines may differ in a last bit.
        for (const Key& key : keysOf(fault, model.scenario))
            if (const double* number = std::get_if<double>(&key.value); !key.isDefault)
                numbers[key.name] = number ? static_cast<float>(*number) : 0;
        crc.add(fmt::format("{}", fmt::join(numbers | std::views::keys, " ")));
        for (const float number : numbers | std::views::values)
            crc.numbers({number});
    }
    if (source.waveMaker && !source.waveMaker->series.empty()) {
        crc.add(model.setup.maker->seconds);
        crc.add(model.setup.maker->metres);
    }
    if (!source.pressureFrames.empty())
        crc.numbers({1.0 * model.pressureChecksum});
    for (const TermChoice& choice : model.physics)
        crc.add(choice.on ? choice.key + choice.layer : "");
    crc.numbers({model.setup.stepSeconds, 1.0 * model.steps, 1.0 * model.snapshotSteps});
    for (std::size_t index = 0; index < model.layers.size(); ++index) {
        const Grid& grid = model.grid(index);
        crc.numbers({grid.west, grid.south, grid.cellLon, grid.cellLat, 1.0 * grid.nx,
                     1.0 * model.setup.layers[index].substeps, 1.0 * model.layers[index].upliftChecksum});
        crc.add(model.layers[index].relief->elevation);
        if (!model.scenario.layers[index].manningGrid.empty())
            crc.add(model.setup.layers[index].manning);
        if (!model.setup.layers[index].crests.empty())
            crc.add(model.setup.layers[index].crests);
    }
    for (const std::vector<Outline>& outlines : model.outlines)
        for (const Outline& outline : outlines)
            for (const std::vector<LonLat>& ring : outline)
                for (const LonLat corner : ring) // As floats, since they may have been reprojected.
                    crc.numbers({static_cast<float>(corner.lon), static_cast<float>(corner.lat)});
    return std::uint64_t{checksumVersion - 1} << 32 | crc.value();
}

std::shared_ptr<const WaveModel> modelWithChecksum(std::shared_ptr<const WaveModel> model, std::uint64_t checksum) {
    if (checksum >> 32 == 0)
        return format1::modelWithChecksum(std::move(model), checksum);
    return setupChecksum(*model) == checksum ? model : nullptr;
}

} // namespace lamina
