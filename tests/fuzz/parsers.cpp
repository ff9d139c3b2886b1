// One libFuzzer program for all parsers; LAMINA_FUZZ names the one to run. Each may throw InputError, and nothing else.

#include "core/io/comcot/project.h"
#include "core/io/faults/catalogue.h"
#include "core/io/faults/reader.h"
#include "core/io/file/packed_file.h"
#include "core/io/gauges/list.h"
#include "core/io/grid/moving_floor.h"
#include "core/io/grid/reader.h"
#include "core/io/image/image.h"
#include "core/io/net/hub_files.h"
#include "core/io/net/labels.h"
#include "core/io/net/npy.h"
#include "core/io/net/onnx_reader.h"
#include "core/io/net/pipecnn.h"
#include "core/io/net/plan_file.h"
#include "core/io/net/profile_file.h"
#include "core/io/net/timm_resnet.h"
#include "core/io/records/reader.h"
#include "core/io/results/checkpoint_file.h"
#include "core/io/scenario/ensemble_file.h"
#include "core/io/scenario/file.h"
#include "core/io/text/toml_comments.h"
#include "core/plan/budgets.h"
#include "core/plan/kernel_pins.h"
#include "core/session/ensemble/report.h"
#include "core/session/net/boards.h"
#include "core/session/scenario/files.h"
#include "core/session/wave/stored_run.h"
#include "kernels/api/error.h"
#include "kernels/host/free_memory.h"
#include "tests/support/remote_decoders.h"

#include <cstdlib>
#include <fstream>

namespace lamina {
namespace {

using Files = std::vector<std::filesystem::path>;

/// In an input, it parts the files of a parser that reads several.
constexpr std::string_view nextFile = "\n<next file>\n";

struct Parser {
    Files files; ///< In the working folder, where `run` has put any others that it needs.
    std::function<void(const Files&)> parse;
};

void attempt(const std::function<void()>& read) try { read(); } catch (const InputError&) {
    return;
}

std::string textOf(const std::filesystem::path& file) {
    std::ifstream stream(file, std::ios::binary);
    return {std::istreambuf_iterator<char>(stream), {}};
}

/// An empty input stands for a sound message, which is left in a file for `run` to start from.
void parseMessage(const Files& files) {
    const std::string text = textOf(files[0]);
    if (const Bytes sound = text.empty() ? test::soundRemoteMessage() : Bytes(); !sound.empty())
        std::ofstream("corpus/sound", std::ios::binary)
            .write(reinterpret_cast<const char*>(sound.data()), std::ssize(sound));
    test::decodeRemoteMessage(std::as_bytes(std::span(text)));
}

void parseModel(const Files& files) {
    attempt([&] { io::readOnnxTensor(files[0]); });
    openModel(files[0]);
}

void parseHub(const Files& files) {
    attempt([&] { io::parseHubConfig(textOf(files[0])); });
    attempt([&] { io::parseHubListing(textOf(files[0])); });
    attempt([&] { io::transformersRecipe(textOf(files[1]), ""); });
    io::buildTimmResNet(io::parseSafetensors(textOf(files[2])));
}

void parsePlan(const Files& files) {
    constexpr std::size_t layers = 12;
    const io::PlanFile plan = io::readPlan(files[0]);
    attempt([&] { parsePlacement(plan.placeRules, layers); });
    attempt([&] { parseLayerRanges(plan.pinnedLayers, layers); });
    attempt([&] { parseBudgets(plan.budgets); });
    attempt([&] { parseKernelPins(plan.kernels, layers); });
    parseBoards(plan.boards);
}

void parseEnsemble(const Files& files) {
    attempt([&] { io::readEnsemble(files[0]); });
    std::vector<std::string> notes;
    io::readSourceCatalogue(files[1], notes);
}

/// Whatever comments it takes over, the file that is saved must still be TOML.
void parseComments(const Files& files) {
    const std::string saved =
        "format = 1\nmodel = 'a'\n\n[source]\nfaults = 'a'\n\n[[layer]]\nname = \"ocean\"\nextent = [\n1,\n]\n";
    std::filesystem::remove("saved.toml");
    std::ofstream("saved.toml") << io::withCommentsOf(files[0], saved);
    if (!io::namesModel("saved.toml"))
        std::abort();
}

void parseGrid(const Files& files) {
    waveFileKind(files[0]);
    attempt([&] { io::readMovingFloor(files[0]); });
    // Binary grids are GDAL's to parse.
    if (textOf(files[0]).find('\0') != std::string::npos)
        return;
    const Grid layer{8, 6, 0, 0, 1, 1};
    attempt([&] { io::readValues(files[0], {layer}); });
    io::summariseGrid({files[0]});
}

void parseImage(const Files& files) {
    for (io::FrameReader frames(files[0]); frames.advance();)
        attempt([&] { static_cast<void>(frames.decode()); });
}

void parseCheckpoint(const Files& files) {
    static_cast<void>(io::readPackedFile(files[0], "Lamina ensemble checkpoint 1\n", 9,
                                         [](std::size_t, std::string_view) { return true; }));
    io::readCheckpoint(files[0]);
}

void parseRun(const Files& /*files*/) {
    const StoredRun run = openStoredRun(".");
    for (const io::ReplayRecord& record : run.archive.frames())
        static_cast<void>(run.archive.frame(record));
}

const std::map<std::string, Parser> parsers{
    {"onnx", {{"model.onnx"}, parseModel}},
    {"npy", {{"a.npy"}, [](const Files& files) { io::readNpy(files[0]); }}},
    {"image", {{"a.png"}, parseImage}},
    {"labels", {{"a.txt"}, [](const Files& files) { io::readLabels(files[0], 3); }}},
    {"hub", {{"config.json", "preprocessor.json", "model.safetensors"}, parseHub}},
    {"pipecnn",
     {{"table.h", "weights.dat"},
      [](const Files& files) { io::readPipeCnn(io::readPipeCnnTables(files[0], {}, {}), files[1], true); }}},
    {"plan", {{"plan.toml"}, parsePlan}},
    {"profile", {{"profile.json"}, [](const Files& files) { io::readProfile(files[0]); }}},
    {"scenario", {{"a.toml"}, [](const Files& files) { io::readScenario(files[0]); }}},
    {"comments", {{"a.toml"}, parseComments}},
    {"ensemble", {{"a.toml", "a.csv"}, parseEnsemble}},
    {"comcot",
     {{"comcot.ctl", "ts_location.dat", "fault_multi.ctl", "landslide.ctl"},
      [](const Files& files) { io::readComcotProject(files[0]); }}},
    {"grid", {{"a.txt"}, parseGrid}},
    {"faults", {{"a.txt"}, [](const Files& files) { io::readFaultModel(files[0]); }}},
    {"gauges", {{"a.txt"}, [](const Files& files) { io::readGaugeList(files[0]); }}},
    {"record", {{"a.txt"}, [](const Files& files) { io::readSeaLevelRecord(files[0], 1'299'822'384); }}},
    {"protocol", {{"a.bin"}, parseMessage}},
    {"checkpoint", {{"checkpoint.bin"}, parseCheckpoint}},
    {"run", {{"run.json", "gauges.csv", "replay.bin"}, parseRun}},
    {"hazard",
     {{"ensemble.json", "members.csv"}, [](const Files&) { static_cast<void>(openStoredEnsemble(".").members()); }}}};

} // namespace

// In place of kernels/host/free_memory.cpp: with little free, any large allocation is one that nothing has checked.
MemoryRoom hostMemoryRoom(const std::filesystem::path& /*root*/) {
    return {64 << 20, 4 << 20};
}

std::string memoryShortage(double bytes) {
    return bytes > static_cast<double>(hostMemoryRoom().freeBytes) ? "needs more memory than is free" : "";
}

void requireMemory(double bytes, const std::string& subject) {
    if (!memoryShortage(bytes).empty())
        throw InputError(subject);
}

void requireMemoryToRun(double bytes, const std::string& subject) {
    requireMemory(bytes, subject);
}

} // namespace lamina

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace lamina;
    static const Parser& parser = parsers.at(std::getenv("LAMINA_FUZZ"));
    std::string_view rest(reinterpret_cast<const char*>(data), size);
    for (const std::filesystem::path& file : parser.files) {
        const std::size_t length = std::min(rest.find(nextFile), rest.size());
        std::filesystem::remove(file); // Truncating it would wait for the disk.
        std::ofstream(file, std::ios::binary) << rest.substr(0, length);
        rest.remove_prefix(std::min(length + nextFile.size(), rest.size()));
    }
    attempt([&] { parser.parse(parser.files); });
    return 0;
}
