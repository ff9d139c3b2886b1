#pragma once

#include "core/device/devices.h"
#include "tests/support/suite.h"

#include <QByteArray>
#include <QStringList>
#include <QTest>

#include <filesystem>
#include <functional>
#include <span>

namespace lamina {

struct WaveModel;

/// Read and prepared.
std::shared_ptr<const WaveModel> openScenario(const std::filesystem::path& file);

} // namespace lamina

namespace lamina::test {

/// One device of each back end, present or not, so that an absent one shows as a skip.
QStringList deviceIds();

std::filesystem::path sourcePath(const std::filesystem::path& relative);

/// A path under LAMINA_TEST_DATA.
std::filesystem::path dataPath(const std::filesystem::path& relative = {});

/// The largest difference as a fraction of the largest expected magnitude. Infinite if sizes differ or on a NaN.
double errorOverPeak(std::span<const float> actual, std::span<const float> expected);

/// The message of the InputError that `action` throws; empty if it throws none.
QString inputErrorOf(const std::function<void()>& action);
/// The same, for a RunError.
QString runErrorOf(const std::function<void()>& action);

/// What `action` returns, or else the message of its InputError, so that a row that fails does not end the others.
QString textOrErrorOf(const std::function<QString()>& action);

struct CliResult {
    int status = -1;
    QByteArray out;
    QByteArray err;
};

CliResult runCli(const QStringList& arguments);

} // namespace lamina::test

#define REQUIRE_DEVICE(id)                                                                                             \
    if (!lamina::findDevice(QString(id).toStdString()))                                                                \
    QSKIP("device not present")

/// Skips without the test data, except in CI, where it must be there.
#define REQUIRE_DATA()                                                                                                 \
    if (!std::filesystem::exists(lamina::test::dataPath())) {                                                          \
        QVERIFY2(qEnvironmentVariableIsEmpty("CI"), "CI needs the test data: set LAMINA_TEST_DATA");                   \
        QSKIP("no test data: set LAMINA_TEST_DATA");                                                                   \
    }

#define VERIFY_CONTAINS(text, part)                                                                                    \
    do {                                                                                                               \
        const QString whole = QString().append(text);                                                                  \
        QVERIFY2(whole.contains(part), qPrintable("got: " + whole));                                                   \
    } while (false)
