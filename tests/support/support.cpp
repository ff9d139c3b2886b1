#include "tests/support/support.h"

#include "core/session/scenario/files.h"
#include "core/session/scenario/prepare.h"
#include "kernels/api/error.h"
#include "kernels/host/host.h"

#include <QProcess>

#include <cmath>
#include <limits>

std::shared_ptr<const lamina::WaveModel> lamina::openScenario(const std::filesystem::path& file) {
    return prepareWave(openAsScenario(file));
}

namespace lamina::test {

QStringList deviceIds() {
    return {"ref", "cpu", "cuda:0", "opencl:0"};
}

std::filesystem::path sourcePath(const std::filesystem::path& relative) {
    return LAMINA_SOURCE_DIR / relative;
}

std::filesystem::path dataPath(const std::filesystem::path& relative) {
    return qEnvironmentVariable("LAMINA_TEST_DATA", LAMINA_SOURCE_DIR "/../shared/data").toStdString() / relative;
}

double errorOverPeak(std::span<const float> actual, std::span<const float> expected) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    if (actual.size() != expected.size())
        return infinity;
    double error = 0;
    double peak = std::numeric_limits<float>::min();
    for (std::size_t i = 0; i < actual.size(); ++i) {
        const double difference = std::abs(static_cast<double>(actual[i]) - expected[i]);
        if (std::isnan(difference))
            return infinity;
        error = std::max(error, difference);
        peak = std::max<double>(peak, std::abs(expected[i]));
    }
    return error / peak;
}

QString inputErrorOf(const std::function<void()>& action) try {
    action();
    return {};
} catch (const InputError& error) {
    return error.what();
}

QString textOrErrorOf(const std::function<QString()>& action) {
    QString text;
    const QString error = inputErrorOf([&] { text = action(); });
    return text + error;
}

QString runErrorOf(const std::function<void()>& action) try {
    action();
    return {};
} catch (const RunError& error) {
    return error.what();
}

CliResult runCli(const QStringList& arguments) {
    QProcess process;
    process.start(QString::fromStdString(programFolder() / "lamina-cli"), arguments);
    const bool exited = process.waitForFinished(-1) && process.exitStatus() == QProcess::NormalExit;
    return {exited ? process.exitCode() : -1, process.readAllStandardOutput(), process.readAllStandardError()};
}

} // namespace lamina::test

#ifdef __SANITIZE_THREAD__
#include <dlfcn.h>

/// QProcess starts a child that shares its parent's memory, and ThreadSanitizer then takes the parent for the child.
extern "C" int clone(int (*start)(void*), void* stack, int flags, void* argument, ...) noexcept {
    va_list rest;
    va_start(rest, argument);
    int* const descriptor = va_arg(rest, int*);
    va_end(rest);
    const auto next = reinterpret_cast<decltype(&clone)>(dlsym(RTLD_NEXT, "clone"));
    return next(start, stack, flags & ~(CLONE_VM | CLONE_VFORK), argument, descriptor, nullptr, nullptr);
}
#endif
