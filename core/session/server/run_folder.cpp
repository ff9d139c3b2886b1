#include "core/session/server/run_folder.h"

#include "core/io/file/files.h"

namespace lamina::server {

Message RunRecord::answer(const wire::WatchRun& watch) const {
    constexpr std::size_t mostLevels = 16 << 10; // So that frames go on while a new watcher catches up.
    RunNews part{news.costs, news.measured};
    const auto rows = static_cast<std::uint64_t>(news.gauges.steps);
    if (const std::uint64_t first = watch.gauge_rows_had(); first < rows) {
        const std::size_t gauges = news.gauges.metres.size() / rows;
        const std::size_t count =
            std::min<std::uint64_t>(rows - first, mostLevels / std::max<std::size_t>(gauges, 1) + 1);
        const auto levels = std::span(news.gauges.metres).subspan(first * gauges, count * gauges);
        part.gauges = {static_cast<int>(first), static_cast<int>(count), {levels.begin(), levels.end()}};
        part.hasMoreGauges = first + count < rows;
    }
    for (std::uint64_t warning = watch.warnings_had(); warning < news.warnings.size(); ++warning)
        part.warnings.push_back(news.warnings[warning]);
    if (watch.spans_had() < news.spansHad)
        part.spans = news.spans;
    part.spansHad = news.spansHad;
    part.clockSeconds = news.clockSeconds;
    part.summary = news.summary;
    Message reply{.parts = {pack(part)}};
    *reply.answer().add_runs() = state;
    return reply;
}

void RunRecord::write(const std::filesystem::path& file) const {
    const Bytes bytes = pack(state.SerializeAsString(), remote::hello().envelope.hello().protocol(), news);
    io::writeFile(file, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

std::optional<RunRecord> RunRecord::read(const std::filesystem::path& file) try {
    const std::string content = io::readFile(file);
    const auto bytes = std::as_bytes(std::span(content));
    Unpacker packed({bytes.begin(), bytes.end()});
    RunRecord record;
    if (!record.state.ParseFromString(packed.next<std::string>()))
        return std::nullopt;
    if (packed.next<std::string>() == remote::hello().envelope.hello().protocol())
        packed.read(record.news);
    return record;
} catch (const std::runtime_error&) {
    return std::nullopt;
}

} // namespace lamina::server
