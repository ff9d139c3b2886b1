#pragma once

#include "core/session/net/model.h"
#include "ui/net/inspect/tile_sheet.h"
#include "ui/widgets/background.h"

#include <QSplitter>

class QComboBox;
class QLabel;
class QStackedWidget;
class QTabBar;

namespace lamina::ui {

class LegendView;
class MosaicView;
class NearestStrip;
class NetWorkspace;
class PictureView;
class ResultControls;
class SummaryRow;

/// The summary of the item in view, over the chosen layer's maps, one channel of them, its filters, the results, or
/// how its maps differ from the reference.
class CentreView final : public QSplitter {
public:
    enum Mode { Maps, Channel, Filters, Output, Difference };

    explicit CentreView(NetWorkspace& workspace);

private:
    [[nodiscard]] QWidget* createLayerArea();
    [[nodiscard]] Mode mode() const;
    [[nodiscard]] QString hint() const;
    [[nodiscard]] int channel() const;
    void loadFilters();
    void loadDifference();
    void showTab(Mode tab, bool visible);
    /// Of its own accord, so the keyboard stays where it is.
    void turnTo(Mode tab);
    void followVerifier();
    void showReadout(const QString& text);
    void refresh();
    void showOutput();
    void followResults();
    void showTitle();
    void showMosaic(const std::shared_ptr<const TileSheet>& sheet, const QString& hint);

    NetWorkspace& m_workspace;
    SummaryRow* m_summary;
    QLabel* m_title;
    QTabBar* m_modes;
    QComboBox* m_scaleMode;
    ResultControls* m_resultControls;
    QAction* m_fit = nullptr;
    QStackedWidget* m_pages;
    MosaicView* m_mosaic;
    PictureView* m_enlarged;
    NearestStrip* m_nearest;
    QLabel* m_readout;
    LegendView* m_legend;
    QString m_hovered;
    std::weak_ptr<const net::Model> m_greeted; ///< The model whose first result has been seen.
    std::optional<int> m_chosenChannel;        ///< Otherwise the strongest shows.
    std::optional<std::size_t> m_filtersLayer;
    std::shared_ptr<const TileSheet> m_filters;
    Background m_filtersLoader;
    std::optional<std::size_t> m_differenceLayer;
    std::shared_ptr<const TileSheet> m_difference;
    Background m_differenceLoader;
};

} // namespace lamina::ui
