#include "core/session/net_tools/quantise.h"

#include "core/io/file/output_file.h"
#include "core/io/file/pending_file.h"
#include "core/io/net/onnx_writer.h"
#include "core/io/net/preprocessing_text.h"
#include "core/net/export/quantiser.h"
#include "core/session/net/items.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

namespace lamina {

void QuantiseJob::run(RunContext& context) try {
    io::requireNotInput(m_file, {&m_model->file, 1});
    io::requireWritable(m_file);
    std::optional<net::Quantiser> quantiser;
    ItemReader reader(*m_model, m_settings);
    while (std::optional<NetItem> item = reader.next()) {
        if (context.control.await() == RunControl::Permit::Stop)
            return;
        if (!item->result.error.empty()) {
            context.warnings.push(item->result.error);
            continue;
        }
        if (!quantiser)
            quantiser.emplace(*m_model->source, item->inputs, m_fixedPoint, &context);
        quantiser->observe(std::move(item->inputs));
        context.progress.set({fmt::format("Calibrating on input {}", ++itemsSeen), item->fraction});
    }
    if (!quantiser)
        throw InputError("None of the inputs could be read.");
    net::Model model = quantiser->finish();
    io::storeNotes({m_settings.preprocessing, m_settings.labels, m_model->notes}, model.metadata);
    io::writeOnnx(model, m_file);
    layersQuantised = quantiser->layerCount();
} catch (const Cancelled&) { // The control says so already.
}

} // namespace lamina
