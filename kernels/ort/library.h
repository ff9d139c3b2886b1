#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

// The part of ONNX Runtime's C interface that Lamina calls. That is a table of functions which only ever grows, so
// their places in it are all that a program needs to know. Its wheel has no header.
namespace lamina::ort {

struct Status;
struct Environment;
struct Options;
struct RunOptions;
struct Session;
struct Value;
struct TypeInfo;
struct TensorInfo;
struct MemoryInfo;
struct Allocator;

template <int Place, class Signature> struct Function;
template <int Place, class Result, class... Parameters> struct Function<Place, Result(Parameters...)> {
    /// For a function that gives a Status, throws InputError with its message.
    auto operator()(Parameters... arguments) const;
};

// clang-format off
inline constexpr Function<2, const char*(const Status*)> errorMessage;
inline constexpr Function<3, Status*(int severity, const char* name, Environment**)> createEnvironment;
inline constexpr Function<6, Status*(const Environment*)> disableTelemetry;
inline constexpr Function<8, Status*(const Environment*, const void*, std::size_t, const Options*, Session**)> createSession;
inline constexpr Function<9, Status*(Session*, const RunOptions*, const char* const* inputNames, const Value* const*,
                                     std::size_t, const char* const* outputNames, std::size_t, Value**)> run;
inline constexpr Function<10, Status*(Options**)> createOptions;
inline constexpr Function<14, Status*(Options*, const char* filePrefix)> enableProfiling;
inline constexpr Function<23, Status*(Options*, int)> setOptimisationLevel;
inline constexpr Function<24, Status*(Options*, int)> setThreads;
inline constexpr Function<31, Status*(const Session*, std::size_t*)> outputCount;
inline constexpr Function<34, Status*(const Session*, std::size_t, TypeInfo**)> outputType;
inline constexpr Function<39, Status*(RunOptions**)> createRunOptions;
inline constexpr Function<46, Status*(RunOptions*)> setTerminate;
inline constexpr Function<49, Status*(const MemoryInfo*, void*, std::size_t bytes, const std::int64_t* shape,
                                      std::size_t rank, int type, Value**)> createTensor;
inline constexpr Function<51, Status*(Value*, void**)> tensorData;
inline constexpr Function<55, Status*(const TypeInfo*, const TensorInfo**)> asTensorInfo;
inline constexpr Function<60, Status*(const TensorInfo*, int*)> elementType;
inline constexpr Function<61, Status*(const TensorInfo*, std::size_t*)> rank;
inline constexpr Function<62, Status*(const TensorInfo*, std::int64_t*, std::size_t)> extents;
inline constexpr Function<65, Status*(const Value*, TensorInfo**)> tensorInfo;
inline constexpr Function<69, Status*(int allocator, int memory, MemoryInfo**)> createHostMemoryInfo;
inline constexpr Function<76, Status*(Allocator*, void*)> deallocate;
inline constexpr Function<78, Status*(Allocator**)> defaultAllocator;
inline constexpr Function<93, void(Status*)> releaseStatus;
inline constexpr Function<110, Status*(Session*, Allocator*, char** file)> endProfiling;
inline constexpr Function<130, Status*(Options*, const char* key, const char* value)> setEntry;
inline constexpr Function<390, bool(const TensorInfo*)> hasShape;

struct Release {
    void operator()(MemoryInfo* object) const;
    void operator()(Session* object) const;
    void operator()(Value* object) const;
    void operator()(RunOptions* object) const;
    void operator()(TypeInfo* object) const;
    void operator()(TensorInfo* object) const;
    void operator()(Options* object) const;
};
// clang-format on

/// Loads the library, for good, and gives its version. Throws RunError. It comes before all else here.
std::string load();
const Environment* environment();

void* functionAt(int place);
void check(Status* status);

template <int Place, class Result, class... Parameters>
auto Function<Place, Result(Parameters...)>::operator()(Parameters... arguments) const {
    const auto function = reinterpret_cast<Result (*)(Parameters...)>(functionAt(Place));
    if constexpr (std::is_same_v<Result, Status*>)
        check(function(arguments...));
    else
        return function(arguments...);
}

template <class Object> using Handle = std::unique_ptr<Object, Release>;

/// What a function writes to its last parameter.
template <class Result> Result resultOf(const auto& function, auto... arguments) {
    Result result{};
    function(arguments..., &result);
    return result;
}

template <class Object> Handle<Object> make(const auto& function, auto... arguments) {
    return Handle<Object>(resultOf<Object*>(function, arguments...));
}

} // namespace lamina::ort
