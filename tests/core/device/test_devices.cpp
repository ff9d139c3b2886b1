#include "kernels/host/free_memory.h"
#include "tests/support/scratch.h"
#include "tests/support/support.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <unistd.h>

using namespace lamina;

class TestDevices : public QObject, test::Scratch {
    Q_OBJECT
private slots:
    /// It comes first, before any driver has started.
    void noDriverMovesTheEnvironmentUnderOtherThreads() {
        const auto names = [] {
            QStringList found;
            for (char** entry = environ; *entry; ++entry)
                found << QString(*entry).section('=', 0, 0);
            return found;
        };
        const QStringList before = names();
        QVERIFY(!listDevices().empty());
        QCOMPARE(names(), before);
    }

    void eachDeviceWorksOrSaysWhyNot() {
        const test::CliResult result = test::runCli({"devices", "--json"});
        QCOMPARE(result.status, 0);
        QStringList listed;
        for (const auto& entry : QJsonDocument::fromJson(result.out).array()) {
            const QJsonObject device = entry.toObject();
            listed << device["id"].toString();
            QVERIFY(!device["name"].toString().isEmpty());
            QCOMPARE(device["usable"].toBool(), findDevice(listed.last().toStdString()) != nullptr);
            QCOMPARE(device["usable"].toBool(), device["reason"].toString().isEmpty());
        }
        for (const QString& id : test::deviceIds())
            QVERIFY2(listed.contains(id), qPrintable(id));
    }

    void anUnknownDeviceListsTheKnown() {
        VERIFY_CONTAINS(test::inputErrorOf([] { requireDevice("gpu"); }), "ref, cpu");
    }

    void theTightestControlGroupLimitsMemory() {
        const auto put = [&](const std::string& name, const std::string& content) {
            io::makeFolder(path(name).parent_path());
            file(name, content);
        };
        const auto room = [&] {
            const MemoryRoom found = hostMemoryRoom(path(""));
            return std::vector{found.totalBytes, found.freeBytes};
        };
        using Bytes = std::vector<std::uint64_t>;
        put("proc/meminfo", "MemTotal:  100 kB\nMemFree:  1 kB\nMemAvailable:  60 kB\nSwapFree:  10 kB\n");
        QCOMPARE(room(), (Bytes{102'400, 71'680}));

        put("proc/self/cgroup", "0::/job/step\n");
        put("sys/fs/cgroup/job/step/memory.max", "max\n");
        put("sys/fs/cgroup/job/memory.max", "9000\n");
        put("sys/fs/cgroup/job/memory.current", "8000\n");
        put("sys/fs/cgroup/job/memory.stat", "anon 5000\ninactive_file 2000\nactive_file 500\n");
        QCOMPARE(room(), (Bytes{9000, 3500}));

        // The first version, in a container that sees only its own group.
        put("proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/a\n");
        put("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
        put("sys/fs/cgroup/memory/memory.usage_in_bytes", "3000\n");
        put("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 1000\n");
        QCOMPARE(room(), (Bytes{7000, 5000}));
    }

    void badUsageExitsWithTwo() { QCOMPARE(test::runCli({"devices", "--fast"}).status, 2); }
};

LAMINA_SUITE(TestDevices)
#include "test_devices.moc"
