#include "core/io/grid/libraries.h"

#include <H5Epublic.h>
#include <cpl_error.h>
#include <cpl_http.h>
#include <cpl_string.h>
#include <cpl_vsi_virtual.h>
#include <gdal.h>
#include <gdal_frmts.h>
#include <netcdf.h>
#include <ogr_srs_api.h>

#include <algorithm>
#include <vector>

namespace lamina::io {
namespace {

std::mutex libraryMutex;

/// Even a plain grid can name another file, in a side-car, and GDAL would look for that on a server if its name says
/// so.
void cutOffNetwork() {
    static CPLStringList prefixes(VSIGetFileSystemsPrefixes()); // GDAL goes on pointing at them.
    prefixes.AddString("/vsicurl?");
    const VSIFilesystemPluginCallbacksStruct nothing{};
    std::vector<const char*> remote;
    std::copy_if(prefixes.List(), prefixes.List() + prefixes.size(), std::back_inserter(remote),
                 [](const char* prefix) {
                     // GDAL 3.6 takes the streaming ones for local.
                     return !VSIIsLocal(prefix) || std::string_view(prefix).ends_with("_streaming/");
                 });
    // GDAL drops a handler that is replaced. Kept in reach, those are no leak, and real leaks need not be masked.
    static auto* replaced = new std::vector<VSIFilesystemHandler*>;
    for (const char* prefix : remote) {
        replaced->push_back(VSIFileManager::GetHandler(prefix));
        VSIInstallPluginHandler(prefix, &nothing);
    }
    OSRSetPROJEnableNetwork(FALSE);
    // A vector file can give its schema, or its coordinate system, as an address.
    CPLHTTPSetFetchCallback(
        [](const char*, CSLConstList, GDALProgressFunc, void*, CPLHTTPFetchWriteFunc, void*, void*) {
            auto* refusal = static_cast<CPLHTTPResult*>(CPLCalloc(1, sizeof(CPLHTTPResult)));
            refusal->nStatus = 1;
            refusal->pszErrBuf = CPLStrdup("Lamina does not follow links to a network");
            return refusal;
        },
        nullptr);
}

/// Only formats that hold their own values: those that point elsewhere, as VRT and WMS do, could reach a network.
void registerDrivers() {
    cutOffNetwork();
    GDALSetCacheMax64(256 << 20); // Grids are read once, in order, so more would only keep what is done with.
    GDALRegister_GTiff();
    GDALRegister_netCDF();
    GDALRegister_AAIGrid();
    GDALRegister_GSBG();
    GDALRegister_GS7BG();
    GDALRegister_HFA();
    GDALRegister_EHdr();
    GDALRegister_MEM();
    H5dont_atexit(); // Its handler crashes on a file that a full disk kept from closing.
}

} // namespace

GridLibraries::GridLibraries() : GridLibraries(std::defer_lock) {
    m_lock.lock();
    // netCDF quiets HDF5 only on the first thread to call it; on others, every absent attribute would be printed.
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

GridLibraries::GridLibraries(std::defer_lock_t) : m_lock(libraryMutex, std::defer_lock) {
    CPLPushErrorHandler(CPLQuietErrorHandler);
    static std::once_flag registered;
    std::call_once(registered, registerDrivers);
    CPLErrorReset();
}

GridLibraries::~GridLibraries() {
    CPLPopErrorHandler();
}

std::string GridLibraries::lastError() {
    return CPLGetLastErrorMsg();
}

bool findSnapshots(int file, int& time, int& surface) {
    const auto find = [&](const char* name, int& variable, int wanted) {
        int axes = 0;
        return nc_inq_varid(file, name, &variable) == NC_NOERR && nc_inq_varndims(file, variable, &axes) == NC_NOERR &&
               axes == wanted;
    };
    return find("time", time, 1) && find("surface", surface, 3);
}

} // namespace lamina::io
