#include "core/io/file/download.h"

#include "core/io/file/files.h"
#include "core/io/file/pending_file.h"
#include "kernels/api/error.h"
#include "kernels/host/owned.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <set>

namespace lamina::io {
namespace {

constexpr long connectSeconds = 30;
constexpr long stallSeconds = 300;

struct DownloadSink {
    PendingFile file;
    std::exception_ptr failure;
};

std::size_t onData(char* data, std::size_t size, std::size_t count, void* sink) try {
    static_cast<DownloadSink*>(sink)->file.append({data, size * count});
    return size * count;
} catch (const std::exception&) {
    static_cast<DownloadSink*>(sink)->failure = std::current_exception();
    return 0;
}

struct Authorities {
    std::string certificates;
    std::string folders;
};

/// The library reads none of these variables, as the curl program and Python do.
Authorities statedAuthorities() {
    Authorities stated;
    std::set<std::string> seen;
    for (const char* variable : {"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"}) {
        const char* path = std::getenv(variable);
        if (!path || !*path || !seen.insert(path).second)
            continue;
        try {
            if (std::error_code error;
                std::string_view(variable).ends_with("DIR") || std::filesystem::is_directory(path, error))
                stated.folders += (stated.folders.empty() ? "" : ":") + std::string(path);
            else
                stated.certificates += readFile(path) + '\n';
        } catch (const InputError& error) {
            throw RunError(fmt::format("{} names no certificates. {}", variable, error.what()));
        }
    }
    return stated;
}

int onProgress(void* progress, curl_off_t total, curl_off_t done, curl_off_t, curl_off_t) {
    return (*static_cast<const DownloadProgress*>(progress))(done, total) ? 0 : 1;
}

} // namespace

long download(const std::string& url, const std::string& token, const std::filesystem::path& file,
              const DownloadProgress& progress) {
    const Owned<CURL*, curl_easy_cleanup> handle(curl_easy_init());
    if (!handle)
        throw RunError("libcurl could not start.");
    DownloadSink sink{PendingFile(file)};
    const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(handle.get(), option, value); };
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "https,http");
    set(CURLOPT_USERAGENT, "Lamina");
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_MAXREDIRS, 10L);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, connectSeconds);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, stallSeconds);
    set(CURLOPT_WRITEFUNCTION, onData);
    set(CURLOPT_WRITEDATA, &sink);
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFOFUNCTION, onProgress);
    set(CURLOPT_XFERINFODATA, &progress);
    if (!token.empty()) {
        set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        set(CURLOPT_XOAUTH2_BEARER, token.c_str());
    }
    Authorities authorities = statedAuthorities();
    curl_blob certificates{authorities.certificates.data(), authorities.certificates.size(), CURL_BLOB_NOCOPY};
    if (!authorities.certificates.empty())
        set(CURLOPT_CAINFO_BLOB, &certificates);
    if (!authorities.folders.empty())
        set(CURLOPT_CAPATH, authorities.folders.c_str());

    const CURLcode code = curl_easy_perform(handle.get());
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return 0;
    if (sink.failure)
        std::rethrow_exception(sink.failure);
    if (code != CURLE_OK)
        throw RunError(fmt::format("Cannot download {}: {}.{}", url, curl_easy_strerror(code),
                                   code == CURLE_PEER_FAILED_VERIFICATION
                                       ? " If a private authority signs its certificate, name that in SSL_CERT_FILE."
                                       : ""));
    long status = 0;
    curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &status);
    if (status == 200) {
        sink.file.close();
        sink.file.commit();
    }
    return status;
}

std::string urlPath(std::string_view path) {
    std::string text;
    for (const unsigned char letter : path)
        text += std::isalnum(letter) || std::string_view("/-._~").find(letter) != std::string_view::npos
                    ? std::string(1, static_cast<char>(letter))
                    : fmt::format("%{:02X}", letter);
    return text;
}

} // namespace lamina::io
