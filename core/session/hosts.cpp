#include "core/session/hosts.h"

#include "core/device/remote_devices.h"
#include "core/io/file/document_file.h"
#include "core/io/file/files.h"
#include "core/remote/connection.h"

#include <fmt/core.h>

#include <sstream>

namespace lamina {
namespace {

/// The file's other lines, with the user's comments.
std::string hostLinesWithout(const std::string& name) {
    std::string kept;
    std::istringstream lines(exists(remote::hostsFile()) ? io::readFile(remote::hostsFile()) : "");
    for (std::string line; std::getline(lines, line);)
        if (std::string first; !(std::istringstream(line.substr(0, line.find('#'))) >> first) || first != name)
            kept += line + '\n';
    return kept;
}

} // namespace

HostReport examineHost(const std::string& name, bool mayAsk) {
    const std::shared_ptr<remote::Connection> connection = remote::connectionTo(name, mayAsk);
    const HostLink link = connection->measureLink();
    return {devicesOn(name), link};
}

HostReport addHost(const remote::HostEntry& host) {
    host.check();
    const std::vector<remote::HostEntry> added = remote::addedHosts();
    if (const auto known = std::ranges::find(added, host.name, &remote::HostEntry::name);
        known != added.end() && known->program != host.program)
        remote::dropHost(host.name);
    remote::allowHost(host);
    try {
        HostReport report = examineHost(host.name);
        io::makeFolder(remote::hostsFile().parent_path());
        io::saveDocument(remote::hostsFile(),
                         fmt::format("{}{}{}\n", hostLinesWithout(host.name), host.name,
                                     host.program == remote::usualProgram ? "" : ' ' + host.program));
        return report;
    } catch (const std::exception&) {
        remote::dropHost(host.name);
        throw;
    }
}

void removeHost(const std::string& name) {
    if (!remote::isAllowed(name))
        throw InputError(fmt::format("{} is not one of your hosts.", name));
    if (exists(remote::hostsFile()))
        io::saveDocument(remote::hostsFile(), hostLinesWithout(name));
    remote::dropHost(name);
}

} // namespace lamina
