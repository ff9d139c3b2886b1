#pragma once

// The names of the files that each command writes in a folder, and how they are known without a list.

#include "core/session/result_folder.h"

namespace lamina {

inline constexpr const char* runReportName = "run.json";
inline constexpr const char* runPageName = "report.html";
/// What every such page has near its start, and so tells it from a user's own.
inline constexpr const char* runPageSignature = "</title><style>body{font:14px/1.5 system-ui,sans-serif;color:#1d2329;";
inline constexpr const char* gaugeLevelsName = "gauges.csv";
inline constexpr const char* replayName = "replay.bin";
inline constexpr const char* checkpointName = "checkpoint.bin";
inline constexpr const char* comcotFolderName = "comcot_output";
// In a layer's folder.
inline constexpr const char* snapshotsName = "fields.nc";
inline constexpr const char* mapsName = "maps.nc";
inline constexpr const char* inundationName = "inundation.geojson";
inline constexpr const char* runUpsName = "runup.csv";

inline constexpr const char* ensembleReportName = "ensemble.json";
inline constexpr const char* ensembleMembersName = "members.csv";
inline constexpr const char* ensembleCurvesName = "hazard_curves.csv";
inline constexpr const char* ensembleGaugesName = "gauge_statistics.csv";
inline constexpr const char* ensembleCheckpointName = "statistics.checkpoint";
inline constexpr const char* ensembleRecordsName = "members.checkpoint";

inline constexpr const char* netTableName = "results.csv";
inline constexpr const char* cocoName = "coco.json";
inline constexpr const char* cocoResultsName = "coco_results.json";
inline constexpr const char* embeddingsName = "output_embeddings.npy";
inline constexpr const char* nearestName = "nearest.csv";
inline constexpr const char* annotatedFolderName = "annotated";
inline constexpr const char* mapsFolderName = "maps";
inline constexpr const char* stageIndexName = "stages.json";
inline constexpr const char* differenceName = "difference.npy";

/// Of a tsunami run or an ensemble, which never share a folder. `layerFiles` are those about to be written in the
/// layers' folders, which a run may have left there without a list or a report that names them.
ResultKind waveResults(FileNames layerFiles = {});
ResultKind memberScenarios();
ResultKind validationPlots();
ResultKind netResults();
/// Whether a network's run has written pictures into it, which are not to be taken for inputs.
bool holdsNetPictures(const std::filesystem::path& folder);
ResultKind exportedStages();
ResultKind layerDifference();

} // namespace lamina
