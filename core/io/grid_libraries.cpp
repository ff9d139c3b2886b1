#include "core/io/grid_libraries.h"

#include <H5Epublic.h>
#include <cpl_error.h>
#include <gdal.h>
#include <gdal_frmts.h>

namespace lamina::io {
namespace {

std::mutex libraryMutex;

/// Only formats that hold their own values: those that point elsewhere, as VRT and WMS do, could reach a network.
void registerDrivers() {
    GDALSetCacheMax64(256 << 20); // Grids are read once, in order, so more would only keep what is done with.
    GDALRegister_GTiff();
    GDALRegister_netCDF();
    GDALRegister_AAIGrid();
    GDALRegister_GSBG();
    GDALRegister_GS7BG();
    GDALRegister_HFA();
    GDALRegister_EHdr();
    GDALRegister_MEM();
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

} // namespace lamina::io
