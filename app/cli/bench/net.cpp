#include "app/cli/net/options.h"
#include "core/device/devices.h"
#include "core/plan/pipeline_balance.h"
#include "kernels/api/error.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace lamina::cli {
namespace {

class BenchNet final : public Command {
    std::vector<Option> options() override {
        return m_options.withSizes({m_options.model(),
                                    m_options.sample(),
                                    {"--runs", &m_runs, "How many batches to time; default: two seconds' worth"},
                                    m_options.place(),
                                    m_options.kernels(),
                                    m_options.precision(),
                                    m_options.batch()});
    }

    int run(Report report) override {
        if (m_runs < 0)
            throw InputError("--runs cannot be negative.");
        const NetPlan plan = m_options.open();
        const NetTiming timing = benchmarkModel(*plan.model, plan.settings, m_runs);
        const std::vector<double>& seconds = timing.seconds;
        const double median = (seconds[seconds.size() / 2] + seconds[(seconds.size() - 1) / 2]) / 2;
        const auto largest =
            std::ranges::max_element(timing.inputShapes, {}, [](const Shape& input) { return elementCount(input); });
        const Shape shape = timing.inputShapes.empty() ? Shape() : *largest;
        const std::int64_t batch = shape.size() > 1 ? shape[0] : 1;
        const double period = timing.periodSeconds.value_or(median);
        const double rate = static_cast<double>(batch) / period;
        const std::string_view precision = toString(plan.settings.precision);
        std::string timingCaveat;
        for (const Assignment& assignment : timing.placement)
            for (const std::string& id : assignment.devices)
                timingCaveat = std::max(timingCaveat, requireDevice(id).info().timingCaveat);
        report.json = {{"median_ms", 1e3 * median},
                       {"min_ms", 1e3 * seconds.front()},
                       {"max_ms", 1e3 * seconds.back()},
                       {"period_ms", 1e3 * period},
                       {"runs", seconds.size()},
                       {"batch", batch},
                       {"input_shapes", timing.inputShapes},
                       {"items_per_s", rate},
                       {"precision", precision},
                       {"basis", timingCaveat},
                       {"placement", formatPlacement(timing.placement)}};
        const std::string overlapped =
            timing.periodSeconds ? fmt::format("; with the pipeline full, one every {:.3f} ms", 1e3 * period) : "";
        report.text =
            fmt::format("{} on {}, {}, input {}\n{:.3f} ms a batch (median of {}; {:.3f} to {:.3f}){}, {:.1f} {}\n",
                        plan.model->file.filename().string(), describePlacement(timing.placement), precision,
                        toString(shape), 1e3 * median, seconds.size(), 1e3 * seconds.front(), 1e3 * seconds.back(),
                        overlapped, rate, withCaveat("inputs a second", timingCaveat));
        return 0;
    }

    NetOptions m_options;
    int m_runs = 0;
};

const Registration<BenchNet> benchNetCommand("bench", "net", "Time a model on one batch",
                                             "resnet50.onnx --place cuda:0 --precision fp16 --batch 64");

} // namespace
} // namespace lamina::cli
