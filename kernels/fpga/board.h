#pragma once

#include "kernels/fpga/assembly.h"
#include "kernels/opencl/runtime.h"

#include <atomic>
#include <functional>

namespace lamina::fpga {

struct BoardSetup {
    enum Build {
        Hardware,
        Emulator,
        Buffers, ///< For any OpenCL device: the kernels run in turn, with buffers for channels.
    };

    std::string id;
    Build build = Emulator;
    std::function<cl::Device()> device; ///< Called at first use: the emulator is slow to load.
    std::filesystem::path image;        ///< Compiled offline. Without one, the kernels are built from source.
    Design design;                      ///< An image brings its own.
    int channelDepth = 1024;
    double stallSeconds = 30;
    std::string linkIn; ///< The I/O channels of a build from source.
    std::string linkOut;
    std::string cabledTo; ///< The id of the board at the far end of `linkOut`.
};

/// A stage in a board's memory.
struct Loaded {
    std::vector<Row> rows;
    cl::Buffer table;
    cl::Buffer filters;
    cl::Buffer constants;
    cl::Buffer maps;
    cl::Buffer scratch; ///< The buffer build's channels.
};

/// One board, with a context of its own and a queue for each kernel. Any thread; launches take turns.
/// Driver errors are cl::Error, and a stall is a RunError, after which the board refuses all work.
class Board {
public:
    explicit Board(BoardSetup setup) : m_setup(std::move(setup)) {}

    [[nodiscard]] const BoardSetup& setup() const { return m_setup; }

    /// Programs the board, the first time. Call it before any of the others.
    const Design& start();

    [[nodiscard]] Loaded load(const Assembly& assembly);
    /// For copies to, from and within the board.
    [[nodiscard]] const cl::CommandQueue& copies() const { return m_copies; }
    [[nodiscard]] cl::Buffer allocate(std::size_t bytes);

    /// Runs the rows from `first` up to `end`, and returns how long they took by the device's events.
    double run(const Loaded& stage, std::size_t first, std::size_t end);

    /// Moves all of `map` from the board before this one to `offset` in `maps`, over their cable.
    void receive(Board& sender, const cl::Buffer& map, const cl::Buffer& maps, std::size_t offset, std::size_t bytes);

private:
    struct Unit {
        std::string name;
        cl::Kernel kernel;
        cl::CommandQueue queue;
    };
    struct Launch {
        std::string name;
        cl::Event event;
    };

    [[nodiscard]] cl::Program program(const cl::Device& device);
    [[nodiscard]] Unit unit(const std::string& name);
    void readDesign();
    static Launch launch(const Unit& unit);
    [[nodiscard]] double runInTurn(const Loaded& stage, std::size_t first, std::size_t end);
    void await(const std::vector<Launch>& launches, double expectedSeconds);
    void refuseIfStalled() const;

    BoardSetup m_setup;
    std::optional<opencl::Runtime> m_runtime;
    cl::Program m_program;
    cl::CommandQueue m_copies;
    std::vector<Unit> m_units; ///< The controller, then the pipeline in order.
    Unit m_serialiser;
    Unit m_deserialiser;
    alignas(4096) std::array<std::atomic<int>, 1024> m_status{};
    cl::Buffer m_statusBuffer;
    std::atomic<bool> m_stalled = false;
    std::mutex m_launchMutex;
    std::mutex m_linkMutex; ///< Of the cable that arrives here.
};

} // namespace lamina::fpga
