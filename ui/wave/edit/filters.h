#pragma once

// For file dialogs.

namespace lamina::ui::filters {

inline constexpr const char* scenarios = "Tsunami scenarios and COMCOT projects (*.toml *.ctl)";
inline constexpr const char* grids =
    "Grids (*.nc *.nc4 *.cdf *.grd *.asc *.xyz *.tt1 *.tt2 *.tt3 *.most *.gz *.tif *.tiff *.img *.bil)";
inline constexpr const char* polygons = "Polygons (*.geojson *.json *.gpkg *.shp *.zip *.fgb *.kml *.gml *.tab *.dxf)";
inline constexpr const char* faults = "Fault models (*.fsp *.param *.geojson *.flt *.csv *.txt *.ctl)";
inline constexpr const char* gauges =
    "Gauge lists and records (*.csv *.txt *.dat *.poi *.geojson *.tsv *.dart *.json *.html)";

} // namespace lamina::ui::filters
