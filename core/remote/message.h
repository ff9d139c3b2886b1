#pragma once

#include "core/cluster/packing.h"
#include "core/run/stopwatch.h"
#include "protocol.pb.h"

#include <functional>
#include <stop_token>

namespace lamina::remote {

/// What a server prints before its first message. A login script may have printed anything before that.
inline constexpr std::string_view greeting = "\nLamina serves here.\n";

struct Message {
    wire::Envelope envelope;
    std::vector<Bytes> parts;
    double receiveSeconds = 0; ///< That its parts took to arrive.
    Stopwatch sinceArrival;

    [[nodiscard]] const wire::Request& request() const { return envelope.request(); }
    [[nodiscard]] wire::Request& ask() { return *envelope.mutable_request(); }
    [[nodiscard]] const wire::Reply& reply() const { return envelope.reply(); }
    [[nodiscard]] wire::Reply& answer() { return *envelope.mutable_reply(); }
    /// Moves it out. Throws RunError if there is none such.
    [[nodiscard]] Bytes takePart(std::size_t index);
    template <class Value> [[nodiscard]] Value unpack(std::size_t index) {
        return Unpacker(takePart(index)).next<Value>();
    }
};

/// The other end has closed, or has fallen silent.
class LinkLost : public RunError {
public:
    using RunError::RunError;
};

/// Throws RunError, for what has arrived and cannot be right.
void requireSound(bool sound, std::string_view what);

/// Fills the bytes, or throws LinkLost.
using ByteSource = std::function<void(std::span<std::byte>)>;
/// Takes memory only for bytes that have come. Throws RunError.
Message readMessage(const ByteSource& read);
void writeMessage(Message& message, const std::function<void(std::span<const std::byte>)>& write);

/// One end of a pair of pipes, or of a socket, which it closes. Calls throw LinkLost, also when asked to stop.
class Stream {
public:
    /// After so long without a byte, the other end counts as gone.
    static constexpr int silentSeconds = 10;

    Stream(int in, int out);
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    ~Stream();

    [[nodiscard]] int input() const { return m_in; }
    [[nodiscard]] Message receive(const std::stop_token& stop = {}) const;
    /// It waits as long as the other end does, unless it cannot be asked to stop.
    void send(Message& message, const std::stop_token& stop = {}) const;

private:
    int m_in;
    int m_out;
};

/// This build's.
Message hello();
/// Throws RunError, naming both versions, unless they fit.
void requireSameVersion(const wire::Hello& other, const std::string& whose);

wire::Failure toFailure(const std::exception& error);
/// As the kind of error that it was, with `prefix` before its text.
[[noreturn]] void throwFailure(const wire::Failure& failure, const std::string& prefix);

} // namespace lamina::remote
