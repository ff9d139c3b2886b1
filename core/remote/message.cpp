#include "core/remote/message.h"

#include "core/run/stopwatch.h"
#include "kernels/api/device.h"
#include "kernels/host/host.h"
#include "protocol_version.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>

namespace lamina::remote {
namespace {

constexpr std::uint32_t mostEnvelopeBytes = 16 << 20;
constexpr std::size_t readBlockBytes = 1 << 20;
/// Up to this size a part has its memory from the start, which spares moving it.
constexpr std::size_t trustedPartBytes = 64 << 20;

Bytes readBlock(const ByteSource& read, std::size_t size) {
    Bytes bytes;
    bytes.reserve(std::min(size, trustedPartBytes));
    while (bytes.size() < size) {
        const std::size_t had = bytes.size();
        bytes.resize(std::min(size, had + readBlockBytes));
        read(std::span(bytes).subspan(had));
    }
    return bytes;
}

/// Counts its own waits, so that a machine that has slept gives the other end its time.
void awaitReady(int descriptor, short event, const std::stop_token& stop, bool endless) {
    constexpr int lookMilliseconds = 100;
    for (int waited = 0; endless || waited < 1000 * Stream::silentSeconds; waited += endless ? 0 : lookMilliseconds) {
        pollfd waiting{descriptor, event, 0};
        if (stop.stop_requested())
            throw LinkLost("It was closed.");
        if (poll(&waiting, 1, lookMilliseconds) > 0)
            return;
    }
    throw LinkLost(fmt::format("It has not answered for {} s.", Stream::silentSeconds));
}

/// A write to a closed pipe must fail, and not end a program that has only linked the library.
class PipeSignalBlock {
public:
    PipeSignalBlock() {
        sigemptyset(&m_pipe);
        sigaddset(&m_pipe, SIGPIPE);
        pthread_sigmask(SIG_BLOCK, &m_pipe, &m_before);
    }
    PipeSignalBlock(const PipeSignalBlock&) = delete;
    ~PipeSignalBlock() {
        const timespec now{};
        sigtimedwait(&m_pipe, nullptr, &now);
        pthread_sigmask(SIG_SETMASK, &m_before, nullptr);
    }

private:
    sigset_t m_pipe{};
    sigset_t m_before{};
};

} // namespace

void requireSound(bool sound, std::string_view what) {
    if (!sound)
        throw RunError(fmt::format("The other machine sent {} that cannot be right.", what));
}

Bytes Message::takePart(std::size_t index) {
    requireSound(index < parts.size(), "a message");
    return std::move(parts[index]);
}

Message readMessage(const ByteSource& read) {
    std::uint32_t size = 0;
    read(std::as_writable_bytes(std::span(&size, 1)));
    requireSound(size <= mostEnvelopeBytes, "a message");
    const Bytes envelope = readBlock(read, size);
    Message message;
    requireSound(message.envelope.ParseFromArray(envelope.data(), static_cast<int>(size)), "a message");
    const Stopwatch clock;
    static const std::uint64_t mostBytes = hostMemoryBytes() / 2;
    for (std::uint64_t room = mostBytes; const std::uint64_t bytes : message.envelope.part_bytes()) {
        requireSound(bytes <= room, "a size");
        room -= bytes;
        message.parts.push_back(readBlock(read, bytes));
    }
    message.receiveSeconds = clock.seconds();
    message.sinceArrival.restart();
    return message;
}

void writeMessage(Message& message, const std::function<void(std::span<const std::byte>)>& write) {
    constexpr std::size_t mostJoinedBytes = 32 << 10; // A small message is one packet.
    message.envelope.clear_part_bytes();
    for (const Bytes& part : message.parts)
        message.envelope.add_part_bytes(part.size());
    const auto size = static_cast<std::uint32_t>(message.envelope.ByteSizeLong());
    Bytes joined = pack(size);
    joined.resize(sizeof(size) + size);
    message.envelope.SerializeToArray(joined.data() + sizeof(size), static_cast<int>(size));
    for (const Bytes& part : message.parts) {
        if (joined.size() + part.size() <= mostJoinedBytes) {
            joined.insert(joined.end(), part.begin(), part.end());
            continue;
        }
        write(std::exchange(joined, {}));
        write(part);
    }
    write(joined);
}

Stream::Stream(int in, int out) : m_in(in), m_out(out) {
    for (const int descriptor : {in, out}) {
        fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK);
        fcntl(descriptor, F_SETPIPE_SZ, readBlockBytes);
    }
}

Stream::~Stream() {
    close(m_in);
    if (m_out != m_in)
        close(m_out);
}

Message Stream::receive(const std::stop_token& stop) const {
    return readMessage([&](std::span<std::byte> bytes) {
        while (!bytes.empty()) {
            if (const ssize_t count = read(m_in, bytes.data(), bytes.size()); count > 0)
                bytes = bytes.subspan(count);
            else if (count < 0 && (errno == EAGAIN || errno == EINTR))
                awaitReady(m_in, POLLIN, stop, false);
            else
                throw LinkLost("It has ended.");
        }
    });
}

void Stream::send(Message& message, const std::stop_token& stop) const {
    const PipeSignalBlock block;
    writeMessage(message, [&](std::span<const std::byte> bytes) {
        while (!bytes.empty()) {
            if (const ssize_t count = write(m_out, bytes.data(), bytes.size()); count > 0)
                bytes = bytes.subspan(count);
            else if (errno == EAGAIN || errno == EINTR)
                awaitReady(m_out, POLLOUT, stop, stop.stop_possible());
            else
                throw LinkLost("It has ended.");
        }
    });
}

Message hello() {
    Message message;
    message.envelope.mutable_hello()->set_version(LAMINA_PROTOCOL_RELEASE);
    message.envelope.mutable_hello()->set_protocol(LAMINA_PROTOCOL);
    return message;
}

void requireSameVersion(const wire::Hello& other, const std::string& whose) {
    if (other.version() != LAMINA_PROTOCOL_RELEASE || other.protocol() != LAMINA_PROTOCOL)
        throw RunError(fmt::format("{} has Lamina {:.20} (protocol {:.20}), and this machine has {} (protocol {}). "
                                   "Install the same version on both.",
                                   whose, other.version(), other.protocol(), LAMINA_PROTOCOL_RELEASE, LAMINA_PROTOCOL));
}

wire::Failure toFailure(const std::exception& error) {
    wire::Failure failure;
    failure.set_kind(dynamic_cast<const InputError*>(&error)          ? wire::Failure::INPUT
                     : dynamic_cast<const OutOfDeviceMemory*>(&error) ? wire::Failure::DEVICE_MEMORY
                                                                      : wire::Failure::RUN);
    failure.set_text(dynamic_cast<const std::bad_alloc*>(&error) ? "The computer ran out of memory." : error.what());
    return failure;
}

void throwFailure(const wire::Failure& failure, const std::string& prefix) {
    const std::string text = prefix + failure.text();
    if (failure.kind() == wire::Failure::INPUT)
        throw InputError(text);
    if (failure.kind() == wire::Failure::DEVICE_MEMORY)
        throw OutOfDeviceMemory(text);
    throw RunError(text);
}

} // namespace lamina::remote
