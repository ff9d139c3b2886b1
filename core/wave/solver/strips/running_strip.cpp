#include "core/wave/solver/strips/running_strip.h"

#include "core/device/devices.h"
#include "core/run/stopwatch.h"

#include <fmt/core.h>

namespace lamina::wave {

RunningStrip::RunningStrip(const Device& device, std::uint64_t takenBytes, StripMessenger& messenger, Unpacker command)
    : m_messenger(messenger) {
    std::string name;
    command.read(name, m_place, m_nests);
    StripSpec strip(command);
    command = Unpacker({});
    strip.spec.halo.exchange = this;
    m_cost.memoryBytes = footprintOf(strip.spec).bytes;
    requireRoom(device.info(), takenBytes, bytes(), fmt::format("A strip of layer \"{}\"", name), "strips");
    m_stage = device.compile(strip.spec);
    const auto coast = coastRingCell();
    for (std::size_t cell = 0; cell < m_place.seam.needed.ringCells(); ++cell)
        m_ring.insert(m_ring.end(), coast.begin(), coast.end());
    reply(m_cost);
}

void RunningStrip::send(Side to, Bytes rows) {
    m_cost.haloBytes += rows.size();
    if (to == Side::South)
        m_messenger.send(m_place.southRank, {Channel::Kind::FromNorth, m_place.layer, m_place.index - 1},
                         std::move(rows));
    else
        m_messenger.send(m_place.northRank, {Channel::Kind::FromSouth, m_place.layer, m_place.index + 1},
                         std::move(rows));
}

Bytes RunningStrip::receive(Side from) {
    const Stopwatch waiting;
    Bytes rows = from == Side::South
                     ? m_messenger.receive(m_place.southRank, {Channel::Kind::FromSouth, m_place.layer, m_place.index})
                     : m_messenger.receive(m_place.northRank, {Channel::Kind::FromNorth, m_place.layer, m_place.index});
    m_cost.waitSeconds += waiting.seconds();
    return rows;
}

void RunningStrip::execute(StripCommand command, Unpacker& details) {
    if (command >= StripCommand::Read)
        return inspect(command, details);
    const Stopwatch watch;
    const double waited = m_cost.waitSeconds;
    step(command, details);
    m_cost.computeSeconds += watch.seconds() - (m_cost.waitSeconds - waited);
}

void RunningStrip::offerSeams() {
    std::vector<std::vector<float>> offers;
    for (int nest = 0; nest < std::ssize(m_nests); ++nest) {
        m_stage->offerSeam(nest, m_message);
        offers.push_back(m_nests[nest].owned.take(m_message));
    }
    reply(offers);
}

void RunningStrip::step(StripCommand command, Unpacker& details) {
    switch (command) {
    case StripCommand::Expect: return m_stage->expect(details.next<int>());
    case StripCommand::Advance: return m_stage->advance(details.next<int>());
    case StripCommand::Push: {
        Push push;
        details.read(push.load, push.values, push.scale, push.beyond);
        return m_stage->push(push);
    }
    case StripCommand::TakeSamples:
        m_message.resize(details.next<std::size_t>());
        m_stage->takeSamples(m_message);
        return reply(m_message, m_cost);
    case StripCommand::OfferSeams: return offerSeams();
    case StripCommand::AcceptSeam:
        m_place.seam.needed.put(details.next<std::vector<float>>(), m_ring);
        return m_stage->acceptSeam(m_ring);
    case StripCommand::AnswerSeam: m_stage->answerSeam(m_message); return reply(m_place.seam.owned.take(m_message));
    case StripCommand::CloseSeam: {
        const int nest = details.next<int>();
        m_message.assign(m_nests[nest].needed.ringCells() * replyFloats, 0);
        m_nests[nest].needed.put(details.next<std::vector<float>>(), m_message);
        return m_stage->closeSeam(nest, m_message);
    }
    case StripCommand::CheckDivergence: return m_stage->checkDivergence(details.next<float>());
    default: return reply(m_stage->findDivergence());
    }
}

void RunningStrip::inspect(StripCommand command, Unpacker& details) {
    switch (command) {
    case StripCommand::Read: {
        const auto view = details.next<WaveView>();
        std::vector<float> values(view.size());
        m_stage->read(view, values);
        return reply(values);
    }
    case StripCommand::Volume: return reply(m_stage->volume());
    case StripCommand::Save: return reply(m_stage->save());
    default: {
        const auto step = details.next<std::int64_t>();
        return m_stage->restore(step, details.next<std::vector<float>>());
    }
    }
}

} // namespace lamina::wave
