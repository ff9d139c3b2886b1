#include "tests/support/support.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

using namespace lamina;

class TestDevices : public QObject {
    Q_OBJECT
private slots:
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

    void badUsageExitsWithTwo() { QCOMPARE(test::runCli({"devices", "--fast"}).status, 2); }
};

QTEST_GUILESS_MAIN(TestDevices)
#include "test_devices.moc"
