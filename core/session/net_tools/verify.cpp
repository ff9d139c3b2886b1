#include "core/session/net_tools/verify.h"

#include "core/net/measure/verifier.h"
#include "core/session/net/boards.h"
#include "core/session/net/sample.h"

namespace lamina {

void VerifyJob::run(RunContext& context) try {
    requireRealPlacement(m_settings);
    NetSettings one = m_settings;
    one.batch = 1;
    context.progress.set({"Reading the input"});
    result.set(std::make_shared<Verification>(net::verify(*m_model->source, sampleInputs(*m_model, one),
                                                          {one.placement, one.precision, &context, false, one.kernels},
                                                          m_tolerance, m_against)));
} catch (const Cancelled&) { // The control says so already.
}

} // namespace lamina
