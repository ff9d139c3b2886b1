#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

namespace lamina::io {

/// Called at least once a second. The total is 0 while unknown. Returning false cancels the download.
using DownloadProgress = std::function<bool(std::int64_t doneBytes, std::int64_t totalBytes)>;

/// Writes the answer to `file` if its HTTP status, which is returned, is 200. The status is 0 if it was cancelled.
/// Follows redirects, keeping the bearer token, if any, from other hosts. Trusts the certificate authorities that
/// `SSL_CERT_FILE`, `SSL_CERT_DIR`, `CURL_CA_BUNDLE` and `REQUESTS_CA_BUNDLE` name. Throws RunError if no whole answer
/// comes.
long download(const std::string& url, const std::string& token, const std::filesystem::path& file,
              const DownloadProgress& progress);

/// With percent signs for all but letters, digits, slashes and `-._~`.
std::string urlPath(std::string_view path);

} // namespace lamina::io
